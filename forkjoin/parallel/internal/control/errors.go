package control

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/outcome"
)

// Outcome returns the error of a call on ctx that has failed with first, and whose
// other parts ended with rest. It chooses as a run does.
func Outcome(ctx context.Context, first error, rest ...error) error {
	var all outcome.Set
	end := ContextError(ctx)
	all.AddLate(end, first, nil)
	for _, err := range rest {
		all.Add(err)
	}
	return all.Err()
}

// Cancellation returns an error that cancels a run for the given cause. As a later
// error it adds nothing to the run's result.
func Cancellation(cause error) error { return outcome.Ended(context.Canceled, cause) }

// Panicked reports whether err holds a panic or a runtime.Goexit.
func Panicked(err error) bool { return len(outcome.Panics(err)) > 0 }

// A PanicLog is where a pool logs the panics that no call returns.
type PanicLog struct{ group *engine.Group }

// PanicLog returns that of the scope's pool. The scope must be a task's.
func (sc Scope) PanicLog() PanicLog { return PanicLog{(*engine.Task)(sc.Task).Group()} }

// Add logs the panics in err, if any, as those of the call that is known by alias.
func (l PanicLog) Add(err error, alias uintptr) { l.group.LogPanics(err, "", alias) }

package parallel

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/pool"
	taskscope "github.com/magpie/magpie/forkjoin/internal/scope"
)

// This file holds all that the package needs beyond the public API of forkjoin.

// refusal returns the error that a run on the pool of ctx would be refused with.
func refusal(ctx context.Context) error { return pool.Check(ctx) }

// contextError returns the error of a run whose context has ended, or nil.
func contextError(ctx context.Context) error { return taskscope.Error(ctx) }

// panicError wraps the result of recover, where nil means runtime.Goexit.
func panicError(recovered any) error { return engine.NewPanicError(recovered) }

// checking reports whether ctx carries a checking pool.
func checking(ctx context.Context) bool { return ctx != nil && engine.Checking(ctx) }

// checking reports whether the scope is a task's on a checking pool.
func (sc scope) checking() bool { return sc.t != nil && (*engine.Task)(sc.t).Checking() }

// measured reports whether the scope is a task's in a measured run.
func (sc scope) measured() bool { return sc.t != nil && (*engine.Task)(sc.t).Measured() }

// workers returns the size of t's pool.
func workers(t *forkjoin.Task) int { return (*engine.Task)(t).Workers() }

// runFor is forkjoin.Run on the pool of ctx, for a call that was given the
// function user.
func runFor(ctx context.Context, user any, root func(*forkjoin.Task) (struct{}, error)) error {
	_, err := forkjoin.Run(ctx, nil, root)
	return err
}

// Package fault defines the errors that report a panic or a deadlock in a task.
// Package forkjoin has an alias for each, so programs need not import this one.
package fault

import (
	"errors"
	"fmt"
	"strings"

	"github.com/magpie/magpie/forkjoin/internal/explain"
)

// A PanicError reports that a task panicked or called runtime.Goexit.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // where it panicked, without the goroutine's pprof labels
}

// Error returns the value and the stack.
func (e *PanicError) Error() string {
	return fmt.Sprintf("forkjoin: panic: %v\n\n%s", e.Value, e.Stack)
}

// Unwrap returns Value, if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// ErrDeadlock matches every [*DeadlockError] under errors.Is.
var ErrDeadlock = errors.New("forkjoin: deadlock")

// A DeadlockError is returned by a wait that could never end.
type DeadlockError struct {
	// Cycle[i] waits for Cycle[i+1], wrapping round. Cycle[0] is the task whose
	// wait was refused.
	Cycle []TaskInfo

	reasons map[int]string // how Cycle[i] waits, if not by a plain join
}

// TaskInfo identifies a task in a [DeadlockError].
type TaskInfo struct {
	Name string // from Task.SetName or executor.WithName, else empty
	Pool string // the name of its pool or executor
	Site string // its function, with file and line
}

func init() {
	explain.Deadlock = func(err error, reasons map[int]string) { err.(*DeadlockError).reasons = reasons }
}

// Error returns a line for each task, which says what the task waits for.
func (e *DeadlockError) Error() string {
	name := func(i int) string {
		if name := e.Cycle[i].Name; name != "" {
			return fmt.Sprintf("task %q", name)
		}
		return fmt.Sprintf("task #%d", i+1)
	}
	var b strings.Builder
	b.WriteString("forkjoin: deadlock: this wait would close a cycle:")
	for i, task := range e.Cycle {
		reason, ok := e.reasons[i]
		if !ok {
			reason = "waits for"
		}
		next := "itself"
		if len(e.Cycle) > 1 {
			next = name((i + 1) % len(e.Cycle))
		}
		fmt.Fprintf(&b, "\n\t%s in %q, %s, %s %s", name(i), task.Pool, task.Site, reason, next)
	}
	return b.String()
}

// Is reports whether target is [ErrDeadlock].
func (e *DeadlockError) Is(target error) bool { return target == ErrDeadlock }

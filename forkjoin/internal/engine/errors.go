package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
)

// Errors that package forkjoin exports or returns.
var (
	ErrClosed     = errors.New("forkjoin: pool is closed")
	ErrDeadlock   = errors.New("forkjoin: deadlock")
	ErrNilContext = errors.New("forkjoin: nil context")
	ErrNilFunc    = errors.New("forkjoin: nil function")
	ErrNilFuture  = errors.New("forkjoin: nil future")

	errGoexit    = errors.New("runtime.Goexit was called")
	errReturned  = errors.New("forkjoin: *Task used after its function returned")
	errWrongTask = errors.New("forkjoin: *Task used outside the function that received it: " +
		"each branch and fork must use its own *Task parameter, not another branch's or an enclosing function's")
)

// A PanicError reports a panic or a call of runtime.Goexit.
type PanicError struct {
	Value any
	Stack []byte // where it panicked
}

// NewPanicError wraps the result of recover, where nil means runtime.Goexit.
// Call it from the deferred function, while the stack still shows the cause.
func NewPanicError(recovered any) *PanicError {
	if p, ok := recovered.(*PanicError); ok && p != nil {
		return p
	}
	if recovered == nil {
		recovered = errGoexit
	}
	return &PanicError{Value: recovered, Stack: debug.Stack()}
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("forkjoin: panic: %v\n\n%s", e.Value, e.Stack)
}

// Unwrap returns Value, if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// TaskInfo identifies a task.
type TaskInfo struct{ Name, Pool, Site string }

// A DeadlockError reports a cycle of waits.
type DeadlockError struct {
	Cycle []TaskInfo // Cycle[i] waits for Cycle[i+1], wrapping round

	reasons map[int]string // how Cycle[i] waits, if not by a plain join
}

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

// Is reports whether target is ErrDeadlock.
func (e *DeadlockError) Is(target error) bool { return target == ErrDeadlock }

// ContextError returns nil while ctx is live, and afterwards an error that
// matches both ctx.Err() and its cause.
func ContextError(ctx context.Context) error {
	if ctx == nil {
		return ErrNilContext
	}
	err := ctx.Err()
	if err == nil {
		return nil
	}
	switch cause := context.Cause(ctx); {
	case cause == nil:
		return err
	case errors.Is(cause, err):
		return cause
	default:
		return fmt.Errorf("%w: %w", err, cause)
	}
}

// Closed reports whether done is closed. A nil channel is not.
func Closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// PC returns the entry point of the function fn.
func PC(fn any) uintptr { return uintptr(reflect.ValueOf(fn).UnsafePointer()) }

// Site describes the function whose entry point is pc.
func Site(pc uintptr) string {
	fn := runtime.FuncForPC(pc)
	if fn == nil {
		return ""
	}
	file, line := fn.FileLine(pc)
	return fmt.Sprintf("%s (%s:%d)", fn.Name(), file, line)
}

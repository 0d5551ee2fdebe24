package outcome

import (
	"context"
	"errors"
	"fmt"

	"github.com/magpie/magpie/forkjoin/fault"
)

// Ended returns the error of a context that has ended with err, for the given
// cause, which may be nil. It matches both.
func Ended(err, cause error) error {
	switch {
	case cause == nil:
		return err
	case is(cause, err):
		return cause
	}
	return &ended{err, cause}
}

// An ended is a context's end, whatever its cause is made of. That is for whoever
// cancelled the context to report.
type ended struct{ err, cause error }

func (e *ended) Error() string   { return fmt.Sprintf("%v: %v", e.err, e.cause) }
func (e *ended) Unwrap() []error { return []error{e.err, e.cause} }

// walk visits the panics and the real errors in err's tree. Of a chain of wrapped
// errors it visits the innermost, which is the same however it has been passed on.
func walk(err error, panicked func(*fault.PanicError), real func(error)) {
	for inner := err; inner != nil; {
		switch e := inner.(type) {
		case *ended:
			return
		case *fault.PanicError:
			if e != nil {
				panicked(e)
				return
			}
		}
		parts, next := unwrap(inner)
		for _, part := range parts {
			walk(part, panicked, real)
		}
		if next == nil && len(parts) == 0 && !is(err, context.Canceled) && !is(err, context.DeadlineExceeded) {
			real(inner)
		}
		inner = next
	}
}

// The methods of an error may panic, as those of a nil pointer often do, and this
// package runs where no task could take the blame. So to unwrap and is, such an error
// wraps nothing and matches nothing.

func unwrap(err error) (parts []error, next error) {
	defer func() { _ = recover() }()
	if e, ok := err.(interface{ Unwrap() []error }); ok {
		return e.Unwrap(), nil
	}
	return nil, errors.Unwrap(err)
}

func is(err, target error) bool {
	defer func() { _ = recover() }()
	return errors.Is(err, target)
}

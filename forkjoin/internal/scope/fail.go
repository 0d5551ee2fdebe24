package scope

import (
	"context"
	"errors"

	"github.com/magpie/magpie/forkjoin/internal/outcome"
)

// A failure is why a scope failed.
type failure struct {
	err   error // for its tasks
	cause error // for context.Cause
}

// ended stands for the end of a run's scope that did not fail.
var ended = &failure{context.Canceled, context.Canceled}

// inherited returns the failure that f gives to the scopes within its own.
func (f *failure) inherited() *failure {
	if f == nil || errors.Is(f.err, context.Canceled) && errors.Is(f.err, f.cause) {
		return f
	}
	return &failure{outcome.Ended(context.Canceled, f.cause), f.cause}
}

// inherit returns the failure that a new scope within s starts with, or nil. The
// family's lock is held.
func (s *Scope) inherit() *failure {
	if Closed(s.done) {
		return nil // it will find that for itself
	}
	if f := s.failure.Load(); f != nil || s.holds > 0 {
		return f.inherited()
	}
	return ended
}

// Failure returns the first error of the scope, or nil. Seeing that the base has
// ended fails the scope, so a run that skipped work for that reason cannot succeed.
func (s *Scope) Failure() error {
	if s.failure.Load() == nil && s.done == nil {
		return nil
	}
	return s.poll()
}

func (s *Scope) poll() error {
	if s.failure.Load() == nil {
		if !Closed(s.done) {
			return nil
		}
		if d, ok := s.base.(delegated); ok {
			return d.Err()
		}
		s.Fail(Error(s.base))
	}
	return s.failure.Load().err
}

// BaseError returns the error of the caller's context if that has ended, and else nil.
func (s *Scope) BaseError() error {
	if !Closed(s.done) {
		return nil
	}
	return Error(s.base)
}

// Fail records err, unless it is nil or not the first, and cancels the scope and
// those within it. It reports whether it did.
func (s *Scope) Fail(err error) bool {
	if err == nil || s.failure.Load() != nil {
		return false
	}
	return s.fail(&failure{err, err})
}

// interrupt fails s as if its caller's context had been cancelled with cause.
func (s *Scope) interrupt(cause error) {
	if !Closed(s.done) {
		s.fail((&failure{cause, cause}).inherited())
	}
}

func (s *Scope) fail(first *failure) bool {
	defer s.lock().Unlock()
	if s.failure.Load() != nil {
		return false
	}
	watches := s.record(first, nil)
	// If the base has ended, the others have their own error from that.
	if s.holds > 0 && s.begin.next != &s.end && !Closed(s.done) {
		inherited := first.inherited()
		for b := s.begin.next; b != &s.end; b = b.next {
			if inner := b.opens; inner != nil && inner.failure.Load() != nil {
				b = &inner.end
			} else if inner != nil {
				watches = inner.record(inherited, watches)
			}
		}
	}
	if watches != nil {
		go notify(watches)
	}
	return true
}

// record sets the failure of s, and appends its watch, if any, to watches. The
// family's lock is held.
func (s *Scope) record(f *failure, watches []Expirer) []Expirer {
	s.failure.Store(f)
	if std := s.std.Load(); std != nil {
		s.connect(std)
	}
	if s.watch != nil {
		watches = append(watches, s.watch.link.Value)
	}
	return watches
}

// ErrNil is the error for a nil context.
var ErrNil = errors.New("forkjoin: nil context")

// Error returns nil while ctx is live, and afterwards an error that matches both
// ctx.Err() and its cause.
func Error(ctx context.Context) error {
	if ctx == nil {
		return ErrNil
	}
	if err := ctx.Err(); err != nil {
		return outcome.Ended(err, context.Cause(ctx))
	}
	return nil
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

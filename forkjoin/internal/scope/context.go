package scope

import (
	"context"
	"runtime/pprof"
	"time"
)

// Values is what a scope adds to its base. Many scopes share one.
type Values struct {
	// Pool is the value for PoolKey. If it is nil, the base has the answer.
	Pool any

	// Whatever the Context of Labels holds hides the base's. It must not come from
	// any caller's context.
	Labels *Labels

	// Plain is what the same pool or executor adds to a context with no labels.
	Plain *Values

	// Shared is the executor's, and nil for a pool.
	Shared *Shared

	// Observed says that the engine has an observer for the scope's tasks.
	Observed bool
}

// Labels stands for its Context in calls of package pprof, and is no use for any
// other. It gives the labels without comparing keys, which is 4% of a fork.
type Labels struct {
	context.Context
	set any
}

// LabelsOf returns the labels of ctx, which must have some.
func LabelsOf(ctx context.Context) *Labels {
	l := &Labels{Context: ctx}
	pprof.Label(l, "") // fills in set
	return l
}

// Value implements context.Context, for the key of package pprof.
func (l *Labels) Value(key any) any {
	if l.set == nil {
		l.set = l.Context.Value(key)
	}
	return l.set
}

// PoolKey is the key under which a context carries a pool.
type PoolKey struct{}

// Values returns what s was opened with.
func (s *Scope) Values() *Values { return s.values }

// A standard is the context of package context that gives a scope its Done
// channel, and lets that package derive others from it with no goroutine.
type standard struct {
	context.Context
	cancel context.CancelCauseFunc
}

func (s *Scope) standard() *standard {
	if std := s.std.Load(); std != nil {
		return std
	}
	defer s.lock().Unlock()
	return s.standardLocked()
}

func (s *Scope) standardLocked() *standard {
	std := s.std.Load()
	switch {
	case std != nil:
		return std
	case s.shared() != nil:
		std = s.values.Shared.standard(s.root.base, s.done)
	default:
		std = new(standard)
		std.Context, std.cancel = context.WithCancelCause(s.family.base)
	}
	s.connect(std)
	s.std.Store(std)
	return std
}

// connect brings std up to date with s. The family's lock is held.
func (s *Scope) connect(std *standard) {
	switch f := s.cause(); {
	case Closed(s.done):
		// Package context is passing on the base's own error, which cancel could
		// only replace with Canceled.
	case f != nil:
		std.cancel(f.cause)
	case s.holds > 0:
	case !s.lasting:
		std.cancel(nil)
	case s.outer != nil:
		outer, base := s.outer.standardLocked(), s.done
		context.AfterFunc(outer, func() {
			if !Closed(base) {
				std.cancel(context.Cause(outer))
			}
		})
	}
}

// Deadline implements context.Context.
func (s *Scope) Deadline() (time.Time, bool) { return s.family.base.Deadline() }

// Done implements context.Context.
func (s *Scope) Done() <-chan struct{} { return s.standard().Done() }

// Err implements context.Context.
func (s *Scope) Err() error {
	if s.failure.Load() == nil && !Closed(s.done) && (!s.closed.Load() || s.lasts()) {
		if std := s.std.Load(); std != nil && s.lasting {
			return std.Err() // another that shares it may have failed
		}
		return nil
	}
	std := s.standard()
	<-std.Done() // the news may be on its way, in a goroutine of package context
	return std.Err()
}

// lasts reports whether the closed scope s has not ended.
func (s *Scope) lasts() bool {
	defer s.lock().Unlock()
	return s.inherit() == nil && !Closed(s.done)
}

// Value implements context.Context.
func (s *Scope) Value(key any) any {
	switch key.(type) {
	case scopeKey:
		return s
	case PoolKey:
		if s.values.Pool != nil {
			return s.values.Pool
		}
	}
	if v := s.values.Labels.Context.Value(key); v != nil {
		return v
	}
	// Package context calls Done or Err before it asks for its own record.
	if std := s.std.Load(); std != nil && recordOnly.Value(key) != nil {
		return std.Value(key)
	}
	return s.family.base.Value(key)
}

// recordOnly has a value for one key alone, the private one by which package
// context finds its record of a cancellable context.
var recordOnly, _ = context.WithCancel(context.Background())

// String keeps package fmt from reading the scope's fields while they change.
func (s *Scope) String() string { return "magpie.TaskContext" }

package scope

import (
	"context"
	"time"

	"github.com/magpie/magpie/internal/goroutine"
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

	// Observed says that the engine has an observer for the scope's tasks.
	Observed bool
}

// Labels is a set of pprof labels.
type Labels struct {
	context.Context // has them; nil if they were a goroutine's, and cannot be read
	Set             goroutine.Labels
}

// LabelsOf returns the labels of ctx.
func LabelsOf(ctx context.Context) *Labels { return &Labels{ctx, goroutine.LabelsOf(ctx)} }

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

// await returns the error of std, whose end is certain. The news may be on its way,
// in another goroutine.
func (std *standard) await() error {
	<-std.Done()
	return std.Err()
}

func (s *Scope) standard() *standard {
	if std := s.std.Load(); std != nil {
		return std
	}
	defer s.lock().Unlock()
	std := s.std.Load()
	if std == nil {
		std = new(standard)
		std.Context, std.cancel = context.WithCancelCause(s.base)
		s.connect(std)
		s.std.Store(std)
	}
	return std
}

// connect brings std up to date with s. The family's lock is held.
func (s *Scope) connect(std *standard) {
	switch f := s.failure.Load(); {
	case Closed(s.done):
		// Package context is passing on the base's own error, which cancel could
		// only replace with Canceled.
	case f != nil:
		std.cancel(f.cause)
	case s.holds == 0:
		std.cancel(nil)
	}
}

// Deadline implements context.Context.
func (s *Scope) Deadline() (time.Time, bool) { return s.base.Deadline() }

// Done implements context.Context.
func (s *Scope) Done() <-chan struct{} { return s.standard().Done() }

// Err implements context.Context.
func (s *Scope) Err() error {
	if s.failure.Load() == nil && !Closed(s.done) && !s.closed.Load() {
		return nil
	}
	return s.standard().await()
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
	return value(key, s.values.Labels, s.std.Load(), s.base)
}

// value looks key up for a context with the given labels, base and standard
// context, which may be nil.
func value(key any, labels *Labels, std *standard, base context.Context) any {
	if v := labels.Value(key); v != nil {
		return v
	}
	// Package context calls Done or Err before it asks for its own record.
	if std != nil && recordOnly.Value(key) != nil {
		return std.Value(key)
	}
	return base.Value(key)
}

// recordOnly has a value for one key alone, the private one by which package
// context finds its record of a cancellable context.
var recordOnly, _ = context.WithCancel(context.Background())

// String keeps package fmt from reading the scope's fields while they change.
func (s *Scope) String() string { return "magpie.TaskContext" }

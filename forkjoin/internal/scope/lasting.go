package scope

import (
	"context"
	"sync/atomic"
	"time"
	"unsafe"
)

// A Lasting is the context of an executor's task: its submitter's, which also ends
// when a [Stopper] stops. It does not end with the task, which may have passed it
// on. So any number of tasks may share one, and until somebody calls Done it is
// registered nowhere.
type Lasting struct {
	base context.Context
	*terms
	std atomic.Pointer[standard] // found when Done is first needed
}

// terms is the part of a Lasting that is the same for most of an executor's. It is
// apart because a server makes a Lasting for each task.
type terms struct {
	stopper *Stopper
	labels  *Labels // that the context carries
	task    *Labels // for the goroutines of its tasks
	run     *Scope  // the nearest that the base comes from, or nil
	follows bool    // the base ends when run does
}

// NewLasting returns a context with the given labels, for the tasks that are submitted
// with ctx. Their goroutines are to have the labels in task.
func NewLasting(ctx context.Context, stopper *Stopper, labels, task *Labels) *Lasting {
	l, t := &Lasting{base: ctx}, terms{stopper: stopper, labels: labels, task: task}
	switch from := nearest(ctx).(type) {
	case *Scope:
		t.run, t.follows = from, ctx == context.Context(from) || ctx.Done() != nil
	case *Lasting:
		t.run = from.run
		switch ctx {
		case context.Context(from):
			l.base, t.follows = from.without(stopper), from.follows
		case context.WithoutCancel(from):
			l.base = detach(from.origin())
		default:
			t.follows = from.follows && ctx.Done() != nil
		}
	}
	if l.terms = &stopper.plain; t.run != nil || labels != l.labels || task != labels {
		l.terms = new(terms)
		*l.terms = t
	}
	return l
}

// without returns l, less the layers that a Lasting of the given stopper has no
// need of. At most one is left for each executor that can still stop, however
// often a context has gone from one to another.
func (l *Lasting) without(stopper *Stopper) context.Context {
	base := l.base
	if outer, ok := base.(*Lasting); ok {
		base = outer.without(stopper)
	}
	switch {
	case l.stopper == stopper || l.stopper.retired.Load():
		return base
	case same(base, l.base):
		return l
	}
	return &Lasting{base: base, terms: l.terms}
}

// origin returns the context beneath l and any Lasting that it comes directly from.
func (l *Lasting) origin() context.Context {
	if outer, ok := l.base.(*Lasting); ok {
		return outer.origin()
	}
	return l.base
}

// detach is context.WithoutCancel, but adds no layer that would change nothing.
func detach(ctx context.Context) context.Context {
	if _, timed := ctx.Deadline(); timed || ctx.Done() != nil {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

// same reports whether a and b are copies of one interface value. Unlike ==, it
// cannot panic.
func same(a, b context.Context) bool {
	return *(*[2]unsafe.Pointer)(unsafe.Pointer(&a)) == *(*[2]unsafe.Pointer)(unsafe.Pointer(&b))
}

// Serves reports whether l is the context for a task that is submitted with ctx to
// the executor that has the given stopper.
func (l *Lasting) Serves(ctx context.Context, stopper *Stopper) bool {
	return l != nil && l.stopper == stopper && (same(ctx, l.base) || same(ctx, l))
}

// Base returns the submitter's context, or one that has the same values and ends
// with it.
func (l *Lasting) Base() context.Context { return l.base }

// Labels returns those that l carries.
func (l *Lasting) Labels() *Labels { return l.labels }

// TaskLabels returns those for the goroutines of l's tasks.
func (l *Lasting) TaskLabels() *Labels { return l.task }

// Hold keeps the run that l comes from, if any, from ending its context. It returns
// the context for the task, whose Release must follow. That is l, unless the run's
// has ended already.
func (l *Lasting) Hold() *Lasting {
	if !l.follows {
		return l
	}
	return l.holdRun()
}

func (l *Lasting) holdRun() *Lasting {
	defer l.run.lock().Unlock()
	if l.run.hold() != nil {
		return l
	}
	t := *l.terms
	t.follows = false
	return &Lasting{base: l.base, terms: &t}
}

// Release undoes Hold.
func (l *Lasting) Release() {
	if l.follows {
		l.run.lock().leave(l.run)
	}
}

func (l *Lasting) standard() *standard {
	if l.std.Load() == nil {
		l.std.CompareAndSwap(nil, l.stopper.standard(l.base))
	}
	return l.std.Load()
}

// Deadline implements context.Context.
func (l *Lasting) Deadline() (time.Time, bool) { return l.base.Deadline() }

// Done implements context.Context.
func (l *Lasting) Done() <-chan struct{} { return l.standard().Done() }

// Err implements context.Context.
func (l *Lasting) Err() error {
	if l.stopper.cause.Load() == nil && l.base.Err() == nil {
		return nil
	}
	return l.standard().await()
}

// Value implements context.Context.
func (l *Lasting) Value(key any) any {
	if key == (scopeKey{}) {
		return l
	}
	return value(key, l.labels, l.std.Load(), l.base)
}

// String keeps package fmt from reading the context's fields while they change.
func (l *Lasting) String() string { return "magpie.TaskContext" }

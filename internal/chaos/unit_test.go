package chaos

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
)

// A unit is a function that the program hands to the library, and the record
// of what became of it.
type unit struct {
	// Fixed by generate.
	p      *program
	id     int
	kind   string
	parent *unit // which is not finished until this one is; nil if detached
	root   *unit // of its run; nil outside any
	steps  []step
	err    error  // what it returns
	fatal  bool   // an error or panic that leaves it fails its run
	check  func() // an audit of its own, if any

	runs, ends atomic.Int32
	open       atomic.Int32 // it and its descendants that are running
	sealed     atomic.Bool  // the library has said that it is finished
	mark       bool         // written as it runs, for the race detector to follow
	published  atomic.Value // its future

	owed      atomic.Bool // it was forked, so its run cannot succeed without it
	cancelled atomic.Bool // Cancel returned true, or it was refused
	failed    atomic.Bool // it returned an error
	observed  atomic.Bool // someone may have seen its future's error

	handedBack atomic.Int32 // times that ShutdownNow returned it

	// For a root.
	doomed    atomic.Bool // the run must fail
	succeeded atomic.Bool // the run's error was nil
}

// A step is a statement in a unit's function.
type step func(*frame)

// A frame is one call of a unit's function.
type frame struct {
	*unit
	t     *forkjoin.Task  // nil if the function gets none
	ctx   context.Context // nil if it gets a task
	forks []*unit
}

func (f *frame) context() context.Context {
	if f.t != nil {
		return f.t.Context()
	}
	return f.ctx
}

func (f *frame) do(steps []step) {
	for _, s := range steps {
		s(f)
	}
}

func (u *unit) String() string { return fmt.Sprintf("%s#%d", u.kind, u.id) }

// call is the unit's function. Its value is the unit's id.
func (u *unit) call(t *forkjoin.Task, ctx context.Context) (int, error) {
	u.enter()
	returned := false
	defer func() {
		if u.fatal && !returned {
			u.root.doomed.Store(true)
		}
		u.leave()
	}()
	(&frame{unit: u, t: t, ctx: ctx}).do(u.steps)
	returned = true
	u.failed.Store(u.err != nil)
	return u.id, u.err
}

// The unit's function, in the shapes that the library takes.

func (u *unit) task(t *forkjoin.Task) (int, error)      { return u.call(t, nil) }
func (u *unit) job(ctx context.Context) (int, error)    { return u.call(nil, ctx) }
func (u *unit) taskWithoutValue(t *forkjoin.Task) error { return testenv.ErrOf(u.task(t)) }

func (u *unit) enter() {
	u.p.open.Add(1)
	u.p.events.Add(1)
	if u.runs.Add(1) > 1 {
		u.p.errorf("%v ran twice", u)
	}
	for a := u; a != nil; a = a.parent {
		if a.open.Add(1); a.sealed.Load() {
			u.p.errorf("%v started after %v had finished", u, a)
		}
	}
}

func (u *unit) leave() {
	for a := u; a != nil; a = a.parent {
		a.open.Add(-1)
	}
	u.ends.Add(1)
	u.mark = true // after the atomics above, which would order it for the library
	u.p.events.Add(1)
	u.p.open.Add(-1)
}

// seal records that the library has said that u is finished or will never run.
func (u *unit) seal() {
	u.sealed.Store(true)
	if u.open.Load() != 0 {
		u.p.errorf("%v was reported finished while it or a descendant was running", u)
	} else if u.mark != (u.runs.Load() > 0) {
		u.p.errorf("%v was reported finished before its writes could be seen", u)
	}
}

// mustHaveRun reports u unless it has run and gave v.
func (u *unit) mustHaveRun(v int) {
	if u.ends.Load() != 1 || v != u.id {
		u.p.errorf("%v succeeded with the value %d, having run %d times", u, v, u.ends.Load())
	}
}

// audit checks u once the program is at rest.
func (u *unit) audit() {
	if f := u.future(); f != nil {
		f.wait(nil, context.Background())
	}
	if u.check != nil {
		u.check()
	}
	ran := u.runs.Load() > 0
	if u.cancelled.Load() && ran {
		u.p.errorf("%v ran, though it was cancelled or refused", u)
	}
	if n := u.handedBack.Load(); n > 1 || n == 1 && ran {
		u.p.errorf("ShutdownNow returned %v %d times, and it ran %d times", u, n, u.runs.Load())
	}
	if u.root == nil || !u.root.succeeded.Load() {
		return
	}
	switch {
	case u.doomed.Load():
		u.p.errorf("%v succeeded despite a failure or panic", u)
	case u.owed.Load() && !ran && !u.cancelled.Load():
		u.p.errorf("%v succeeded, but skipped %v", u.root, u)
	case u.failed.Load() && !u.observed.Load():
		u.p.errorf("%v succeeded, and the error of %v was lost", u.root, u)
	}
}

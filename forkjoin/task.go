package forkjoin

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// A Task is a running function's handle on the runtime. It is valid only in the
// call that received it and that call's callees: each branch and fork must use
// its own. Under the race detector, using another's panics.
//
// Context, Err and Fail may be called from any goroutine until that call returns.
type Task engine.Task

func (t *Task) engine() *engine.Task { return (*engine.Task)(t) }

// Context returns the run's context, which carries its pool. It ends when the
// run is cancelled or fails. After a success, it ends once the runs, stages and
// executors' tasks that were started directly with it have finished too, which does
// not cancel the work that those have started.
func (t *Task) Context() context.Context { return t.engine().Context() }

// Err returns the run's first error once it is cancelled or has failed, and nil
// until then. It is cheap enough for inner loops.
func (t *Task) Err() error { return t.engine().Err() }

// Fail fails the run, so that forks not yet started are skipped. The first
// error wins, except as [Run] describes. A nil error does nothing.
func (t *Task) Fail(err error) { t.engine().Fail(err) }

// ShouldSplit reports whether another worker could use a branch now. It is one
// load, and only advice. A recursion that makes plain calls while it is false
// runs at nearly serial speed, with no cutoff to tune. It is always true under
// profile.Measure and forkjointest.Check.
func (t *Task) ShouldSplit() bool { return (*engine.Task)(t).ShouldSplit() }

// SetName names the task in deadlock errors, dumps, traces and profiles.
func (t *Task) SetName(name string) { t.engine().SetName(name) }

// Worker returns a small number that no other goroutine working for the pool has: an
// index for scratch space. It has no fixed bound. A caller of Run, a spare or a stand-in
// may have Config.Workers or more, which load alone can bring about. Other tasks may
// run under the same number during a split or a wait. See also [Local].
func (t *Task) Worker() int { return t.engine().Worker() }

// Blocking calls fn, which may block. If a pool's task is calling, a spare takes its
// place at once, within [Config.MaxSpares], so the pool keeps its processors busy.
//
// It is for a system call or cgo, a loop's body, or a pool whose Workers is set. For other
// blocking on the default pool it only saves a few milliseconds. It panics if fn is nil.
func Blocking(fn func()) {
	if fn == nil {
		panic(engine.ErrNilFunc)
	}
	engine.Blocking(fn)
}

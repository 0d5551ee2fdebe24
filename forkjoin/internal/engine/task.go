package engine

import (
	"context"
	"runtime/trace"
	"unsafe"

	"github.com/magpie/magpie/internal/osthread"
)

// A Task is the runtime's handle on one call of a user's function.
// forkjoin.Task is defined over it, so it must have no exported or embedded
// field. Only its worker touches it, except that anyone may read run.
type Task struct {
	next  *Frame // for this function's splits; noFrame until the first
	w     *Worker
	run   *run   // nil in an executor's task
	node  *Node  // nil in a branch run inline, until it is promoted
	frame *Frame // the split that this is an inline branch of, or nil
}

// Context returns the context of the task's run.
func (t *Task) Context() context.Context { return t.run.Context() }

// Err returns the first error of the task's run.
func (t *Task) Err() error { return t.run.Err() }

// Fail fails the task's run.
func (t *Task) Fail(err error) { t.run.Fail(err) }

// Worker returns the index of the task's worker.
func (t *Task) Worker() int {
	t.check()
	return t.w.sched.Index()
}

// Workers returns the size of the task's pool.
func (t *Task) Workers() int { return t.w.pool.workers }

// PoolID returns a number that no other live pool has. It does not keep the
// task's pool alive.
func (t *Task) PoolID() uintptr { return uintptr(unsafe.Pointer(t.w.pool)) }

// ShouldSplit reports whether another worker could use a branch now.
func (t *Task) ShouldSplit() bool { return t.run.measured || t.w.sched.Wanted() }

// Checking reports whether the task runs on a checking pool.
func (t *Task) Checking() bool { return false }

// Checking reports whether ctx carries a checking pool.
func Checking(ctx context.Context) bool { return false }

// Measured reports whether the task's run is being timed.
func (t *Task) Measured() bool { return t.run.measured }

// SetName names the task in errors, labels, traces and profiles.
func (t *Task) SetName(text string) {
	n := t.self()
	x, name := n.extra(), &name{text, n.pc}
	x.name.Store(name)
	t.w.name.Store(name)
	th := t.w.thread
	th.setLabels(withLabel(th.labels, taskLabel, text))
	if x.strand != nil {
		x.strand.SetName(text)
	}
	if x.region != nil {
		x.region.End()
		x.region = nil
	}
	if trace.IsEnabled() {
		ctx := context.Background()
		if t.run != nil {
			ctx = t.run.ctx
		}
		x.region = trace.StartRegion(ctx, text)
	}
}

// self returns the task's own node, having published every private frame. It
// comes before anything that forks, waits or runs another task.
func (t *Task) self() *Node {
	t.own()
	if t.node == nil {
		t.frame.promote(t)
	}
	return t.node
}

// current reports whether self has nothing to do.
func (t *Task) current() bool { return !checked && t.node == t.w.current && t.next.Free() }

// own panics if t is plainly not the caller's, and publishes every private
// frame.
func (t *Task) own() {
	t.check()
	w := t.w
	if !t.next.Free() || t.node != nil && t.node != w.current {
		panic(errWrongTask)
	}
	if !w.cursor.next.Free() {
		w.publishAll()
	}
}

// check panics, under the race detector, unless t belongs to the function now
// running on the calling goroutine.
func (t *Task) check() {
	if checked && !t.w.thread.runs(t) {
		panic(errWrongTask)
	}
}

// runs reports whether th is the caller's, and t is its running task.
func (th *thread) runs(t *Task) bool {
	if th.top.Load() != t {
		return false
	}
	if th.id > 0 {
		return th.id == osthread.ID()
	}
	n := th.checks.Add(1)
	return n > fullChecks && n&(n-1) != 0 || th.id == threadID(false)
}

// Reading a goroutine's id walks its stack. So after the first fullChecks in
// each task that a worker serves, only the powers of two read it.
const fullChecks = 32

// activate records, for check, that t's function is the one running.
func (t *Task) activate() {
	if checked {
		t.w.thread.top.Store(t)
	}
}

// running returns t or its twin, whichever is running.
func (t *Task) running() *Task {
	if f := t.frame; f != nil && f.state == second {
		return &f.tasks[1]
	}
	return t
}

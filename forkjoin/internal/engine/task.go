package engine

import (
	"context"
	"runtime/trace"

	"github.com/magpie/magpie/scheduler"
)

// A Task is the runtime's handle on one call of a user's function.
// forkjoin.Task is defined over it, so it must have no exported or embedded
// field. Only its worker touches it, except that anyone may read run.
type Task struct {
	next  *Frame                  // for this function's splits; noFrame until the first
	watch *scheduler.Worker[Node] // the worker, or alwaysWanted if the run is observed
	w     *Worker
	run   *Run   // nil in an executor's task
	node  *Node  // nil in a branch run inline, until it is promoted
	frame *Frame // the split that this is an inline branch of, or nil
	inner *Task  // for the next fork that runs on top of this one; see taskFor
	forks *Node  // those not yet known to have settled, newest first
	room  int32  // forks to go before that list is pruned
}

// Context returns the context of the task's run.
func (t *Task) Context() context.Context {
	if t.Checking() {
		return t.Delegate().Context()
	}
	return &t.run.scope
}

// Err returns the first error of the task's run.
func (t *Task) Err() error { return t.run.scope.Failure() }

// Fail fails the task's run.
func (t *Task) Fail(err error) {
	if t.Checking() {
		t.Delegate().Fail(err)
		return
	}
	t.run.Fail(err)
}

// Worker returns the index of the task's worker.
func (t *Task) Worker() int {
	if t.Checking() {
		return t.Delegate().Worker()
	}
	t.check()
	return t.w.sched.Index()
}

// Group returns the pool or executor of the task's worker.
func (t *Task) Group() *Group { return t.w.group }

// Workers returns the size of the task's pool.
func (t *Task) Workers() int { return t.w.group.manager.Size() }

// PoolID returns a number that no other pool has had.
func (t *Task) PoolID() uintptr { return t.w.group.id }

// ShouldSplit reports whether another worker could use a branch now.
func (t *Task) ShouldSplit() bool {
	if checked && t.Checking() {
		t.Delegate().Verify()
	}
	return t.watch.Wanted()
}

// Watched reports whether the task's run is measured or checked, so that all the work
// that could be shared must be.
func (t *Task) Watched() bool { return t.watch == alwaysWanted }

// Measured reports whether the task's run is being timed.
func (t *Task) Measured() bool { return t.run.observed() }

// A name is what a task is called, and its function.
type name struct {
	text  string
	pc    uintptr
	trace *trace.Task
}

// end follows the last use of a name, which may be nil.
func (n *name) end() {
	if n != nil && n.trace != nil {
		n.trace.End()
	}
}

// SetName names the task in errors, labels, traces and profiles.
func (t *Task) SetName(text string) {
	if t.run != nil && t.Checking() {
		t.Delegate().SetName(text)
		return
	}
	n := t.self()
	x := n.extra()
	x.name.Load().end()
	name := &name{text, n.function(), t.traceName(text)}
	x.name.Store(name)
	t.w.shown.name.Store(name)
	th := t.w.thread
	th.setLabels(Named(th.labels, text))
	if x.observer != nil {
		x.observer.SetName(text)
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

// Current returns the calling goroutine's running task, or nil.
func Current() *Task { return currentThread().task() }

// task returns the running task of th, the caller's thread, having published
// its frames. It returns nil if th is nil or is running a hook.
func (th *thread) task() *Task {
	if th == nil || th.worker.current == nil {
		return nil
	}
	th.worker.publishAll()
	return th.worker.cursor.running()
}

// prune drops the settled nodes from t's forks.
func (t *Task) prune() {
	t.room = 0
	for p := &t.forks; *p != nil; {
		if (*p).Settled() {
			t.drop(p)
		} else {
			p = &(*p).sibling
			t.room--
		}
	}
}

// drop unlinks the settled fork at p, which points into t's forks.
func (t *Task) drop(p **Node) {
	fork := *p
	*p, fork.sibling = fork.sibling, nil
	if t.run.observed() {
		t.node.Observer().Gather(fork.Observer())
	}
}

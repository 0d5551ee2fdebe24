package engine

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/magpie/magpie/internal/osthread"
)

// A thread is a goroutine that runs tasks. Calls that get no *Task find theirs
// through it: a context would not do, since any goroutine may hold one.
type thread struct {
	id int64 // the thread's id if positive, else the goroutine's, negated

	// The goroutine's alone.
	worker *Worker // the innermost: a waiter may be visiting another pool
	home   *Worker // the outermost, if that is an executor's
	labels context.Context
	exit   *PanicError // set once Goexit has been called
	nested int         // calls of execShallow in progress
	busy   bool        // counted in busyGoroutines

	asleep *edge                // from home's executor; guarded by the graph's lock
	errand *Node                // to run on waking; set under that lock, while asleep
	top    atomic.Pointer[Task] // the running function's, if checked
	checks atomic.Int64         // calls of check in this task
}

// busyGoroutines counts the threads that are known by goroutine id and may be
// running a task. While it is 0, nobody pays for reading that id.
var busyGoroutines atomic.Int64

// threadID returns the caller's id. locked says that it is locked to its thread.
func threadID(locked bool) int64 {
	if locked && osthread.HasID {
		return osthread.ID()
	}
	return -osthread.GoroutineID()
}

// register records that the calling goroutine, which has the given id, is w.
func (th *thread) register(w *Worker, id int64) {
	th.id, th.worker, th.labels, th.exit = id, w, nil, nil
	if w.pool == nil {
		th.home = w
	}
	shardOf(id).add(th)
}

func (th *thread) unregister() {
	th.setBusy(false)
	th.labels, th.exit = nil, nil
	shardOf(th.id).remove(th)
}

func (th *thread) setBusy(busy bool) {
	if th.id > 0 || th.busy == busy {
		return
	}
	if th.busy = busy; busy {
		busyGoroutines.Add(1)
	} else {
		busyGoroutines.Add(-1)
	}
}

// identify returns the calling goroutine's thread, or nil, and the id of the OS
// thread if there are such ids. The caller must be locked to that thread, or
// the id could be a worker's by the time it is looked up.
func identify() (th *thread, id int64) {
	if osthread.HasID {
		id = osthread.ID()
		th = lookup(id)
	}
	if th == nil && busyGoroutines.Load() > 0 {
		th = lookup(threadID(false))
	}
	return th, id
}

func currentThread() *thread {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	th, _ := identify()
	return th
}

// currentTask returns the calling goroutine's running task, or nil.
func currentTask() *Task { return currentThread().task() }

// task returns the running task of th, the caller's thread, having published
// its frames. It returns nil if th is nil or is running a hook.
func (th *thread) task() *Task {
	if th == nil || th.worker.current == nil {
		return nil
	}
	th.worker.publishAll()
	return th.worker.cursor.running()
}

// serves reports whether th may run the executor's task n itself.
func (th *thread) serves(n *Node) bool {
	return th.home != nil && th.home.group == n.group() && n.body.(Ticket).Inline()
}

// lockFor locks a plain worker to its thread while it visits g, if g wants that
// and the budget allows. If it reports true, unlockThread must follow.
func (th *thread) lockFor(g *Group) bool {
	if g.unlocked || !th.worker.group.unlocked || !osthread.Acquire(1) {
		return false
	}
	runtime.LockOSThread()
	return true
}

func unlockThread() {
	runtime.UnlockOSThread()
	osthread.Release(1)
}

// panicError is NewPanicError, but reads the stack only once however many
// tasks Goexit unwinds.
func (th *thread) panicError(recovered any) *PanicError {
	if recovered != nil {
		return NewPanicError(recovered)
	}
	if th.exit == nil {
		th.exit = NewPanicError(nil)
	}
	return th.exit
}

package engine

import (
	"runtime"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/caller"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// A thread is a goroutine that runs tasks.
type thread struct{ threadFields }

// threadFields is apart for the same reason as a Node's fields.
type threadFields struct {
	id caller.ID

	// The goroutine's alone.
	worker *Worker // the innermost: a waiter may have borrowed another pool's
	home   *Worker // the outermost, if that is an executor's
	labels *scope.Labels
	exit   *PanicError // set once Goexit has been called
	nested int         // calls of execNested in progress
	locked bool        // to its OS thread
	busy   bool        // see caller.Registry.SetBusy

	asleep    *edge                // from home's executor; guarded by the graph's lock
	delegated *Node                // to run on waking; set under that lock, while asleep
	top       atomic.Pointer[Task] // the running function's, if checked
	checks    atomic.Int64         // calls of check in this task
	shown     threadDisplay
}

var threads caller.Registry[thread]

// A goroutine that is known by its thread's id locks that thread this many times
// more. Otherwise a task that called runtime.UnlockOSThread once too often would
// let other goroutines onto the thread, to be taken for the worker. The number
// must not vary, since an iter.Pull iterator compares it.
const (
	workerLocks   = 1024
	borrowerLocks = 2
)

func repeat(n int, fn func()) {
	for range n {
		fn()
	}
}

// register records that the calling goroutine, which has the given id, is w.
func (th *thread) register(w *Worker, id caller.ID, locked bool) {
	th.id, th.worker, th.locked = id, w, locked
	th.shown.setID(int64(id))
	if w.group.executor {
		th.home = w
	}
	threads.Add(id, th)
}

func (th *thread) unregister() {
	th.setBusy(false)
	th.labels, th.exit = nil, nil
	threads.Remove(th.id)
}

func (th *thread) setBusy(busy bool) {
	if th.id < 0 && th.busy != busy {
		th.busy = busy
		threads.SetBusy(busy)
	}
}

func currentThread() *thread {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	th, _ := threads.Find()
	return th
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

// serves reports whether th may run a task of the executor o itself.
func (th *thread) serves(o Owner) bool {
	return th.home != nil && th.home.group == o.Group() && o.Inline()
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

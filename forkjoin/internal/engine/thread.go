package engine

import (
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/goroutine"
	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/internal/osthread"
)

// A thread is a goroutine that runs tasks. Calls that get no *Task find theirs through
// it. A context would not do, since any goroutine may hold one.
type thread struct{ threadFields }

// threadFields is apart for the same reason as a Node's fields.
type threadFields struct {
	id goroutine.ID

	// The goroutine's alone.
	worker *Worker // the innermost: a task that calls Run may borrow another pool's
	home   *Worker // the outermost, if that is an executor's
	labels *scope.Labels
	exit   *PanicError // set once Goexit has been called
	depth  uint32      // calls of exec in progress
	locked bool        // as a worker

	// While it sleeps, if it has a home. Guarded by the graph's lock.
	asleep list.Link[*sleep]

	top   atomic.Pointer[Task] // the running function's, if checked
	shown threadDisplay
}

var threads goroutine.Registry[thread]

// register records that the calling goroutine, which has the given id, is w.
func (th *thread) register(w *Worker, id goroutine.ID, locked bool) {
	th.id, th.worker, th.locked = id, w, locked
	if locked {
		th.shown.id.Store(osthread.ID())
	}
	if w.group.executor {
		th.home = w
	}
	threads.Add(id, th)
}

func (th *thread) unregister() {
	th.labels, th.exit = nil, nil
	threads.Remove(th.id)
}

func currentThread() *thread { return threads.Find(goroutine.Self()) }

// CurrentPool returns the pool that the caller works for, as it was given to Open, or nil.
func CurrentPool() any {
	if th := currentThread(); th != nil {
		return th.worker.group.values.Pool
	}
	return nil
}

// serves reports whether th works for the executor of o, which lets waiters run its task.
func (th *thread) serves(o Owner) bool {
	return th.home != nil && o != nil && th.home.group == o.Group() && o.Inline()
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

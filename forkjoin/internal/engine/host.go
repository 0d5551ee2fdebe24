package engine

import (
	"context"
	"time"
)

// A Host is an executor, as the engine sees it. Its methods are called under
// the wait graph's lock.
type Host interface {
	// Size returns the number of workers.
	Size() int

	// Grow adds a worker for the queued tasks if it may, and reports whether
	// it did.
	Grow() bool

	// Load returns the executor's statistics.
	Load() Load
}

// Load is what a snapshot shows of an executor.
type Load struct {
	Core, Max, Workers, Active, Queued, Delayed       int64
	Completed, Failed, Cancelled, Discarded, Rejected int64
	WaitP50, WaitP90, WaitP99                         time.Duration // in the queue
}

// A Ticket is the body of a node that belongs to an executor. The executor
// decides under its own lock who gets to run or fail it, and then seizes the
// node on their behalf. A node that is ready is waiting for a worker.
type Ticket interface {
	Body

	// Inline reports whether a worker of the executor that waits for the task
	// may run it out of turn.
	Inline() bool

	// Take claims the task for such a worker, and reports whether it could.
	Take() bool

	// Withdraw fails the task with err unless it has started, and reports
	// whether it did.
	Withdraw(err error) bool

	// Deadline returns the task's deadline, or zero.
	Deadline() time.Time

	// Finish is called when the task has run. It reports whether to settle
	// the node, rather than leave it claimed for reuse.
	Finish(err error) bool
}

// Host sets up the new node n as a pending task of g, named by text, which will
// be withdrawn if expiry is closed before it starts.
func (n *Node) Host(g *Group, ticket Ticket, pc uintptr, text string, expiry <-chan struct{}) {
	n.body, n.pc, n.kind = ticket, pc, hostedKind
	n.state.Store(pending)
	x := &extra{group: g, expiry: expiry}
	if text != "" {
		x.name.Store(&name{text, pc})
	}
	n.x.Store(x)
}

// Reuse prepares the claimed node n for another task, whose function is at pc.
// If parent is not nil, it counts as waiting for that task.
func (n *Node) Reuse(pc uintptr, parent *Node) {
	n.pc, n.err = pc, nil
	if n.parent.Load() != parent {
		n.parent.Store(parent)
	}
}

// Again lets w's outermost node, from within its Call, go on to another task,
// which has the given labels and whose function is at pc.
func (w *Worker) Again(pc uintptr, labels context.Context) {
	w.tidy(w.base)
	w.base.pc = pc
	w.show(pc)
	w.thread.setLabels(labels)
}

// Ready records that the pending node n now waits for a worker. If it may have
// waiters already, Poke must follow.
func (n *Node) Ready() { n.state.CompareAndSwap(pending, ready) }

// Unready undoes Ready, for a periodic task that has left the queue.
func (n *Node) Unready() { n.state.CompareAndSwap(ready, pending) }

// Pending reports whether n is neither ready nor seized.
func (n *Node) Pending() bool { return n.state.Load() == pending }

// Ticket returns the body of an executor's node.
func (n *Node) Ticket() Ticket { return n.body.(Ticket) }

// Worker returns the calling goroutine's worker, if it is running one of g's
// tasks and can be identified cheaply.
func (g *Group) Worker() *Worker {
	if g.unlocked {
		return nil
	}
	if th := currentThread(); th != nil && th.worker.group == g && th.worker.current != nil {
		return th.worker
	}
	return nil
}

// Recheck looks for tasks that are stuck because g has lost a worker. The
// caller must not hold the Host's lock.
func (g *Group) Recheck() { graph.recheck() }

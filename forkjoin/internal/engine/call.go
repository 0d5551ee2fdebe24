package engine

import (
	"context"
	"runtime"

	"github.com/magpie/magpie/forkjoin/internal/caller"
	"github.com/magpie/magpie/internal/hidden"
	"github.com/magpie/magpie/internal/osthread"
)

// A Caller is a goroutine that is starting a run, and will wait for it.
type Caller struct {
	Task *Task // nil unless a task is calling

	id     caller.ID
	locked bool // by Identify
}

// Identify describes the calling goroutine. TryRun or Abandon must follow.
func Identify() Caller {
	runtime.LockOSThread()
	th, id := threads.Find()
	if th == nil {
		return Caller{id: id, locked: true}
	}
	runtime.UnlockOSThread()
	return Caller{Task: th.task(), id: th.id} // no task if it is a worker in a hook
}

// Hint returns a number that tells concurrent callers apart.
func (c Caller) Hint() uint { return uint(c.id) }

// Abandon undoes Identify.
func (c Caller) Abandon() {
	if c.locked {
		runtime.UnlockOSThread()
	}
}

// TryRun runs the new root n on the calling goroutine, if that can be a worker of
// n's pool, and reports whether it did. With force, it needs no free slot. If it
// reports false, n must be queued, and Wait must follow.
func (c Caller) TryRun(n *Node, force bool) bool {
	if c.Task != nil {
		return c.Task.tryCall(n, force)
	}
	g, hint := n.run.owner.Group(), c.Hint()
	if !c.locked || g.lockless || !osthread.Borrow(hint) {
		c.Abandon()
		return false
	}
	// A locked goroutine that waits for a mutex keeps its thread. The next caller
	// then gets a new thread, which has no seat, and so waits for the same mutex.
	seated := g.sched.Seated(hidden.Call{}, hint)
	if !seated {
		runtime.UnlockOSThread()
	}
	w := workerOf(g.sched.Borrow(hint, force))
	if !seated {
		runtime.LockOSThread()
	}
	if w == nil {
		osthread.Return(hint)
		c.Abandon()
		return false
	}
	id := c.id
	if !seated || !osthread.HasID {
		id = caller.Self(true)
	}
	w.runBorrowed(n, id, hint)
	return true
}

// runBorrowed runs n on the locked caller, which has the given id and has borrowed
// w, and gives back all that TryRun took.
func (w *Worker) runBorrowed(n *Node, id caller.ID, hint uint) {
	repeat(borrowerLocks, runtime.LockOSThread)
	w.use(&w.borrower)
	w.borrower.register(w, id, true)
	defer func() {
		w.borrower.unregister()
		repeat(1+borrowerLocks, runtime.UnlockOSThread)
		w.giveBack()
		osthread.Return(hint)
	}()
	n.state.Store(claimed)
	w.serve(n)
}

// tryCall is TryRun for a caller that is a task.
func (t *Task) tryCall(n *Node, force bool) bool {
	n.parent.Store(t.self())
	defer t.node.observeWait(n)()
	if g := n.run.owner.Group(); g != t.w.group {
		other := t.w.borrow(g, force)
		return other != nil && t.w.runAs(other, n)
	}
	n.state.Store(claimed)
	t.w.switchTo(t.w, n)
	return true
}

// Wait waits for the root n, even if a task that it runs meanwhile calls
// runtime.Goexit. A wait for a child, with no context, cannot fail.
func (c Caller) Wait(n *Node) {
	if c.Task == nil {
		n.block(context.Background())
		return
	}
	defer func() {
		if !n.Settled() {
			c.Wait(n)
		}
	}()
	c.Task.wait(context.Background(), n)
}

// Inside reports whether the caller is a task of g, or descends from one.
func Inside(g *Group) bool {
	if t := Current(); t != nil {
		for n := t.w.current; n != nil; n = n.parent.Load() {
			if n.group() == g {
				return true
			}
		}
	}
	return false
}

// borrow returns a worker of another pool for w's goroutine to be, or nil.
func (w *Worker) borrow(g *Group, force bool) *Worker {
	if g.lockless && w.thread.locked {
		return nil
	}
	if other := workerOf(g.sched.Borrow(uint(w.thread.id), force)); other != nil {
		return other
	}
	return workerOf(g.sched.Enter(true)) // g has no spares, and its workers may be waiting for w
}

// runAs runs n, if it is still ready, as the borrowed worker other, which it gives
// back. It reports whether it did.
func (w *Worker) runAs(other *Worker, n *Node) bool {
	defer other.giveBack()
	if !n.Take() {
		return false
	}
	th := w.thread
	if !other.group.unlocked && !th.locked && osthread.Acquire(1) {
		runtime.LockOSThread()
		th.locked = true
		th.shown.setID(osthread.ID())
		defer func() {
			th.locked = false
			th.shown.setID(0)
			runtime.UnlockOSThread()
			osthread.Release(1)
		}()
	}
	other.use(th)
	other.begin(n)
	defer other.showThread(nil) // th would keep its own group alive
	w.switchTo(other, n)
	return true
}

// giveBack returns a borrowed worker.
func (w *Worker) giveBack() {
	w.forget()
	w.use(nil)
	w.sched.Leave()
}

// switchTo runs the claimed node n as the worker to, on w's goroutine.
func (w *Worker) switchTo(to *Worker, n *Node) {
	if to != w {
		th := w.thread
		w.trim()
		w.sched.Block()
		th.worker = to
		defer func() {
			th.worker = w
			w.sched.Unblock()
		}()
	}
	to.trim()
	to.beginNested()
	to.execNested(n, w.current)
}

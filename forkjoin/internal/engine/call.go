package engine

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/goroutine"
)

// A Caller is a goroutine that is starting a run, and will wait for it.
type Caller struct {
	Task *Task // nil unless a task is calling

	id     goroutine.ID
	thread *thread // set without Task for a worker in a hook
}

// Identify describes the calling goroutine.
func Identify() Caller {
	id := goroutine.Self()
	th := threads.Find(id)
	return Caller{th.task(), id, th}
}

// Hint returns a number that tells concurrent callers apart.
func (c Caller) Hint() uint { return c.id.Hash() }

// TryRun runs the new root n on the calling goroutine, as a worker of n's pool, and
// reports whether it could. If not, n must be queued, and Wait must follow.
func (c Caller) TryRun(n *Node) bool {
	g, t := n.run.owner.Group(), c.Task
	if t != nil {
		n.parent.Store(t.self())
		defer t.node.observeWait(n)()
	}
	switch {
	case t == nil && c.thread != nil:
		return false
	case t == nil:
	case c.thread.depth >= maxDepth:
		return false
	case t.w.group == g:
		t.w.callNested(n)
		return true
	case g.unlocked && c.thread.locked:
		return false // its tasks may count on being unlocked
	}

	// A task may take a slot that no spare could fill, since the workers that left it
	// may be waiting for that task.
	force := g.servesCallers()
	if !force && g.sched.Free() <= 0 {
		return false
	}
	lent := g.sched.Borrow(c.Hint(), g.Spares || t != nil)
	if lent == nil {
		return false
	}
	w := workerOf(lent)
	f := w.forecast(n.run)
	if !(f.quiet && force) && !lent.Occupy(force) {
		lent.Leave()
		return false
	}
	w.call(c, n, &f)
	return true
}

// call runs the root n on the caller c as the borrowed worker w, which it gives back.
func (w *Worker) call(c Caller, n *Node, f *forecast) {
	th, labels := c.thread, goroutine.CurrentLabels()
	var outer *Worker
	var below *Node
	if th == nil {
		th = &w.borrower
		th.register(w, c.id, false)
	} else {
		outer, below = th.worker, th.worker.current
		outer.trim()
		outer.sched.Block()
		th.worker = w
	}
	w.use(th)
	defer func() {
		if outer == nil {
			th.unregister()
			labels.Apply()
		} else {
			th.worker = outer
			outer.sched.Unblock()
			w.showThread(nil) // th would keep its own group alive
		}
		w.forget()
		w.use(nil)
		w.sched.Leave()
	}()
	if f.quiet {
		w.sched.Hush()
	} else if f.dear {
		w.sched.Ripen()
	}
	w.begin(n)
	n.state.Store(w.nextPlace())
	w.exec(n, below)
	w.learn(f)
}

// callNested runs the root n on top of w's running task.
func (w *Worker) callNested(n *Node) {
	f := w.forecast(n.run)
	if w.trim(); !f.quiet {
		w.sched.Announce()
	} else if w.sched.Hush() {
		defer w.sched.Unhush()
	}
	if f.dear {
		w.sched.Ripen()
	}
	w.beginNested()
	n.state.Store(w.nextPlace())
	w.exec(n, w.current)
	w.learn(&f)
}

// Wait waits for the root n of g, even if a task that it runs meanwhile calls
// runtime.Goexit. A wait for a child, with no context, cannot fail.
func (c Caller) Wait(g *Group, n *Node) {
	defer func() {
		if !n.Settled() {
			c.Wait(g, n)
			g.LogPanics(n.Err(), "", n.pc) // nobody is left to return them to
		}
	}()
	wt := wait{ctx: context.Background(), caller: true}
	if c.Task == nil {
		wt.block(n)
	} else {
		wt.join(c.Task, n)
	}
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

// CallObserver returns the observer for a run that t, which may be nil, starts and
// waits for, or nil.
func (t *Task) CallObserver(pc uintptr) Observer {
	if t == nil || t.run == nil || !t.run.observed() {
		return nil
	}
	return t.self().Observer().Call(pc)
}

// ForkObserver returns the observer for a detached run or a stage, if an observed
// task is starting it with its own context, or else nil.
func ForkObserver(ctx context.Context, pc uintptr) Observer {
	if s := scope.Of(ctx); s == nil || !s.Values().Observed {
		return nil
	}
	if t := Current(); t != nil && t.run != nil && t.run.observed() {
		return t.self().Observer().Fork(pc)
	}
	return nil
}

package engine

import "context"

// An Owner keeps a task in a queue: it is a pool's record of a run, or an
// executor's of a submission. It alone decides who gets to run or fail the task,
// and claims the node on their behalf. A node that is ready is waiting for a worker.
type Owner interface {
	// Group returns the pool or executor.
	Group() *Group

	// EndsWith reports whether the task's context is sure to have ended if ctx has.
	EndsWith(ctx context.Context) bool

	// Expired reports whether the task's context has ended, so that it is sure to
	// settle without its inputs.
	Expired() bool

	// Inline reports whether a waiter may run the task out of turn.
	Inline() bool

	// Take claims the ready task for such a waiter, and reports whether it could.
	Take() bool

	// Withdraw fails the task with err unless it has started, and reports
	// whether it did.
	Withdraw(err error) bool

	// Finish is called when the task has run, or was skipped. It settles the node,
	// or leaves it claimed for Reuse.
	Finish(err error)
}

// An OwnedJob is a job that belongs to no run.
type OwnedJob interface {
	Job
	Owner
}

// Unqueued is the Owner of a node that is in no queue of the group Of, and that no
// waiter can run.
type Unqueued struct{ Of *Group }

func (u Unqueued) Group() *Group               { return u.Of }
func (Unqueued) EndsWith(context.Context) bool { return false }
func (Unqueued) Expired() bool                 { return false }
func (Unqueued) Inline() bool                  { return false }
func (Unqueued) Take() bool                    { return false }
func (Unqueued) Withdraw(error) bool           { return false }
func (Unqueued) Finish(error)                  {}

// Own sets up the new node n as a pending task with the given name.
func (n *Node) Own(job OwnedJob, pc uintptr, text string) {
	n.job, n.pc, n.traits = job, pc, owned
	n.state.Store(pending)
	if text != "" {
		n.extra().name.Store(&name{text: text, pc: pc})
	}
}

// Job returns what n was set up with.
func (n *Node) Job() Job { return n.job }

// owner returns n's Owner. It is nil if n has none, or is a root that has settled.
func (n *Node) owner() Owner {
	if !n.is(owned) {
		return nil
	}
	if !n.is(fatal) {
		return n.job.(OwnedJob)
	}
	if r := n.peek(); r != nil {
		return r.owner
	}
	return nil
}

// group is origin for those who would serve n or watch its workers. It is nil on a checking
// pool too, which has no scheduler and sees to its tasks itself.
func (n *Node) group() *Group {
	if g := n.origin(); g != nil && g.sched != nil {
		return g
	}
	return nil
}

// origin returns the pool or executor that n belongs to, or nil if it has none or
// has forgotten.
func (n *Node) origin() *Group {
	if o := n.owner(); o != nil {
		return o.Group()
	}
	if r := n.peek(); r != nil {
		return r.owner.Group()
	}
	g, _ := n.event().(*end)
	return (*Group)(g)
}

// Reuse prepares the claimed node n for another task, whose function is at pc.
// If parent is not nil, it counts as waiting for that task.
func (n *Node) Reuse(pc uintptr, parent *Node) {
	n.pc = pc
	if n.parent.Load() != parent {
		n.parent.Store(parent)
	}
}

// Ready records that the pending node n now waits for a worker, and reports
// whether it was pending. If it may have waiters already, Poke must follow.
func (n *Node) Ready() bool { return n.state.CompareAndSwap(pending, ready) }

// Unready undoes Ready, for a periodic task that has left the queue.
func (n *Node) Unready() { n.state.CompareAndSwap(ready, pending) }

// Pending reports whether n is neither ready nor claimed.
func (n *Node) Pending() bool { return n.state.Load() == pending }

// Waiting reports whether n is ready.
func (n *Node) Waiting() bool { return n.state.Load() == ready }

// Take claims the ready task n, wherever it is queued, and reports whether it could.
func (n *Node) Take() bool {
	if n.is(reused) { // whoever stole it has it
		return true
	}
	if !n.is(owned) {
		return n.Claim()
	}
	o := n.owner()
	return o != nil && o.Take()
}

// endsWith reports whether the context of the task n is sure to have ended if ctx has, so
// that a wait with ctx loses nothing by running it.
func (n *Node) endsWith(ctx context.Context) bool {
	if o := n.owner(); o != nil {
		return o.EndsWith(ctx)
	}
	r := n.peek()
	return r != nil && r.scope.EndsWith(ctx)
}

package engine

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/internal/spin"
)

// Await waits until n settles or ctx ends, from any goroutine. A task waits
// as it would in Join, and may get a *DeadlockError.
func (n *Node) Await(ctx context.Context) error {
	if n.Settled() && n.strand() == nil {
		return nil
	}
	if busyGoroutines.Load() > 0 {
		// Identifying the caller may be slow: see if it can be avoided.
		for i := 0; i < briefPolls && !n.Settled(); i++ {
			spin.Pause()
		}
		if n.Settled() && n.strand() == nil {
			return nil
		}
	}
	if t := currentTask(); t != nil {
		return t.wait(ctx, n)
	}
	return n.block(ctx)
}

// briefPolls lasts about as long as reading a shallow goroutine's id.
const briefPolls = 16

// Plain goroutines share one polling budget, and few may poll at once.
var (
	plainSpin    spin.Budget
	plainPolling atomic.Int32
)

// block is Await for a goroutine that is not a task.
func (n *Node) block(ctx context.Context) error {
	done := ctx.Done()
	if state := n.state.Load(); state == ready || state == claimed {
		if plainPolling.Add(1) <= spin.Limit() {
			plainSpin.Until(func() bool { return n.Settled() || Closed(done) })
		}
		plainPolling.Add(-1)
	}
	if !n.Settled() {
		select {
		case <-n.Done():
		case <-done:
		}
	}
	if n.Settled() {
		return nil
	}
	return ContextError(ctx)
}

// A wait is a task's wait for any node.
//
// If the node follows others, the waiter works down to one that does not, the
// leaf, and runs or waits for that. It subscribes to every node on the way,
// since any of them may be cancelled while it sleeps.
type wait struct {
	w        *Worker
	self     *Node
	done     <-chan struct{}
	deadline time.Time // zero if none
	path     []*step
	queued   *Node        // the leaf, while asleep, if it needs an executor's worker
	cut      atomic.Int64 // the least depth in path known to have settled

	// Guarded by the graph's lock.
	edge   *edge // to the awaited node; nil if that is a child
	demand *edge // to the workers that queued needs
	listed list.Link[*wait]

	deadlock atomic.Pointer[DeadlockError] // set under the graph's lock
}

// A step is a node on the way to the leaf.
type step struct {
	wait  *wait
	depth int64
	node  *Node
	sub   subscription
	todo  []input // the inputs not known to have settled
	tried int     // how many of todo the waiter has tried to run
}

func (s *step) Notify(*Node) *Node {
	cut := &s.wait.cut
	for c := cut.Load(); s.depth < c && !cut.CompareAndSwap(c, s.depth); c = cut.Load() {
	}
	s.wait.w.wake()
	return nil
}

// wait waits until n settles or ctx ends.
func (t *Task) wait(ctx context.Context, n *Node) error {
	self := t.self()
	if s := self.strand(); s != nil {
		s.Pause()
		defer s.Resume()
		defer func() {
			if n.Settled() {
				s.Join(n.strand())
			}
		}()
	}
	if n.Settled() {
		return nil
	}
	if err := ContextError(ctx); err != nil {
		return err
	}
	deadline, _ := ctx.Deadline()
	if t.w.tryRun(n, deadline) {
		return nil
	}
	wt := &wait{w: t.w, self: self, done: ctx.Done(), deadline: deadline}
	if err := wt.run(n); err != nil {
		return err
	}
	if n.Settled() {
		return nil
	}
	return ContextError(ctx)
}

// run waits until n settles or the context ends.
func (wt *wait) run(n *Node) error {
	if n.parent.Load() != wt.self {
		if err := graph.addWait(wt, n); err != nil {
			return err
		}
		defer graph.removeWait(wt)
	}
	defer wt.truncate(0)
	wt.cut.Store(math.MaxInt64)
	for !n.Settled() && !Closed(wt.done) {
		if err := wt.deadlock.Load(); err != nil {
			return err
		}
		wt.truncate(wt.cut.Swap(math.MaxInt64))
		if len(wt.path) == 0 {
			wt.descend(n)
			continue
		}
		s := wt.path[len(wt.path)-1]
		switch {
		case s.node.Settled():
			wt.truncate(s.depth)
		case s.tried < len(s.todo):
			// Run what can be run before sleeping on any one input.
			s.tried++
			wt.w.tryRun(s.todo[s.tried-1].node, wt.deadline)
		case len(s.todo) > 0:
			next := s.todo[0].node
			s.todo, s.tried = s.todo[1:], s.tried-1
			wt.descend(next)
		case !wt.w.tryRun(s.node, wt.deadline):
			wt.rest(s.node)
			wt.w.runErrand()
		}
	}
	return nil
}

// descend extends the path to n, unless it has settled.
func (wt *wait) descend(n *Node) {
	if n.Settled() {
		return
	}
	s := &step{wait: wt, depth: int64(len(wt.path)), node: n, todo: n.needs()}
	s.sub.Value = s
	if n.subscribe(&s.sub) {
		wt.path = append(wt.path, s)
	}
}

// truncate shortens the path to at most depth steps.
func (wt *wait) truncate(depth int64) {
	for i := int64(len(wt.path)) - 1; i >= depth; i-- {
		s := wt.path[i]
		s.node.unsubscribe(&s.sub)
		wt.path[i], wt.path = nil, wt.path[:i]
	}
}

// rest helps leaf, which the waiter could not run, or sleeps until something
// changes.
func (wt *wait) rest(leaf *Node) {
	w := wt.w
	state := leaf.state.Load()
	kin := family{nested: wt.deadline.IsZero()}
	if state == claimed && w.pool != nil && leaf.group() == w.group && leaf.endsBy(wt.deadline) {
		kin.ancestor = leaf
	}
	if state != pending && w.help(kin, func() bool {
		return leaf.state.Load() != state || Closed(wt.done)
	}) {
		return
	}

	// The checks below are for the state just seen. A node that becomes ready
	// later pokes its waiters, and then the sleep returns at once.
	switch {
	case state != ready:
	case leaf.kind == hostedKind:
		// A waiter held back only by its deadline is not stuck: that will come.
		if !w.thread.serves(leaf) {
			wt.queued = leaf
			defer func() { wt.queued = nil }()
		}
	case leaf.endsBy(wt.deadline):
		p := leaf.task.run.pool
		if p == w.pool {
			return // it became ready after tryRun looked
		}
		// Every worker of that pool may be waiting for this one. Ask to hear
		// when it runs short, then look again.
		p.visitors.add(w)
		guest := p.enter(true)
		if guest != nil {
			p.visitors.remove(w)
			w.visit(guest, leaf)
			return
		}
		defer p.visitors.remove(w)
		if started, err := p.group.sched.Dispatch(leaf); started || err != nil {
			p.visitors.remove(w) // there is nothing more to try
			if err != nil {
				p.warnStall()
			}
		}
	}
	w.sleep(wt, leaf, kin)
}

// tryRun runs n on this goroutine if it is a task that has not started and
// that a wait with the given deadline may run. It reports whether it did.
func (w *Worker) tryRun(n *Node, deadline time.Time) bool {
	if n.state.Load() != ready {
		return false
	}
	if n.kind == hostedKind {
		if !w.thread.serves(n) || !n.endsBy(deadline) || !n.body.(Ticket).Take() {
			return false
		}
		w.switchTo(w.thread.home, n)
		return true
	}
	if !n.endsBy(deadline) {
		return false
	}
	if p := n.task.run.pool; p != w.pool {
		guest := p.enter(true)
		return guest != nil && w.visit(guest, n)
	}
	if !n.take() {
		return false
	}
	w.switchTo(w, n)
	return true
}

// take claims a pool's ready node, wherever it is queued.
func (n *Node) take() bool {
	if !n.claim() {
		return false
	}
	if n.kind == rootKind {
		n.task.run.pool.queue.remove(n)
	}
	return true
}

// endsBy reports whether the deadline of the task n is no later than deadline,
// where zero means none.
func (n *Node) endsBy(deadline time.Time) bool {
	if deadline.IsZero() {
		return true
	}
	var own time.Time
	if b, ok := n.body.(interface{ Deadline() time.Time }); ok {
		own = b.Deadline() // a Ticket, or a stage, which may have no run
	} else if r := n.task.run; r != nil {
		own, _ = r.ctx.Deadline()
	}
	return !own.IsZero() && !own.After(deadline)
}

// visit runs n, if it is still ready, as the borrowed worker guest of another
// pool, and reports whether it did.
func (w *Worker) visit(guest *Worker, n *Node) bool {
	defer guest.depart()
	if !n.take() {
		return false
	}
	if w.thread.lockFor(guest.group) {
		defer unlockThread()
	}
	guest.thread = w.thread
	guest.show(n.pc)
	w.switchTo(guest, n)
	return true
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
	if w.thread.id < 0 && to.group.unlocked {
		to.execShallow(n, w.current)
	} else {
		to.exec(n, w.current)
	}
}

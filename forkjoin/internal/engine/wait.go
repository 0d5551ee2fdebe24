package engine

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/internal/spin"
)

// Await waits until n settles or ctx ends, from any goroutine. A task waits
// as it would in Join, and may get a *DeadlockError.
func (n *Node) Await(ctx context.Context) error {
	if n.Settled() && n.Observer() == nil {
		return nil
	}
	// Identifying the caller may be slow: see if it can be avoided.
	if threads.Slow() && briefSpin.Until(true, n.Settled) && n.Observer() == nil {
		return nil
	}
	if t := Current(); t != nil {
		return t.wait(ctx, n)
	}
	if w := currentWaiter(); w != nil {
		return w.Await(ctx, n)
	}
	return n.block(ctx)
}

// Plain goroutines share a polling budget of each length, and few may poll at once.
var (
	longSpin, briefSpin spin.Budget
	plainPolling        atomic.Int32
)

// block is Await for a goroutine that is not a task.
func (n *Node) block(ctx context.Context) error {
	done := ctx.Done()
	if state := n.state.Load(); state == ready || state == claimed {
		if plainPolling.Add(1) <= spin.Limit() {
			budget, brief := &longSpin, n.group().isUnlocked()
			if brief {
				budget = &briefSpin
			}
			budget.Until(brief, func() bool { return n.Settled() || scope.Closed(done) })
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
	return scope.Error(ctx)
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
	edge   *edge            // to the awaited node; nil if that is a child
	demand *edge            // to the workers that queued needs
	barred list.Link[*wait] // see standin.go; has a value while asleep, if barred

	deadlock atomic.Pointer[DeadlockError] // set under the graph's lock
}

// A step is a node on the way to the leaf.
type step struct {
	wait  *wait
	depth int64
	node  *Node
	sub   subscription
	todo  []Input // the inputs not known to have settled
	tried int     // how many of todo the waiter has tried to run
}

func (s *step) Notify(*Node) *Node {
	cut := &s.wait.cut
	for c := cut.Load(); s.depth < c && !cut.CompareAndSwap(c, s.depth); c = cut.Load() {
	}
	s.wait.w.wake()
	return nil
}

func (s *step) poke() { s.wait.w.wake() }

// wait waits until n settles or ctx ends.
func (t *Task) wait(ctx context.Context, n *Node) error {
	self := t.self()
	defer self.observeWait(n)()
	if n.Settled() {
		return nil
	}
	if err := scope.Error(ctx); err != nil {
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
	return scope.Error(ctx)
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
	for !n.Settled() && !scope.Closed(wt.done) {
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
			wt.w.tryRun(s.todo[s.tried-1].Node, wt.deadline)
		case len(s.todo) > 0:
			next := s.todo[0].Node
			s.todo, s.tried = s.todo[1:], s.tried-1
			wt.descend(next)
		case !wt.w.tryRun(s.node, wt.deadline):
			wt.rest(s.node)
			wt.w.runDelegated()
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

// leaf returns the end of the path.
func (wt *wait) leaf() *Node { return wt.path[len(wt.path)-1].node }

// rest helps leaf, which the waiter could not run, or sleeps until something
// changes.
func (wt *wait) rest(leaf *Node) {
	w := wt.w
	state, g := leaf.state.Load(), leaf.group()
	helpable := subtree{nested: wt.deadline.IsZero()}
	if state == claimed && g == w.group && !g.executor && leaf.endsBy(wt.deadline) {
		helpable.root = leaf
	}
	brief := helpable.root == nil && !w.thread.locked && g.isUnlocked()
	if state != pending && w.help(helpable, brief, func() bool {
		return leaf.state.Load() != state || scope.Closed(wt.done)
	}) {
		return
	}

	// The checks below are for the state just seen. A node that becomes ready
	// later pokes its waiters, and then the sleep returns at once.
	defer func() { wt.queued, wt.barred.Value = nil, nil }()
	switch {
	case leaf.is(opaque) && len(leaf.inputs()) > 0:
		wt.barred.Value = wt
	case state != ready || g == nil:
	case g.executor:
		// A waiter held back only by its deadline is not stuck: that will come.
		if w.thread.serves(leaf.owner()) {
			wt.barred.Value = wt
		} else {
			wt.queued = leaf
		}
	case leaf.endsBy(wt.deadline):
		if g == w.group {
			return // it became ready after tryRun looked
		}
		// Every worker of that pool may be waiting for this one. Ask to hear
		// when it runs short, then look again.
		g.borrowers.add(w)
		if other := w.borrow(g, false); other != nil {
			g.borrowers.remove(w)
			w.runAs(other, leaf)
			return
		}
		defer g.borrowers.remove(w)
		if started, err := g.sched.Dispatch(leaf); started || err != nil {
			g.borrowers.remove(w) // there is nothing more to try
			if err != nil {
				g.opaque.Add(1) // only another goroutine can mend this
				g.manager.Shorthanded()
				g.opaque.Add(-1)
			}
		}
	}
	w.sleep(wt, leaf, helpable)
}

// tryRun runs n on this goroutine if it is a task that has not started and
// that a wait with the given deadline may run. It reports whether it did.
func (w *Worker) tryRun(n *Node, deadline time.Time) bool {
	if n.state.Load() != ready || !n.endsBy(deadline) {
		return false
	}
	to := w
	switch g := n.group(); {
	case g == nil:
		return false
	case g.executor:
		if to = w.thread.home; !w.thread.serves(n.owner()) {
			return false
		}
	case g != w.group:
		other := w.borrow(g, false)
		return other != nil && w.runAs(other, n)
	}
	if !n.Take() {
		return false
	}
	w.switchTo(to, n)
	return true
}

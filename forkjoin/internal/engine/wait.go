package engine

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/check"
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/internal/spin"
)

// Await waits until n settles or ctx ends, from any goroutine. A task waits
// as it would in Join, and may get a *DeadlockError.
func (n *Node) Await(ctx context.Context) error { return wait{ctx: ctx}.await(n) }

// AwaitAsleep is Await, but a plain goroutine does not poll first. It is for one that has
// just woken another, which is waiting for its processor.
func (n *Node) AwaitAsleep(ctx context.Context) error { return wait{ctx: ctx, asleep: true}.await(n) }

func (wt wait) await(n *Node) error {
	if n.Settled() && n.Observer() == nil {
		return nil
	}
	if t := Current(); t != nil {
		return wt.join(t, n)
	}
	if w := CurrentWaiter(); w != nil {
		return w.Await(wt.ctx, n)
	}
	return wt.block(n)
}

// A wait is a wait for any node, by a task or a plain goroutine.
//
// If the node follows others, the waiter works down to one that does not, the
// leaf. It runs that, or finds it a stand-in, or helps it, or sleeps. It subscribes to
// every node on the way, since any of them may be cancelled while it sleeps.
type wait struct {
	ctx    context.Context
	caller bool  // of Run
	asleep bool  // see AwaitAsleep
	duty   *duty // if it outlasts the wait, as for Completed
}

// A waiter is the state of a wait that could not be met at once.
type waiter struct {
	wait
	w    *Worker // nil for a plain goroutine
	self *Node   // likewise
	bell *bell
	done <-chan struct{}
	path []*step
	cut  atomic.Int64 // the least depth in path at which a step has settled

	// Guarded by the graph's lock.
	edge    *edge              // to the awaited node; nil if that is a child
	request list.Link[*waiter] // in the requests of wanted's group, while asleep
	wanted  *Node              // see request.go

	overdue  atomic.Bool             // set by the monitor: the first, cheap way to wait has had its time
	stranded atomic.Bool             // likewise: an input of its Any is in a pool with no worker left
	deadlock atomic.Pointer[refusal] // set under the graph's lock
}

// A step is a node on the way to the leaf.
type step struct {
	waiter *waiter
	depth  int64
	node   *Node
	sub    subscription
	todo   []Input // the inputs not known to have settled
	tried  int     // how many of todo the waiter has tried to run
	duty   duty    // of an opaque node

	// Of an Any: see watch.go.
	watch     *watch
	inWatch   list.Link[*step]
	following *Node
	relieved  atomic.Bool // another hears the news for it
}

func (s *step) Notify(*Node) *Node {
	cut := &s.waiter.cut
	for c := cut.Load(); s.depth < c && !cut.CompareAndSwap(c, s.depth); c = cut.Load() {
	}
	s.waiter.bell.ring()
	return nil
}

func (s *step) poke() {
	if !s.relieved.Load() {
		s.waiter.bell.ring()
	}
}

// join waits for n as the task t.
func (wt wait) join(t *Task, n *Node) error {
	self := t.self()
	defer self.observeWait(n)()
	if n.Settled() {
		return nil
	}
	if err := scope.Error(wt.ctx); err != nil {
		return err
	}
	if t.w.tryRun(n, wt.ctx) {
		return nil
	}
	wr := &waiter{wait: wt, w: t.w, self: self, bell: t.w.bell(), done: wt.ctx.Done()}
	if n.parent.Load() != self {
		if r := graph.addWait(wr, n); r != nil {
			return r.named()
		}
		defer graph.removeWait(wr)
	}
	return wr.run(n)
}

// Plain goroutines share a polling budget of each length, and few may poll at once.
var (
	longSpin, briefSpin spin.Budget
	plainPolling        atomic.Int32
)

// block waits for n as a plain goroutine.
func (wt wait) block(n *Node) error {
	done, g := wt.ctx.Done(), n.group()
	if phase := n.phase(); (phase == ready || phase == claimed) && !wt.asleep {
		if plainPolling.Add(1) <= spin.Limit() {
			// A pool's task that no worker is coming for would not start meanwhile.
			budget, brief := &longSpin, g != nil && (g.unlocked || phase == ready && !g.executor && !g.attended())
			if brief {
				budget = &briefSpin
			}
			budget.Until(brief, func() bool { return n.Settled() || scope.Closed(done) })
		}
		plainPolling.Add(-1)
	}
	if phase := n.phase(); phase == ready && g != nil && !g.executor || phase == pending && len(n.inputs()) > 0 {
		return (&waiter{wait: wt, bell: newBell(), done: done}).run(n)
	}
	if !n.Settled() {
		select {
		case <-n.Done():
		case <-done:
		}
	}
	return wt.outcome(n)
}

// outcome is the result of a wait for n that has ended.
func (wt wait) outcome(n *Node) error {
	if n.Settled() {
		return nil
	}
	return scope.Error(wt.ctx)
}

// run waits until n settles or the context ends.
func (wr *waiter) run(n *Node) error {
	defer wr.truncate(0)
	wr.cut.Store(math.MaxInt64)
	for !n.Settled() && !scope.Closed(wr.done) {
		if r := wr.deadlock.Load(); r != nil {
			return r.named()
		}
		wr.truncate(wr.cut.Swap(math.MaxInt64))
		if len(wr.path) == 0 {
			wr.descend(n)
			continue
		}
		s := wr.last()
		switch {
		case s.node.Settled():
			wr.truncate(s.depth)
		case len(s.todo) == 0:
			if wr.w == nil || !wr.w.tryRun(s.node, wr.ctx) {
				wr.rest(s.node)
			}
		case wr.w == nil && s.node.is(owned) && !wr.overdue.Load():
			// While its pool keeps up, a chain of stages runs faster unwatched.
			wr.rest(s.node)
		case wr.w != nil && s.tried < len(s.todo):
			// Run what can be run before sleeping on any one input.
			s.tried++
			wr.w.tryRun(s.todo[s.tried-1].Node, wr.ctx)
		case s.todo[0].Node.Settled():
			s.todo, s.tried = s.todo[1:], s.tried-1
		default:
			// The input stays in todo, since late news of the one before may cut its step.
			wr.descend(s.todo[0].Node)
		}
	}
	return wr.outcome(n)
}

// descend extends the path to n, unless it has settled.
func (wr *waiter) descend(n *Node) {
	if n.Settled() {
		return
	}
	s := &step{waiter: wr, depth: int64(len(wr.path)), node: n, todo: n.needs()}
	s.sub.Value = s
	if n.subscribe(&s.sub) {
		wr.path = append(wr.path, s)
	}
}

// truncate shortens the path to at most depth steps.
func (wr *waiter) truncate(depth int64) {
	for i := int64(len(wr.path)) - 1; i >= depth; i-- {
		s := wr.path[i]
		s.leaveWatch()
		s.node.unsubscribe(&s.sub)
		wr.path[i], wr.path = nil, wr.path[:i]
	}
}

// rest sees that leaf, which the waiter could not run, is served. Then it helps, or
// sleeps until something changes.
//
// Its choices are for the phase that it first sees. A node that becomes ready later
// pokes its waiters, and then the sleep returns at once.
func (wr *waiter) rest(leaf *Node) {
	phase := leaf.phase()
	s := sleep{waiter: wr, leaf: leaf}
	if wr.last().joinWatch(); wr.serve(&s, phase) {
		return
	}
	if wr.last().follow(s.lead.input) {
		defer unfollow(s.lead.ringAtEnd(wr.bell))
	}
	w := wr.w
	if w == nil {
		s.plain()
		return
	}
	g := leaf.group()
	_, timed := wr.ctx.Deadline()
	// Where nothing else may run what leaf needs, only a deadline keeps the waiter from it.
	if phase == claimed && g == w.group && !g.executor && w.thread.depth < maxDepth && (!g.Spares && !timed || leaf.endsWith(wr.ctx)) {
		s.needs = needs{root: leaf, nested: !timed, waiter: wr}
		s.dozing = g.Spares && !g.bubbled && !wr.overdue.Load() && wr.wouldDoze()
	}
	p := wr.pace(&s, g)
	if phase == pending || s.wants != nil && s.wants.saturated() || !w.help(s.needs, p, func() bool {
		return leaf.phase() != phase || scope.Closed(wr.done)
	}) {
		if s.dozing && p == pollClose {
			g.unlucky()
		}
		w.sleep(&s)
	} else if s.needs.root != nil && wr.overdue.Load() {
		wr.overdue.Store(false) // it has found work, so its slot is worth another doze
	}
}

// A Waiter is a goroutine of a checking pool: the test's, or a task's. It is the Local
// of that goroutine's piece.
type Waiter interface {
	Await(ctx context.Context, n *Node) error

	// Pool returns the value that a context has for the pool.
	Pool() any
}

// CurrentWaiter returns the caller's Waiter. That is nil if the caller has none, or has
// lent its goroutine to an ordinary pool's task. Outside a check it is one load.
func CurrentWaiter() Waiter {
	if !check.Active() {
		return nil
	}
	return findWaiter()
}

func findWaiter() Waiter {
	if p := check.Current(); p != nil && Current() == nil {
		w, _ := p.Local.(Waiter)
		return w
	}
	return nil
}

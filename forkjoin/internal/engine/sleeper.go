package engine

import (
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
)

// A bell tells its one listener to look again.
type bell struct {
	c    chan struct{} // holds a token
	rung atomic.Bool   // set before the token is sent, and cleared before the next look
}

func newBell() *bell { return &bell{c: make(chan struct{}, 1)} }

func (b *bell) ring() {
	b.rung.Store(true)
	select {
	case b.c <- struct{}{}:
	default:
	}
}

func (b *bell) Notify(*Node) *Node {
	b.ring()
	return nil
}

// bell returns the bell that w sleeps on.
func (w *Worker) bell() *bell {
	if w.alarm.c == nil {
		w.alarm.c, w.sub.Value = make(chan struct{}, 1), &w.alarm
	}
	return &w.alarm
}

// A sleep is one stretch of a wait. It is fixed while it lasts, and others read it under
// the graph's lock or through the worker's display.
type sleep struct {
	waiter *waiter // nil in a wait for a child, which cannot fail
	leaf   *Node
	needs  needs
	dozing bool // it keeps its slot, until the monitor rings; see pace.go

	// The group that has refused a stand-in for wanted. If that is nil, its monitor is to
	// have the waiter look further.
	wants  *Group
	wanted *Node

	lead    lead   // of an opaque leaf: the task that the waiter has seen to, if any
	readied uint32 // of the waiter's executor, before it looked behind an opaque leaf

	// Of a task.
	w       *Worker
	current *Node

	// Guarded by the graph's lock.
	unexamined list.Link[*sleep] // see knot.go
	inAny      list.Link[*sleep] // in the graph's list of that name
	seen       bool              // by a tick
	postponed  bool
}

// stirring reports whether the sleeper is about to wake.
func (s *sleep) stirring() bool {
	return s.w.alarm.rung.Load() || s.leaf.Settled() || s.waiter != nil && scope.Closed(s.waiter.done)
}

// mayKnot reports whether s is for Any, or for a task that is queued in an executor.
func (s *sleep) mayKnot() bool {
	switch n := s.leaf; {
	case s.waiter == nil:
		return false
	case n.is(opaque):
		return len(n.inputs()) > 0
	default:
		g := n.group()
		return g != nil && g.executor && n.phase() != claimed
	}
}

// suspect has the monitor search from s. The graph's lock is held.
func (s *sleep) suspect() {
	if g := s.w.group; !s.unexamined.Linked() {
		s.unexamined.Value, s.seen = s, false
		g.unexamined.PushFront(&s.unexamined)
		g.sched.Watch(tick / 2)
	}
}

// sleeps reports whether all but the given number of the workers and stand-ins of the
// executor g sleep, and none of those is about to wake. The graph's lock is held.
func (g *Group) sleeps(but int) bool {
	awake := g.manager.Size() - g.nAsleep
	for _, n := range g.standIns {
		if !n.Settled() {
			awake++
		}
	}
	if awake > but {
		return false
	}
	for s := range g.asleep.All() {
		if s.stirring() {
			return false
		}
	}
	return true
}

// passTurn wakes a waiter that wants a stand-in of the executor g, if it could now
// have one. The graph's lock is held.
func (g *Group) passTurn() {
	if g.requests.Front() == nil || !g.sleeps(0) {
		return
	}
	for wr := range g.requests.All() {
		if wr.wanted != nil {
			wr.bell.ring()
			return
		}
	}
}

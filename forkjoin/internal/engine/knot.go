package engine

import (
	"slices"

	"github.com/magpie/magpie/forkjoin/internal/waitgraph"
)

// A task queued in an executor needs any one of its workers, and Any needs any one of its
// inputs. So a cycle through either is not yet a deadlock. It takes a knot, in which
// every one of those waits, in the end, for something in the knot.
//
// A knot forms as its last task falls asleep, as an executor loses a worker, or as an input of
// Any fails. While some sleep could be part of one, the monitor searches from each that lasts
// a tick.

// narrowed follows the failure of an input of an Any, which still has the input other. Unless
// that is plainly live, the searches that found the Any live are made again. There is no
// telling which those were, since stages may lie between it and a sleeper.
func (g *waitGraph) narrowed(other *Node) {
	// The input has settled. A sleeper is counted before its search, so if none is counted
	// here, every search will see the failure.
	if g.suspects.Load() == 0 {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.searched && (other.Settled() || !other.plainlyLive()) {
		g.searched = false
		for s := range g.inAny.All() {
			s.suspect()
		}
	}
}

// examine searches from the sleeps in g that have lasted since the last tick, the latest
// first. It reports whether others are left for the next.
func (g *Group) examine() (more bool) {
	var starts []func()
	graph.mu.Lock()
	for _, s := range slices.Collect(g.unexamined.All()) {
		if !s.seen {
			s.seen, more = true, true
			continue
		}
		graph.searched = true
		if g.unexamined.Remove(&s.unexamined); !s.stirring() && !s.postpone() {
			if start := graph.untie(s); start != nil {
				starts = append(starts, start)
			}
		}
	}
	graph.mu.Unlock()
	for _, start := range starts {
		start()
	}
	return more
}

// postpone reports whether the search from s is left until a stand-in that is at work in
// its executor has ended. Otherwise a parent would pay for all its children during each.
// The graph's lock is held.
func (s *sleep) postpone() bool {
	home := s.w.thread.home
	s.postponed = home != nil && !home.standsIn && home.group.standInAtWork()
	return s.postponed
}

// standInAtWork reports whether the executor g has a stand-in that is not asleep, and so will
// bring a search as it sleeps or ends. The graph's lock is held.
func (g *Group) standInAtWork() bool {
	awake := len(g.standIns)
	for s := range g.asleep.All() {
		if awake == 0 {
			break
		}
		if s.w.thread.home.standsIn {
			awake--
		}
	}
	return awake > 0
}

// untie loosens the knot that s waits for, if any, in the gentlest way that works: by a new
// worker, by a stand-in, or by failing a wait. If it returns a function, that must be called
// once the graph's lock is free.
func (g *waitGraph) untie(s *sleep) (start func()) {
	var added []*edge
	defer func() {
		for _, e := range added {
			e.Remove()
		}
	}()
	stuck := g.Stuck(link(s.current), func(v *vertex) waitgraph.Need {
		to, need := choices(v)
		for _, u := range to {
			added = append(added, v.Connect(u, dependence{kind: choiceEdge}))
		}
		return need
	}, holds)
	if len(stuck) == 0 {
		return nil
	}
	s.suspect() // there may be more to it
	for _, v := range stuck {
		if e := v.Value.group; e != nil && e.manager.Grow() {
			return nil
		}
	}
	for _, v := range stuck {
		if n := v.Value.node; n != nil && n.phase() == ready {
			if o := n.owner(); o != nil && o.Inline() {
				e := o.Group()
				e.standIns = append(e.standIns, n)
				return func() { e.standInAsWorker(n) }
			}
		}
	}
	if !g.failOne(s, stuck) {
		s.w.group.unexamined.Remove(&s.unexamined)
	}
	return nil
}

// choices returns what v needs, and what it waits for that the graph has no edge to.
func choices(v *vertex) (to []*vertex, need waitgraph.Need) {
	n, g := v.Value.node, v.Value.group
	switch {
	case g != nil:
		if !g.standsStill() {
			return nil, waitgraph.None
		}
		for s := range g.asleep.All() {
			link(s.current)
			base, _ := vertexOf(s.w.thread.home.base)
			to = append(to, base)
		}
		return to, waitgraph.Any
	case n.is(opaque):
		// Start where the waiter has got to, or a range over Completed would pay at each
		// tick for all that it has seen.
		inputs, first := n.inputs(), int(n.extra().nextInput.Load())
		for i := range inputs {
			if in := inputs[(first+i)%len(inputs)].Node; in.Settled() && in.Err() == nil && !n.borrowsInputs() || !in.Settled() && in.plainlyLive() {
				return nil, waitgraph.None
			}
		}
		for i := range inputs {
			if u := expand(inputs[i].Node); u != nil {
				to = append(to, u)
			}
		}
		return to, waitgraph.Any
	case n.phase() == ready:
		if o := n.owner(); o != nil && o.Group().executor && !o.Expired() {
			return []*vertex{&o.Group().workers}, waitgraph.All
		}
	}
	return nil, waitgraph.All
}

// plainlyLive reports whether n waits for nothing that the graph could know of, or for an
// executor that is not at a standstill. The graph's lock is held.
func (n *Node) plainlyLive() bool {
	switch n.phase() {
	case claimed:
		return n.x.Load() == nil || n.x.Load().vertex.Load() == nil
	case pending:
		return len(n.inputs()) == 0 && (n.is(opaque) || !n.is(event))
	}
	g := n.group()
	return g == nil || !g.executor || !g.standsStill()
}

// standsStill reports whether the executor g has workers, and all sleep. The graph's
// lock is held.
func (g *Group) standsStill() bool { return g.nAsleep > 0 && g.sleeps(0) }

// failOne fails a wait that lies on a cycle of stuck vertices, that of s if it does, and
// reports whether there was one.
func (g *waitGraph) failOne(s *sleep, stuck []*vertex) bool {
	inKnot := make(map[*vertex]bool, len(stuck))
	for _, v := range stuck {
		inKnot[v] = true
	}
	usable := func(e *edge) bool { return inKnot[e.From] && inKnot[e.To] && holds(e) }
	var waits []*edge
	for _, v := range stuck { // the first is that of s
		for e := range v.Out() {
			// A waiter that has buried itself under another task could not return.
			if wr := e.Value.waiter; wr != nil && usable(e) && wr.w.asleep.of(wr) {
				waits = append(waits, e)
			}
		}
	}
	for _, e := range waits {
		if path, ok := g.Path(e.To, e.From, usable); ok {
			e.Value.waiter.deadlock.Store(report(append([]*edge{e}, path...)))
			e.Value.waiter.bell.ring()
			return true
		}
	}
	return false
}

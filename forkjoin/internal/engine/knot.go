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
// a tick. It searches again from an Any that it has found live, if that loses an input.

// narrowed follows the failure of an input of the Any n, which still has the input other. Unless
// that is plainly live, the groups whose searches have relied on n are to search from it. No
// other group may be told, since it may belong to another synctest bubble.
func (g *waitGraph) narrowed(n, other *Node) {
	// The input has settled. A search gives n a vertex and then looks at the inputs, so if it
	// has none here, every search will see the failure.
	v := n.extra().vertex.Load()
	if v == nil || g.suspects.Load() == 0 {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if other.Settled() || !other.plainlyLive() {
		for _, by := range v.Value.searchers {
			by.doubt(n)
		}
		v.Value.searchers = nil
	}
}

// doubt has g's monitor search from the Any n. The graph's lock is held.
func (g *Group) doubt(n *Node) {
	g.doubted = append(g.doubted, n)
	g.sched.Watch(tick)
}

// examine searches from the sleeps in g that have lasted since the last tick, the latest
// first, and from each Any that it doubts. It reports whether sleeps are left for the next.
func (g *Group) examine() (more bool) {
	var starts []func()
	search := func(from *vertex) (again bool) {
		start, again := graph.untie(from, g)
		if start != nil {
			starts = append(starts, start)
		}
		return again
	}
	graph.mu.Lock()
	graph.round++
	for _, s := range slices.Collect(g.unexamined.All()) {
		if !s.seen {
			s.seen, more = true, true
			continue
		}
		if g.unexamined.Remove(&s.unexamined); !s.stirring() && !s.postpone() && search(link(s.current)) {
			s.suspect()
		}
	}
	doubted := g.doubted
	g.doubted = nil
	for _, n := range doubted {
		if v := expand(n); v != nil && search(v) {
			g.doubt(n)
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

// untie loosens the knot that from waits for, if any, in the gentlest way that works: by a new
// worker, by a stand-in, or by failing a wait. If it does, there may be more to the knot, and
// the group by must search again. If it returns a function, that must be called once the
// graph's lock is free.
func (g *waitGraph) untie(from *vertex, by *Group) (start func(), loosened bool) {
	var added []*edge
	defer func() {
		for _, e := range added {
			e.Remove()
		}
	}()
	stuck := g.Stuck(from, func(v *vertex) waitgraph.Need {
		p := &v.Value
		if p.liveIn == g.round {
			return waitgraph.None // or many waiters would each pay for all that they share
		}
		if p.liveIn = g.round; p.node != nil && p.node.is(opaque) && !p.node.borrowsInputs() && !slices.Contains(p.searchers, by) {
			p.searchers = append(slices.DeleteFunc(p.searchers, (*Group).Stopped), by)
		}
		to, need := choices(v)
		for _, u := range to {
			added = append(added, v.Connect(u, dependence{kind: choiceEdge}))
		}
		return need
	}, holds)
	if len(stuck) == 0 {
		return nil, false
	}
	for _, v := range stuck {
		v.Value.liveIn = 0
	}
	for _, v := range stuck {
		if e := v.Value.group; e != nil && e.manager.Grow() {
			return nil, true
		}
	}
	for _, v := range stuck {
		if n := v.Value.node; n != nil && n.phase() == ready {
			if o := n.owner(); o != nil && o.Inline() {
				e := o.Group()
				e.standIns = append(e.standIns, n)
				return func() { e.standInAsWorker(n) }, true
			}
		}
	}
	return nil, g.failOne(stuck)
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

// failOne fails a wait that lies on a cycle of stuck vertices, that of the first if it does,
// and reports whether there was one.
func (g *waitGraph) failOne(stuck []*vertex) bool {
	inKnot := make(map[*vertex]bool, len(stuck))
	for _, v := range stuck {
		inKnot[v] = true
	}
	usable := func(e *edge) bool { return inKnot[e.From] && inKnot[e.To] && holds(e) }
	var waits []*edge
	for _, v := range stuck {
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

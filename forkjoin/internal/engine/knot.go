package engine

import (
	"slices"

	"github.com/magpie/magpie/forkjoin/internal/waitgraph"
)

// A task queued in an executor needs any one of its workers, so a cycle through
// an executor is not yet a deadlock. It takes a knot: every worker asleep, and
// every one of them waiting, in the end, for something in the knot.
//
// The edges to and from an executor's workers exist only while a goroutine
// sleeps, because one that is awake may be about to run the queued task itself.
// So a knot can form only as some task goes to sleep, or a worker retires, and
// it is found by a search from that task or that executor.

// sleep records that w is about to sleep, in wt if that is not nil, and breaks
// any knot that this completes. If it reports true, wake must follow.
func (g *waitGraph) sleep(w *Worker, wt *wait) bool {
	th := w.thread
	demands := wt != nil && wt.queued != nil
	// A wait with an edge added it under the lock. If a demand comes after
	// that, its own check sees the edge.
	if th.home == nil && !demands && (wt == nil || g.demands.Load() == 0) {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	self := link(w.current)
	if home := th.home; home != nil {
		base, _ := vertexOf(home.base)
		th.asleep = home.group.workers.Connect(base, dependence{kind: workerEdge, wait: wt, thread: th})
		home.group.asleep++
		if wt != nil && wt.barred.Value != nil {
			home.group.barred.PushBack(&wt.barred)
			home.group.nBarred.Add(1)
		}
	}
	if demands {
		wt.demand = self.Connect(&wt.queued.group().workers, dependence{kind: demandEdge, wait: wt, queued: wt.queued})
		g.demands.Add(1)
	}
	g.untie(self, wt)
	if th.home != nil {
		th.home.group.callStandIn()
	}
	return true
}

func (g *waitGraph) wake(w *Worker, wt *wait) {
	g.mu.Lock()
	defer g.mu.Unlock()
	w.thread.countAwake()
	if wt != nil && wt.demand != nil {
		wt.demand.Remove()
		g.demands.Add(-1)
		wt.demand = nil
	}
}

// countAwake removes the edge that sleep added from th's executor, if any.
func (th *thread) countAwake() {
	if e := th.asleep; e != nil {
		e.Remove()
		th.home.group.asleep--
		if wt := e.Value.wait; wt != nil && th.home.group.barred.Remove(&wt.barred) {
			th.home.group.nBarred.Add(-1)
		}
		th.asleep = nil
	}
}

// Recheck looks for tasks that are stuck because the executor g has lost a
// worker. The caller must not hold the executor's lock.
func (g *Group) Recheck() {
	graph.mu.Lock()
	defer graph.mu.Unlock()
	graph.untie(&g.workers, nil)
	g.callStandIn()
}

// sleeps reports whether all the workers and stand-ins of g sleep, but for the
// given number.
func (g *Group) sleeps(but int) bool {
	if g.asleep == 0 || g.asleep+but < g.manager.Size()+g.standIns {
		return false
	}
	for e := range g.workers.Out() {
		if !holds(e) {
			return false // that one is about to wake
		}
	}
	return true
}

// need says that a task needs all that it waits for, and an executor any one worker.
func need(v *vertex) waitgraph.Need {
	switch g := v.Value.group; {
	case g == nil:
		return waitgraph.All
	case g.sleeps(0):
		return waitgraph.Any
	}
	return waitgraph.None
}

// untie breaks every knot that from waits for, in the gentlest way that works. If
// it has to fail a wait, it prefers latest, which may be nil.
func (g *waitGraph) untie(from *vertex, latest *wait) {
	for g.demands.Load() > 0 {
		stuck := g.Stuck(from, need, holds)
		if len(stuck) == 0 {
			return
		}
		var demands []*edge
		for _, v := range stuck {
			for e := range v.Out() {
				if e.Value.kind == demandEdge && holds(e) {
					demands = append(demands, e)
				}
			}
		}
		if slices.ContainsFunc(demands, dropMoot) || slices.ContainsFunc(stuck, grow) || slices.ContainsFunc(demands, g.delegate) {
			continue
		}
		if latest != nil {
			demands = slices.Insert(demands, 0, latest.demand, latest.edge)
		}
		if !g.failOne(demands, stuck) {
			return
		}
	}
}

// dropMoot removes a demand if its waiter is about to be woken, because
// something on its way to the leaf has settled or expired, and reports whether
// it did. The path cannot change while the demand stands.
func dropMoot(demand *edge) bool {
	for _, s := range demand.Value.wait.path {
		if o := s.node.owner(); s.node.Settled() || o != nil && o.Expired() {
			demand.Remove()
			return true
		}
	}
	return false
}

func grow(v *vertex) bool { return v.Value.group != nil && v.Value.group.manager.Grow() }

// delegate wakes a worker to run the task in demand, if one waits for that task
// through a pool's tasks, and reports whether it did. The worker would have run
// the task had nobody stolen those in between.
func (g *waitGraph) delegate(demand *edge) bool {
	n, workers := demand.Value.queued, demand.To
	if !n.owner().Inline() {
		return false
	}
	usable := func(e *edge) bool {
		if !direct(e) {
			return false
		}
		o := e.To.Value.node.owner()
		return o == nil || !o.Group().executor || o.Group() == workers.Value.group
	}
	for e := range workers.Out() {
		if wt := e.Value.wait; wt != nil && !n.endsBy(wt.deadline) {
			continue
		}
		th := e.Value.thread
		if _, ok := g.Path(link(th.worker.current), demand.From, usable); ok {
			th.delegated = n
			th.countAwake()
			th.worker.wake()
			return true
		}
	}
	return false
}

// failOne fails the wait of the first suspect that lies on a cycle of stuck
// vertices, and reports whether there was one.
func (g *waitGraph) failOne(suspects []*edge, stuck []*vertex) bool {
	inKnot := make(map[*vertex]bool, len(stuck))
	for _, v := range stuck {
		inKnot[v] = true
	}
	usable := func(e *edge) bool { return inKnot[e.From] && inKnot[e.To] && holds(e) }
	for _, e := range suspects {
		if e == nil || !usable(e) {
			continue
		}
		if path, ok := g.Path(e.To, e.From, usable); ok {
			e.Value.wait.deadlock.Store(report(append([]*edge{e}, path...)))
			e.Value.wait.w.wake()
			return true
		}
	}
	return false
}

package engine

import "slices"

// A task queued in an executor needs any one of its workers, so a cycle through
// an executor is not yet a deadlock. It takes a knot: every worker asleep, and
// every one of them waiting, in the end, for something in the knot.
//
// The edges to and from an executor's workers exist only while a goroutine
// sleeps, because one that is awake may be about to run the queued task itself.
// So a knot can form only as some task goes to sleep, or a worker retires.

// sleep records that w is about to sleep, in wt if that is not nil, and breaks
// any knot that this completes. If it reports true, wake must follow.
func (g *waitGraph) sleep(w *Worker, wt *wait) bool {
	th := w.thread
	demands := wt != nil && wt.queued != nil
	// A wait with an edge added it under the lock. If a demand comes after
	// that, its own check sees the edge.
	if th.home == nil && !demands && (wt == nil || !g.demand.Load()) {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	self := link(w.current)
	if home := th.home; home != nil {
		workers := &home.group.workers
		base, _ := vertexOf(home.base)
		th.asleep = connect(workers, base, workerEdge)
		th.asleep.wait = wt
		workers.asleep++
	}
	if demands {
		e := connect(self, &wt.queued.group().workers, demandEdge)
		e.wait, e.queued, wt.demand = wt, wt.queued, e
		g.wanted[e.to]++
		g.demand.Store(true)
	}
	g.untie(wt)
	return true
}

func (g *waitGraph) wake(w *Worker, wt *wait) {
	g.mu.Lock()
	defer g.mu.Unlock()
	w.thread.countAwake()
	if wt != nil && wt.demand != nil {
		wt.demand.remove()
		if g.wanted[wt.demand.to]--; g.wanted[wt.demand.to] == 0 {
			delete(g.wanted, wt.demand.to)
		}
		g.demand.Store(len(g.wanted) > 0)
		wt.demand = nil
	}
}

// countAwake removes the edge that sleep added from th's executor, if any.
func (th *thread) countAwake() {
	if th.asleep != nil {
		th.asleep.remove()
		th.asleep.from.asleep--
		th.asleep = nil
	}
}

func (g *waitGraph) recheck() {
	if g.demand.Load() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.untie(nil)
	}
}

// full reports whether v is a group's workers, and all of them sleep.
func (v *vertex) full() bool {
	if v.asleep == 0 || v.asleep < v.group.host.Size() {
		return false
	}
	for e := range v.out.All() {
		if !e.holds() {
			return false // that one is about to wake
		}
	}
	return true
}

// untie breaks every knot, in the gentlest way that works. If it has to fail a
// wait, it prefers latest, which may be nil.
func (g *waitGraph) untie(latest *wait) {
	for {
		stuck := g.stuck()
		if len(stuck) == 0 {
			return
		}
		var demands []*edge
		for _, v := range stuck {
			for e := range v.out.All() {
				if e.kind == demandEdge && e.holds() {
					demands = append(demands, e)
				}
			}
		}
		if slices.ContainsFunc(demands, dropMoot) || slices.ContainsFunc(stuck, grow) || slices.ContainsFunc(demands, g.sendErrand) {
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
	for _, s := range demand.wait.path {
		if s.node.Settled() || Closed(s.node.extra().expiry) {
			demand.remove()
			return true
		}
	}
	return false
}

func grow(v *vertex) bool { return v.group != nil && v.group.host.Grow() }

// sendErrand wakes a worker to run the task in demand, if one waits for that
// task through a pool's tasks, and reports whether it did. The worker would
// have run the task had nobody stolen those in between.
func (g *waitGraph) sendErrand(demand *edge) bool {
	n, workers := demand.queued, demand.to
	if !n.Ticket().Inline() {
		return false
	}
	usable := func(e *edge) bool {
		return e.kind <= joinEdge && e.holds() && (e.to.node.kind != hostedKind || e.to.node.group() == workers.group)
	}
	for e := range workers.out.All() {
		if e.wait != nil && !n.endsBy(e.wait.deadline) {
			continue
		}
		th := e.to.node.task.w.thread
		if _, ok := g.path(link(th.worker.current), demand.from, usable); ok {
			th.errand = n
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
	usable := func(e *edge) bool { return inKnot[e.from] && inKnot[e.to] && e.holds() }
	for _, e := range suspects {
		if e == nil || !usable(e) {
			continue
		}
		if path, ok := g.path(e.to, e.from, usable); ok {
			e.wait.deadlock.Store(report(append([]*edge{e}, path...)))
			e.wait.w.wake()
			return true
		}
	}
	return false
}

// stuck returns the vertices that can never finish, of those that the workers
// in demand wait for.
func (g *waitGraph) stuck() []*vertex {
	g.epoch++
	var all []*vertex
	visit := func(v *vertex) {
		if v.seen[forward] != g.epoch {
			v.seen[forward] = g.epoch
			all = append(all, v)
		}
	}
	for workers := range g.wanted {
		if workers.full() {
			visit(workers)
		}
	}

	// Count what each vertex needs: a task every edge, an executor any one.
	var live []*vertex
	waiters := make(map[*vertex][]*vertex)
	for i := 0; i < len(all); i++ {
		v := all[i]
		v.need = 0
		if v.group == nil || v.full() {
			for e := range v.out.All() {
				if e.holds() {
					v.need++
					waiters[e.to] = append(waiters[e.to], v)
					visit(e.to)
				}
			}
		}
		if v.group != nil {
			v.need = min(v.need, 1)
		}
		if v.need == 0 {
			live = append(live, v)
		}
	}

	// Let everything finish that can.
	for i := 0; i < len(live); i++ {
		for _, v := range waiters[live[i]] {
			if v.need--; v.need == 0 {
				live = append(live, v)
			}
		}
	}
	var stuck []*vertex
	for _, v := range all {
		if v.need > 0 {
			stuck = append(stuck, v)
		}
	}
	return stuck
}

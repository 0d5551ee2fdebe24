package engine

import "slices"

// An executor's Max is a hard limit. So a stand-in there takes the place of a worker that
// sleeps, and waiters take turns to have one.

// lendPlace starts a stand-in for the task n of the executor g, for the caller. Max is a
// hard limit, so every other goroutine of g must be asleep, unless the caller is sure to sleep
// until n ends.
func (g *Group) lendPlace(n *Node, sure bool) error {
	graph.mu.Lock()
	allowed := sure || g.sleeps(1)
	if allowed {
		g.standIns = append(g.standIns, n)
	}
	graph.mu.Unlock()
	if !allowed {
		return errBusy
	}
	return g.standInAsWorker(n)
}

// standInAsWorker starts the stand-in for n, which is among g.standIns.
func (g *Group) standInAsWorker(n *Node) error {
	ended := func() {
		graph.mu.Lock()
		defer graph.mu.Unlock()
		for i, other := range slices.Backward(g.standIns) {
			if other == n {
				g.standIns = slices.Delete(g.standIns, i, i+1)
				break
			}
		}
	}
	err := g.standIn(hiring{ended: func() { ended(); g.Recheck() }}, n.taken)
	if err != nil {
		ended()
		if err == errTaken {
			g.Recheck()
		} else if !g.warned.Swap(true) {
			go g.Logger().Warn("magpie: every worker waits for a queued task, and none can stand in", "executor", g.name, "error", err)
		}
	}
	return err
}

// saturated reports whether every worker of the executor g has a task. It is false for
// a pool.
func (g *Group) saturated() bool { return g.executor && !g.sched.Searching() }

// Recheck follows the loss of a worker or a stand-in of the executor g, or the queuing
// of a task that may have been waited for already. The caller must not hold the
// executor's lock.
func (g *Group) Recheck() {
	if graph.suspects.Load() == 0 {
		return
	}
	graph.mu.Lock()
	defer graph.mu.Unlock()
	g.passTurn()
	for s := range g.asleep.All() {
		if s.postponed || s == g.asleep.Front().Value {
			s.suspect()
		}
	}
}

// Readied is Recheck for a stage, or a task that has come due. Those who wait for it
// through Any may not have been poked.
func (g *Group) Readied() {
	// Count the task, then look for sleepers. A sleeper is listed and then compares the
	// count with that at its last look, so at least one side sees the other.
	if g.readied.Add(1); graph.suspects.Load() == 0 {
		return
	}
	graph.mu.Lock()
	for s := range g.asleep.All() {
		if s.leaf.is(opaque) && s.waiter.wanted == nil {
			s.waiter.bell.ring()
		}
	}
	graph.mu.Unlock()
	g.Recheck()
}

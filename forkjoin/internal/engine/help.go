package engine

// claimNewest claims the newest fork that s.leaf waits for, and returns it or nil.
//
// A running task waits for all that lies above it on its worker's stack, for the forks of
// those, and for what the topmost is waiting for. In a graph of joins the newest of those
// forks is the likeliest to be able to run to its end.
func (w *Worker) claimNewest(s needs) *Node {
	first := s.leaf
	if first == nil {
		first = s.root
	}
	n, start := first, first.state.Load()
	for hop, state := 0, start; hop < maxHops; hop++ {
		other := w.group.workerAt(state)
		if other == nil || other == w {
			return nil
		}
		looked := 0
		for fork := range other.sched.Newest() {
			if looked++; looked > maxEntries {
				break
			}
			parent := fork.parent.Load()
			if parent == nil || fork.worthless() {
				continue
			}
			// A fork's parent runs on the worker whose deque it is in. If n is still where it
			// was after this, the two were on that stack together.
			if depthOf(parent.state.Load()) < depthOf(state) || n.state.Load() != state || first.state.Load() != start {
				break
			}
			if (s.waiter == nil || fork.endsWith(s.waiter.ctx)) && w.mayJoin(fork) && w.claim(fork) {
				return fork
			}
		}
		next := other.shown.awaited.Load()
		if next == nil || n.state.Load() != state {
			return nil
		}
		n, state = next, next.state.Load()
	}
	return nil
}

// claimNeeded claims a task of s, and returns it or nil.
//
// In a tree, the oldest descendant stands for the most work. Among siblings it would most
// likely lead straight to a task that is in progress.
func (w *Worker) claimNeeded(s needs) (job *Node) {
	sibling := s.waiter != nil && s.waiter.edge != nil
	if sibling {
		if job = w.claimNewest(s); job != nil {
			w.group.lucky()
			return job
		}
	}
	accept := func(n *Node) bool { return n.stale() || s.includes(n) && w.mayJoin(n) }
	for job = w.sched.Steal(accept); job != nil && !job.Take(); {
		job = w.sched.Steal(accept)
	}
	if job == nil && !sibling {
		job = w.claimNewest(s)
	}
	if job == nil {
		w.showJoining(false)
	}
	return job
}

// helpEvery is how many rounds of polling pass between a waiter's visits to
// the deques, each of which costs their owners a cache miss.
const helpEvery = 4

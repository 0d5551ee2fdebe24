package engine

import "github.com/magpie/magpie/internal/spin"

// A waiter with nothing to run polls, and then sleeps. Where tasks join their siblings,
// what is best for its slot depends on the shape of the graph:
//
//   - In a chain, a spare would take the next link and wait too, and soon every step would cost
//     a hand-off. There a worker waits before it has finished anything.
//   - In a deep, tangled graph, a spare would start far from where the work is, and its stack
//     would stand in everybody's way. There waiters often find work, and more is about to come.
//   - In a grid, the awaited task needs one thing at a time, and only a spare can get at the rest.
//
// So the waiter dozes, keeping its slot for a tick, unless it sees neither of the first two.

// A pace says how a waiter polls.
type pace uint8

const (
	pollLong  pace = iota
	pollBrief      // see [spin.Budget.Until]
	pollClose      // long, for a sibling that is at work, and may fork at any moment
	pollNot
)

// A group's luck starts at 0. It rises to fullLuck when a sibling's waiter claims a fork, and falls
// with each doze beside a task that is at work, to noLuck. This trades spares on deep layers
// against idle slots on a grid, and was set by those benchmarks.
const (
	fullLuck  = 64
	freshLuck = fullLuck - 4
	noLuck    = -4
)

// wouldDoze reports whether a spare would most likely do no better than wr. In a deep graph
// that goes for a wait for a child too, since a sibling's waiter will have taken it.
func (wr *waiter) wouldDoze() bool {
	luck := wr.w.group.luck.Load()
	return luck > freshLuck || wr.edge != nil && (luck > noLuck || !wr.w.fruitful)
}

// lucky follows a claim by a sibling's waiter, and unlucky such a doze. Races only blur the count.
func (g *Group) lucky() {
	if g.luck.Load() != fullLuck {
		g.luck.Store(fullLuck)
	}
}

func (g *Group) unlucky() {
	if g.luck.Load() > noLuck {
		g.luck.Add(-1)
	}
}

// pace returns how to poll before the sleep s, whose leaf belongs to g. That may be nil.
func (wr *waiter) pace(s *sleep, g *Group) pace {
	w, running := wr.w, s.leaf.phase() == claimed
	if running && (wr.edge != nil || s.dozing) && g == w.group && !g.executor && g.Spares {
		// A task that sleeps will not end soon, and a surplus worker has a better use for the processor.
		other := g.workerAt(s.leaf.state.Load())
		switch futile := other != nil && other.sched.Blocked() || g.sched.Free() < 0; {
		case futile && !s.dozing:
			return pollNot
		case !futile && s.needs.root != nil:
			return pollClose
		}
	}
	// Between plain goroutines a sleep is cheap, and a poll keeps a processor from the other.
	if !w.thread.locked && g != nil && (g.unlocked && s.needs.root == nil || running && !g.runsLocked(s.leaf)) {
		return pollBrief
	}
	return pollLong
}

// poll is [spin.Budget.Until] for a waiter, unless too many of its group's are polling.
func (w *Worker) poll(s needs, p pace, look func() bool) bool {
	limit := spin.Limit()
	switch p {
	case pollNot:
		return false
	case pollClose:
		limit *= 2 // siblings take turns, and the next starts before the last has noticed
	}
	defer w.group.polling.Add(-1)
	if w.group.polling.Add(1) > limit {
		return false
	}
	w.showAwaited(s)
	defer w.showAwaited(needs{})
	return w.spin.Until(p == pollBrief, look)
}

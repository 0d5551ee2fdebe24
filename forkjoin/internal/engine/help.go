package engine

// A waiter may run anything that the awaited task needs, which is called leapfrogging.
// Whatever it buries on its stack was waiting for that anyway.

// needs stands for the tasks that a waiter may run: the descendants of root, and the forks
// that leaf waits for. It is none if root is nil.
type needs struct {
	root   *Node
	nested bool    // nested runs too, which have deadlines of their own
	leaf   *Node   // nil means root
	waiter *waiter // nil if the wait cannot end early
}

// These bound the cost of a look. What lies beyond is left to a spare: helping is for
// speed, and progress never depends on it.
const (
	maxGenerations = 1024 // in tracing a task's descent
	maxHops        = 8    // from one waiting worker to the next
	maxEntries     = 256  // of each one's deque
)

// descends reports whether a helper should steal n: to run it, or to throw a stale
// entry away.
//
// While n is on offer, or ready and in a deque, none of its ancestors can finish. At any
// other time the answer may be wrong, but then the steal or the claim fails.
func (s needs) descends(n *Node) bool { return n.stale() || s.includes(n) }

// includes reports whether n descends from s.root.
func (s needs) includes(n *Node) bool {
	for range maxGenerations {
		parent := n.parent.Load()
		if parent == nil || n.is(owned) && !s.enters(n) {
			return false
		}
		if n = parent; n == s.root {
			return true
		}
	}
	return false
}

// enters reports whether s includes the nested run n. That has a context of its own, and a
// waiter could not leave one of its tasks if only its own ended.
func (s needs) enters(n *Node) bool {
	wr := s.waiter
	return s.nested && (wr == nil || wr.done == nil || !wr.w.group.Spares || n.is(fatal) && n.endsWith(wr.ctx))
}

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
			if (s.waiter == nil || fork.endsWith(s.waiter.ctx)) && w.claim(fork) {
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

// showAwaited lets those who wait for w's tasks help with s too, if those tasks cannot
// finish before it does, short of the failure of its run.
func (w *Worker) showAwaited(s needs) {
	var n *Node
	if wr := s.waiter; wr != nil && s.root != nil && len(wr.path) == 1 && (wr.done == nil || wr.ctx == w.current.run.Scope()) {
		n = s.root
	}
	if w.shown.awaited.Load() != n {
		w.shown.awaited.Store(n)
	}
}

// help polls until over is true or it has run one task of s, and reports
// false if it is time to sleep instead.
func (w *Worker) help(s needs, p pace, over func() bool) bool {
	var job *Node
	round := 0
	look := func() bool {
		if over() {
			return true
		}
		if round++; s.root != nil && round%helpEvery == 1 {
			job = w.claimNeeded(s)
		}
		return job != nil
	}
	if !look() && !w.poll(s, p, look) {
		return false
	}
	if job != nil {
		if o := job.Observer(); o != nil {
			o.Stolen()
		}
		defer w.showStolen(w.shown.stolen.Load())
		w.showStolen(job)
		job.helped = true
		w.exec(job, w.current)
	}
	return true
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
	return job
}

// helpEvery is how many rounds of polling pass between a waiter's visits to
// the deques, each of which costs their owners a cache miss.
const helpEvery = 4

// callHelper wakes a sleeping waiter that could run one of w's jobs, if a slot is free and
// nobody else has come to fill it. Any goroutine may call it.
func (w *Worker) callHelper() {
	sched := w.group.sched
	if sched.Free() <= 0 || sched.Searching() {
		return
	}
	for other := range sched.Workers() {
		if other.Blocked() && workerOf(other).ringFor(w) {
			return
		}
	}
}

// ringFor wakes w if it is asleep and could run one of victim's jobs, and reports whether it did.
func (w *Worker) ringFor(victim *Worker) bool {
	w.asleep.mu.Lock()
	defer w.asleep.mu.Unlock()
	s := w.asleep.needs
	if s.root == nil || victim.peek(s.descends) == nil {
		return false
	}
	w.alarm.ring()
	return true
}

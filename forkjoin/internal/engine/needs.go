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

package engine

// A subtree is the tasks that a waiter may run, which is called leapfrogging: the
// descendants of root, or none if that is nil. It takes in nested runs, which have
// deadlines of their own, only if nested is set.
type subtree struct {
	root   *Node
	nested bool
}

// maxGenerations bounds the cost of tracing a task's descent. One further down
// is left to a spare: helping is for speed, and progress never depends on it.
const maxGenerations = 1024

// takes reports whether a helper should take n from a deque: to run it, or to
// throw a stale entry away.
//
// While n is on offer, or ready and in a deque, none of its ancestors can finish. At any
// other time the answer may be wrong, but then the steal or the claim fails.
func (s subtree) takes(n *Node) bool {
	if n.stale() {
		return true
	}
	for range maxGenerations {
		if n.is(owned) && !s.nested {
			return false
		}
		if n = n.parent.Load(); n == nil || n == s.root {
			return n != nil
		}
	}
	return false
}

// help polls until over is true or it has run one task of s, and reports
// false if it is time to sleep instead. brief is as in [spin.Budget.Until].
func (w *Worker) help(s subtree, brief bool, over func() bool) bool {
	var job *Node
	round := 0
	look := func() bool {
		if over() {
			return true
		}
		if round++; s.root != nil && round%helpEvery == 1 {
			for job = w.sched.Steal(s.takes); job != nil && !job.Take(); {
				job = w.sched.Steal(s.takes)
			}
		}
		return job != nil
	}
	if !look() && !w.spin.Until(brief, look) {
		return false
	}
	if job != nil {
		if o := job.Observer(); o != nil {
			o.Stolen()
		}
		w.exec(job, w.current)
	}
	return true
}

// helpEvery is how many rounds of polling pass between a waiter's visits to
// the deques, each of which costs their owners a cache miss.
const helpEvery = 4

// offerHelp asks for w, which has given up its slot to sleep, to be woken for a
// task of s that no other worker can take. withdrawHelp must follow.
func (w *Worker) offerHelp(s subtree) *sleepers {
	x := s.root.extra()
	if x.helpers.Load() == nil {
		x.helpers.CompareAndSwap(nil, new(sleepers))
	}
	// Offer, then look for a task. Push does the reverse, so one side sees
	// the other.
	helpers := x.helpers.Load()
	helpers.add(w)
	w.group.helpers.Add(1)
	w.sched.Steal(func(n *Node) bool {
		if s.takes(n) && w.sched.Unattended() {
			w.wake()
		}
		return false
	})
	return helpers
}

func (w *Worker) withdrawHelp(helpers *sleepers) {
	w.group.helpers.Add(-1)
	helpers.remove(w)
}

// callHelper wakes the nearest waiter that could run a new child of w's task,
// if no other worker will.
func (w *Worker) callHelper() {
	if !w.sched.Unattended() {
		return
	}
	for n, i := w.current, 0; n != nil && i < maxGenerations; n, i = n.parent.Load(), i+1 {
		if x := n.x.Load(); x != nil {
			if helpers := x.helpers.Load(); helpers != nil && helpers.wakeOne() {
				return
			}
		}
	}
}

package engine

import "errors"

// A stand-in is a goroutine that is started for one task, and ends with it. A waiter
// asks for one when the task that it needs has not started and it may not run that
// itself: it is a plain goroutine or works elsewhere, its context could end first, it
// waits through Any, or its stack is deep. The monitor starts them too: see rescue.go.
//
// A waiter that is refused sleeps with a request in the list of the task's group. An
// executor looks there when its last worker falls asleep (place.go), and the monitor
// at each tick.

var errTaken = errors.New("forkjoin: the task has started")

// A hiring says on what terms a stand-in starts.
type hiring struct {
	asSpare bool   // it counts against MaxSpares
	slot    bool   // it takes a slot, by force
	ended   func() // if not nil
}

// standIn starts a stand-in for the node that take returns, having claimed it, unless
// that is nil.
func (g *Group) standIn(h hiring, take func() *Node) error {
	hired, err := g.sched.Hire(h.asSpare)
	if err != nil {
		return err
	}
	w := workerOf(hired)
	w.showStolen(noBranch)
	// The slot comes first, so that no worker joins a loop that the stand-in fills.
	if h.slot {
		hired.Occupy(true)
	}
	n := take()
	if n == nil {
		hired.Leave()
		return errTaken
	}
	w.standsIn = true
	w.showStolen(n)
	hired.Go(func() {
		if h.ended != nil {
			defer h.ended()
		}
		w.Serve(n)
	})
	return nil
}

// taken returns n if the caller could claim it, and else nil.
func (n *Node) taken() *Node {
	if n.Take() {
		return n
	}
	return nil
}

// serve finds a goroutine for the task that s.leaf, which was in the given phase, is or
// needs. It reports whether the waiter should look again. If not, it may fill in s.wants.
func (wr *waiter) serve(s *sleep, phase uint32) (again bool) {
	n, w := s.leaf, wr.w
	var home *Group
	if w != nil && w.thread.home != nil {
		home = w.thread.home.group
		s.readied = home.readied.Load()
	}
	switch {
	case phase == pending && n.is(opaque):
		var complete bool
		if n, complete = n.readyInput(home, wr.overdue.Swap(false)); n == nil {
			if !complete {
				s.wants = home // the monitor will have it look further
			}
			return false
		}
	case phase == pending && w == nil && n.is(owned):
		s.wants = n.group() // the monitor will have it look behind this stage
		return false
	case phase != ready:
		return false
	}

	g, direct := n.group(), n == s.leaf
	var err error
	switch {
	case g == nil:
		return true
	case g.executor:
		if w == nil || !w.thread.serves(n.owner()) {
			return false
		}
		err = g.lendPlace(n, direct && w.thread.depth >= maxDepth && n.endsWith(wr.ctx))
	case w != nil && w.group == g && direct:
		// The waiter is about to give up its slot.
		deep := w.thread.depth >= maxDepth
		if err = errBusy; g.Spares || deep {
			err = g.standIn(hiring{asSpare: g.Bounded && !deep, slot: true}, n.taken)
		}
		if err != nil && err != errTaken && (wr.overdue.Swap(false) || !g.sched.Searching()) {
			w.runHere(n) // nothing else may
			return true
		}
	case g.sched.Searching() || (w == nil || !direct) && g.attended() || g.custom:
		err = errBusy
	default:
		err = wr.admit(g, n)
	}
	if err == errTaken || err == nil && direct {
		return true
	}
	if err != nil || g.executor { // an executor's Any may need the next one too
		s.wants, s.wanted = g, n
	}
	return false
}

var errBusy = errors.New("forkjoin: no stand-in is allowed now")

// admit starts a stand-in for the task n of the pool g, in the place of a waiter that has
// no slot to pass on, if the pool would have let that waiter call Run.
func (wr *waiter) admit(g *Group, n *Node) error {
	if g.servesCallers() || g.sched.Free() > 0 && (g.Spares || wr.w != nil && wr.w.group != g) {
		return g.standIn(hiring{slot: true}, n.taken)
	}
	return errBusy
}

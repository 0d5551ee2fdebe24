package engine

import (
	"cmp"
	"context"
	"errors"
)

// A waiter sees to the task that it needs, if that has not started. It runs the task itself,
// or asks for a stand-in.
//
// A waiter that is refused sleeps with a request in the list of the task's group. An
// executor looks there when its last worker falls asleep (sleeper.go), and the monitor
// at each tick.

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
		d, stranded := cmp.Or(wr.duty, &wr.last().duty), wr.stranded.Swap(false)
		if d.going() {
			s.lead = d.lead // though the look may pass over it
		}
		found, complete := n.readyInput(home, wr.overdue.Swap(false) || stranded, nil)
		if n = found.input; n == nil {
			if !complete {
				s.wants = home // the monitor will have it look further
			}
			return false
		}
		if home == nil || n.group() != home { // whose waiters take turns instead
			s.lead = d.choose(found, stranded)
			if n = s.lead.input; n.phase() != ready {
				return false
			}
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
	if err != nil && err != errTaken && wr.alone(g, 1) {
		wr.last().leaveWatch()
		w.runHere(n) // an input of Any, which nothing else may
		return true
	}
	if err == errTaken || err == nil && direct {
		return true
	}
	if err != nil || g.executor { // an executor's Any may need the next one too
		s.wants, s.wanted = g, n
	}
	return false
}

// admit starts a stand-in for the task n of the pool g, in the place of a waiter that has
// no slot to pass on, if the pool would have let that waiter call Run.
func (wr *waiter) admit(g *Group, n *Node) error {
	if g.servesCallers() || g.sched.Free() > 0 && (g.Spares || wr.w != nil && wr.w.group != g) {
		return g.standIn(hiring{slot: true}, n.taken)
	}
	return errBusy
}

// tryRun runs n on this goroutine if it is a task that has not started and
// that a wait with ctx may run. It reports whether it did.
func (w *Worker) tryRun(n *Node, ctx context.Context) bool {
	return n.phase() == ready && w.thread.depth < maxDepth && n.endsWith(ctx) && w.runHere(n)
}

// runHere runs the ready task n on top of w's, if this goroutine works for its pool or
// executor. It reports whether it did.
func (w *Worker) runHere(n *Node) bool {
	th, to := w.thread, w
	switch g := n.group(); {
	case g == nil:
		return false
	case g.executor:
		if to = th.home; !th.serves(n.owner()) {
			return false
		}
	case g != w.group:
		return false
	}
	if !n.Take() {
		return false
	}
	if w.trim(); to != w {
		w.sched.Block()
		th.worker = to
		defer func() {
			th.worker = w
			w.sched.Unblock()
		}()
		to.trim()
	}
	to.beginNested()
	to.exec(n, w.current)
	return true
}

var errBusy = errors.New("forkjoin: no stand-in is allowed now")

// alone reports whether the waiter is a task of the pool g, to which nothing can be added, and
// no more than the given number of its workers are out of a wait.
func (wr *waiter) alone(g *Group, but int) bool {
	return wr.w != nil && wr.w.group == g && !g.executor && !g.Spares && !g.sched.Wakeable() && g.sched.Free() >= g.manager.Size()-but
}

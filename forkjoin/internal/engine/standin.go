package engine

import (
	"errors"
	"slices"
	"sync/atomic"
)

// A stand-in is a goroutine that is started for one task, and ends with it. A waiter
// asks for one when the task that it needs has not started and it may not run that
// itself: it is a plain goroutine or works elsewhere, its context could end first, it
// waits through Any, or its stack is deep. The monitor starts them too: see rescue.go.
//
// A waiter that is refused sleeps with a request in the list of the task's group. An
// executor looks there when its last worker falls asleep, and the monitor at each tick.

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
	// The slot comes first, so that no worker joins a loop that the stand-in fills.
	if h.slot {
		hired.Occupy(true)
	}
	n := take()
	if n == nil {
		hired.Leave()
		return errTaken
	}
	w := workerOf(hired)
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

// sleeps reports whether all but the given number of the workers and stand-ins of the
// executor g sleep, and none of those is about to wake. The graph's lock is held.
func (g *Group) sleeps(but int) bool {
	awake := g.manager.Size() - g.nAsleep
	for _, n := range g.standIns {
		if !n.Settled() {
			awake++
		}
	}
	if awake > but {
		return false
	}
	for s := range g.asleep.All() {
		if s.stirring() {
			return false
		}
	}
	return true
}

// saturated reports whether every worker of the executor g has a task. It is false for
// a pool.
func (g *Group) saturated() bool { return g.executor && !g.sched.Searching() }

// passTurn wakes a waiter that wants a stand-in of the executor g, if it could now
// have one. The graph's lock is held.
func (g *Group) passTurn() {
	if g.requests.Front() == nil || !g.sleeps(0) {
		return
	}
	for wr := range g.requests.All() {
		if wr.wanted != nil {
			wr.bell.ring()
			return
		}
	}
}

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
	if l := g.asleep.Front(); l != nil {
		l.Value.suspect()
	}
}

// Readied is Recheck for a stage, or a task that has come due. Those who wait for it
// through Any may not have been poked.
func (g *Group) Readied() {
	// The task is ready before this load. A sleeper is counted before the monitor
	// has it look again, so at least one side sees the other.
	if graph.suspects.Load() == 0 {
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

// maxLooks limits the nodes that a waiter looks through each time, so that a range over
// Completed takes linear time.
const maxLooks = 64

// readyInput returns a task that has not started and could settle the opaque node n:
// one of the executor home, or one of a pool unless another is running. If it finds
// none, it reports whether it has looked everywhere, as it does if thorough is set.
func (n *Node) readyInput(home *Group, thorough bool) (found *Node, complete bool) {
	type visit struct {
		inputs []Input
		next   *atomic.Int64
		left   int
	}
	var room [4]visit
	var seen map[*Node]bool
	todo := room[:0]
	enter := func(n *Node) {
		if inputs := n.inputs(); len(inputs) > 0 {
			todo = append(todo, visit{inputs, &n.extra().nextInput, len(inputs)})
		}
	}
	enter(n)
	for looks := 0; len(todo) > 0; looks++ {
		if looks == maxLooks && !thorough {
			return nil, false
		}
		v := &todo[len(todo)-1]
		in := v.inputs[v.next.Load()%int64(len(v.inputs))].Node
		switch phase := in.phase(); {
		case phase == ready:
			if g := in.group(); g != nil && (!g.executor || g == home && in.owner() != nil && in.owner().Inline()) {
				return in, true
			}
		case phase == claimed && home == nil:
			return nil, true
		}
		v.next.Add(1)
		if v.left--; v.left == 0 {
			todo = todo[:len(todo)-1]
		}
		if in.phase() == pending && !seen[in] && len(in.inputs()) > 0 {
			if seen == nil {
				seen = make(map[*Node]bool)
			}
			seen[in] = true
			enter(in)
		}
	}
	return nil, true
}

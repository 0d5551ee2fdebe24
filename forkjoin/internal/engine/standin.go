package engine

import "errors"

// A stand-in is a goroutine that is started for one task, and ends with it. A waiter
// asks for one when the task that it needs has not started and it may not run that
// itself: it is a plain goroutine or works elsewhere, its context could end first, it
// waits through Any, or its stack is deep. The monitor starts them too: see rescue.go.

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

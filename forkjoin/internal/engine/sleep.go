package engine

import (
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/internal/list"
)

// join waits for n, which is claimed and is a fork or branch of the current
// node, running descendants of ancestor meanwhile. That edge has been in the
// wait graph, in effect, since the fork, so this wait cannot close a cycle.
func (w *Worker) join(n, ancestor *Node) {
	for !n.Settled() {
		if w.help(ancestor, true, n.Settled) || !n.subscribe(&w.sub) {
			continue
		}
		w.sleep(nil, n, true)
		n.unsubscribe(&w.sub)
	}
}

// help polls until over is true or it has run one descendant of ancestor, and
// reports false if it is time to sleep instead. Given a nil ancestor it runs
// nothing. It enters nested runs, which have deadlines of their own, only if
// nested is set.
func (w *Worker) help(ancestor *Node, nested bool, over func() bool) bool {
	var job *Node
	accept := func(n *Node) bool {
		return n.state.Load() != ready || n.descends(ancestor, nested)
	}
	round := 0
	look := func() bool {
		if over() {
			return true
		}
		if round++; ancestor != nil && round%helpEvery == 1 {
			for job = w.sched.Steal(accept); job != nil && !job.claim(); {
				job = w.sched.Steal(accept)
			}
		}
		return job != nil
	}
	if !look() && !w.spin.Until(look) {
		return false
	}
	if job != nil {
		job.countSteal()
		w.exec(job, w.current)
	}
	return true
}

// helpEvery is how many rounds of polling pass between a waiter's visits to
// the deques, each of which costs their owners a cache miss.
const helpEvery = 4

// maxGenerations bounds the cost of descends. A task further down is left to
// a spare: helping is for speed, and progress never depends on it.
const maxGenerations = 1024

// descends reports whether n is a descendant of ancestor. While n is ready and
// in a deque, none of its ancestors can finish; at any other time the answer
// may be wrong, but then the steal or the claim fails.
func (n *Node) descends(ancestor *Node, nested bool) bool {
	for range maxGenerations {
		if n.kind == rootKind && !nested {
			return false
		}
		if n = n.parent.Load(); n == nil || n == ancestor {
			return n != nil
		}
	}
	return false
}

func (n *Node) countSteal() {
	if s := n.strand(); s != nil {
		s.Stolen()
	}
}

// sleep blocks until w is woken, while it waits for leaf. wt is the wait if it
// is one that can fail. helps says that w could run leaf's descendants.
func (w *Worker) sleep(wt *wait, leaf *Node, helps bool) {
	var done <-chan struct{}
	if wt != nil {
		done = wt.done
	}
	if graph.sleep(w, wt) {
		defer graph.wake(w, wt)
	}
	w.trim()
	w.nap.begin(w.current, wt, leaf)
	defer w.nap.end()
	if p := w.pool; p != nil {
		if helps && !p.spares {
			p.helpers.add(w)
			defer p.helpers.remove(w)
		}
		opaque := leaf.kind == outsideKind
		w.block(opaque)
		defer w.unblock(opaque)
	} else {
		w.sched.Block()
		defer w.sched.Unblock()
	}
	select {
	case <-w.wakeup:
	case <-done:
	}
}

// block gives up the slot of a pool's worker. opaque says that the detector
// cannot tell whether the wait will end.
func (w *Worker) block(opaque bool) {
	if opaque {
		w.pool.opaque.Add(1)
	}
	w.sched.Block()
}

func (w *Worker) unblock(opaque bool) {
	w.sched.Unblock()
	if opaque {
		w.pool.opaque.Add(-1)
	}
}

// Blocking calls fn, with a spare standing in if a pool's task is calling.
func Blocking(fn func()) {
	if t := currentTask(); t != nil && t.w.pool != nil {
		t.w.trim()
		t.w.block(true)
		defer t.w.unblock(true)
	}
	fn()
}

// sleepers is a set of waiting workers that want to hear of some event.
type sleepers struct {
	count atomic.Int32 // written under mu
	mu    sync.Mutex
	list  list.List[*Worker]
}

func (s *sleepers) add(w *Worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list.PushBack(&w.sleeper)
	s.count.Add(1)
}

func (s *sleepers) remove(w *Worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.list.Remove(&w.sleeper) {
		s.count.Add(-1)
	}
}

// wakeOne wakes the worker that has slept longest, and reports whether there
// was one.
func (s *sleepers) wakeOne() bool {
	return s.count.Load() > 0 && s.wakeFront()
}

func (s *sleepers) wakeFront() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	w, ok := s.list.Pop()
	if ok {
		s.count.Add(-1)
		w.wake()
	}
	return ok
}

package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/list"
)

// join waits for n, which is claimed and is a fork or branch of the current
// node, running descendants of ancestor meanwhile. That edge has been in the
// wait graph, in effect, since the fork, so this wait cannot close a cycle.
func (w *Worker) join(n, ancestor *Node) {
	kin := family{ancestor, true}
	for !n.Settled() {
		if w.help(kin, n.Settled) || !n.subscribe(&w.sub) {
			continue
		}
		w.sleep(nil, n, kin)
		n.unsubscribe(&w.sub)
		w.runErrand()
	}
}

// runErrand follows every sleep. It runs the executor's task, if any, that the
// wait graph woke w for, because w waits for it through other tasks.
func (w *Worker) runErrand() {
	if n := w.thread.errand; n != nil {
		w.thread.errand = nil
		w.tryRun(n, time.Time{})
	}
}

func (n *Node) countSteal() {
	if s := n.strand(); s != nil {
		s.Stolen()
	}
}

// sleep blocks until w is woken, while it waits for leaf. wt is the wait if it
// is one that can fail. w could run the tasks of kin.
func (w *Worker) sleep(wt *wait, leaf *Node, kin family) {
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
		opaque := leaf.kind == outsideKind
		w.block(opaque)
		defer w.unblock(opaque)
		if kin.ancestor != nil {
			defer w.withdrawHelp(w.offerHelp(kin))
		}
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

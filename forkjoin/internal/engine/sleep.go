package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/internal/list"
)

// join waits for n, which is claimed and is a fork or branch of the current
// node, running descendants of root meanwhile. That edge has been in the wait
// graph, in effect, since the fork, so this wait cannot close a cycle.
func (w *Worker) join(n, root *Node) {
	helpable := subtree{root, true}
	for !n.Settled() {
		if w.help(helpable, false, n.Settled) || !n.subscribe(&w.sub) {
			continue
		}
		w.sleep(nil, n, helpable)
		n.unsubscribe(&w.sub)
		w.runDelegated()
	}
}

// runDelegated follows every sleep. It runs the executor's task, if any, that the
// wait graph woke w for, because w waits for it through other tasks.
func (w *Worker) runDelegated() {
	if n := w.thread.delegated; n != nil {
		w.thread.delegated = nil
		w.tryRun(n, time.Time{})
	}
}

// sleep blocks until w is woken, while it waits for leaf. wt is the wait if it
// is one that can fail.
func (w *Worker) sleep(wt *wait, leaf *Node, helpable subtree) {
	var done <-chan struct{}
	if wt != nil {
		done = wt.done
	}
	if graph.sleep(w, wt) {
		defer graph.wake(w, wt)
	}
	w.trim()
	w.asleep.begin(w.current, wt, leaf)
	defer w.asleep.end()
	w.thread.shown.sleeper.Store(w)
	defer w.thread.shown.sleeper.Store(nil)
	if helpable.root != nil && wt != nil && wt.edge != nil && w.doze(done) {
		return
	}
	w.block(leaf.is(opaque))
	defer w.unblock(leaf.is(opaque))
	if helpable.root != nil {
		defer w.withdrawHelp(w.offerHelp(helpable))
	}
	select {
	case <-w.wakeup:
	case <-done:
	}
}

// grace is how long a worker keeps its slot while it sleeps on a running task that
// is not its child. Where tasks wait for their siblings, a spare would most likely
// take the next sibling and wait too, and soon every step would cost a hand-off
// between threads. It was set by the wavefront and by a chain of Asyncs.
const grace = time.Millisecond

// doze sleeps for up to grace, and reports whether w was woken or done closed.
func (w *Worker) doze(done <-chan struct{}) bool {
	if bubble.Inside() {
		return false // the clock would stand still until the spare had done its work
	}
	timer := time.NewTimer(grace)
	defer timer.Stop()
	select {
	case <-w.wakeup:
	case <-done:
	case <-timer.C:
		return false
	}
	return true
}

// block gives up the worker's slot. opaque says that the wait graph cannot tell
// whether the wait will end.
func (w *Worker) block(opaque bool) {
	if opaque {
		w.group.opaque.Add(1)
	}
	w.sched.Block()
}

func (w *Worker) unblock(opaque bool) {
	w.sched.Unblock()
	if opaque {
		w.group.opaque.Add(-1)
	}
}

// Blocking calls fn, with a spare standing in if a pool's task is calling.
func Blocking(fn func()) {
	if t := Current(); t != nil && !t.w.group.executor {
		t.w.trim()
		t.w.block(true)
		defer t.w.unblock(true)
		shown := &t.w.thread.shown
		shown.blocking.Add(1)
		defer shown.blocking.Add(-1)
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
	if s.count.Load() == 0 {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w, ok := s.list.Pop()
	if ok {
		s.count.Add(-1)
		w.wake()
	}
	return ok
}

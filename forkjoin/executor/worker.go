package executor

import (
	"context"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/scheduler"
)

// host is an executor as an engine.Manager.
type host Executor

func (h *host) Pending() bool { return h.pending.Load() }
func (h *host) Shorthanded()  {}

func (h *host) NewRunner(sched *scheduler.Worker[engine.Node]) scheduler.Runner[engine.Node] {
	w := &worker{e: (*Executor)(h), sched: sched, labels: h.group.Values(context.Background()).Context}
	w.Init(&h.group, sched)
	w.node.Own((*bare)(w), 0, "")
	w.node.Seize(nil)
	if h.cfg.OnDone != nil {
		w.herald = &herald{inert: inert{w.e}}
		w.herald.node.Own(w.herald, engine.PC(h.cfg.OnDone), "")
		w.herald.node.Seize(nil)
	}
	return w
}

func (h *host) Size() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.workers
}

func (h *host) Grow() bool {
	e := (*Executor)(h)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.workers >= e.max || !e.spawn() {
		return false
	}
	// Not here: admitting a blocked task settles a node, which needs the lock
	// that the caller holds.
	go func() {
		e.lock()
		defer e.unlock()
		e.rebalance()
	}()
	return true
}

// A worker is a scheduler.Runner for an executor. Its fields are its own.
type worker struct {
	engine.Worker
	e      *Executor
	sched  *scheduler.Worker[engine.Node]
	labels context.Context

	busy bool         // counted in e.busy
	next *engine.Node // what Poll has just claimed

	// A task with no node of its own runs on this one. It is counted as
	// finished when the worker next takes the lock, which halves the locking.
	node  engine.Node
	bare  entry
	ran   bool
	err   error
	more  bool // nextPlain is worth trying after it
	began time.Duration

	herald    *herald // nil if there is no OnDone
	heralding bool    // counted in e.heralds
}

// free counts the worker as having no task. e.mu is held.
func (w *worker) free() {
	if w.ran {
		if t := w.bare.task; t != nil {
			w.e.complete(t, w.err)
		} else {
			w.e.counts.ran(w.err)
		}
		w.bare, w.ran, w.err = entry{}, false, nil
	}
	if w.busy {
		w.busy = false
		w.e.busy--
	}
	if w.heralding {
		w.heralding = false
		w.e.heralds--
	}
}

// finish frees the worker from a task that ran on its own node, which it may have
// yet to announce. e.mu is held.
func (w *worker) finish() {
	e := w.e
	if w.herald == nil {
		w.free()
		return
	}
	// The next task should neither be refused because of OnDone, nor wait for
	// it if a new worker could start.
	if e.capacity > 0 || e.workers >= e.max {
		w.free()
	}
	w.heralding = true
	e.heralds++
}

// Poll claims the next task, or retires the worker if there are too many.
func (w *worker) Poll() *engine.Node {
	e := w.e
	e.lock()
	w.free()
	if e.workers > e.max {
		w.retire(w.sched.Len() == 0) // else Run passes the deque on first
		return nil
	}
	for w.next == nil && e.handed.live+e.queue.live > 0 {
		from := &e.handed
		if from.live == 0 {
			from = &e.queue
		}
		w.begin(from.pop(false))
	}
	if e.blocked.Front() != nil || e.queue.live > 0 && (e.idle() > 0 || e.wantsWorker()) {
		e.rebalance()
	}
	e.unlock()
	return w.next
}

// begin makes en the worker's next task, unless its context has ended. e.mu is held.
func (w *worker) begin(en entry) {
	e, t := w.e, en.task
	if t != nil {
		if t.scope.ended() {
			e.settle(e.drop(t, t.scope.err()))
			return
		}
		e.move(t, running)
	}
	if w.began = e.observe(en.since); t != nil {
		t.began = w.began
	}
	w.busy = true
	e.busy++
	e.passOver()
	switch {
	case t == nil:
		w.bare, w.next = en, &w.node
		w.node.Reuse(engine.PC(en.fn), nil)
		w.more = e.queue.live > 0 && (e.cfg.Queue.kind == unboundedKind || e.cfg.Queue.kind == boundedKind) && w.herald == nil
	case t.node == nil || t.series != nil:
		w.bare, w.next = en, &w.node
		w.node.Reuse(t.pc, t.node)
		if t.series != nil {
			t.series.begin(e.now())
		}
	default:
		t.worker, w.next = w, t.node
		t.node.Seize(nil)
	}
}

// Run runs what Poll has claimed, or a task from a deque.
func (w *worker) Run(n *engine.Node) {
	if w.StandIn(n) {
		return
	}
	if w.next == nil {
		w.claim(n.Job().(*task))
	}
	if n := w.next; n != nil {
		w.next = nil
		if w.herald != nil {
			defer w.announce() // even after Goexit
		}
		w.Serve(n)
	}
}

// claim begins a task from a deque, if it is still there to be run.
func (w *worker) claim(t *task) {
	e := w.e
	e.lock()
	defer e.unlock()
	w.free()
	switch {
	case t.place != local:
	case e.workers > e.max:
		e.share(t)
	default:
		w.begin(t.entry())
	}
	e.rebalance()
}

// fairEvery is how many tasks may begin before the oldest in any deque gets a
// turn. Fewer would widen a recursion, and so lengthen the deques.
const fairEvery = 128

// passOver is called as a task begins. An owner takes its newest task, and only
// an idle worker steals, so under steady load the oldest would wait for ever.
// Now and then it moves to the shared queue, at which every worker looks in
// turn. e.mu is held.
func (e *Executor) passOver() {
	oldest := e.inDeques.Front()
	if oldest == nil {
		e.passed = 0
	} else if e.passed++; e.passed == fairEvery {
		e.passed = 0
		e.share(oldest.Value)
	}
}

// share moves t from a deque to the shared queue. e.mu is held.
func (e *Executor) share(t *task) {
	e.move(t, queued)
	t.scope.add(t)
	e.enqueue(t.entry())
}

func (w *worker) Idle() time.Duration {
	w.Rest()
	w.node.Reuse(0, nil) // lets go of the last task's panic and series
	if w.e.surplus.Load() {
		return w.e.cfg.KeepAlive
	}
	return -1
}

func (w *worker) Expire() {
	e := w.e
	e.lock()
	w.retire(e.workers > e.kept() && e.idle() > e.local)
}

// retire releases e.mu, having first retired the worker if ok is set.
func (w *worker) retire(ok bool) {
	e := w.e
	if ok {
		e.workers--
		w.sched.Retire()
	}
	e.rebalance()
	e.unlock()
	if ok {
		e.group.Recheck()
	}
}

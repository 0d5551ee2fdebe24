package executor

import (
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/scheduler"
)

// manager is an executor as an engine.Manager.
type manager Executor

func (m *manager) Pending() bool        { return m.pending.Load() }
func (m *manager) Oldest() *engine.Node { return nil }

func (m *manager) Tick() time.Duration {
	return min((*Executor)(m).tick(), m.group.Tick(), m.entry.Tick())
}

// tick does what has come due, and returns how soon more will have.
func (e *Executor) tick() time.Duration {
	e.lock()
	defer e.unlock()
	return min(e.sweep(), e.queueDue())
}

func (m *manager) NewRunner(sched *scheduler.Worker[engine.Node]) scheduler.Runner[engine.Node] {
	w := &worker{e: (*Executor)(m), sched: sched}
	w.Init(&m.group, sched)
	w.node.Own(&routine{Unqueued: engine.Unqueued{Of: &m.group}, w: w}, 0, "")
	w.node.Seize(nil)
	return w
}

func (m *manager) Size() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.workers
}

func (m *manager) Grow() bool {
	e := (*Executor)(m)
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
	e     *Executor
	sched *scheduler.Worker[engine.Node]

	busy, warm, reporting bool // counted in the executor's fields of those names

	next *engine.Node // what has just been claimed
	more bool         // other tasks were queued then

	// A task with no node of its own runs on this one: see routine.
	node    engine.Node
	current entry
	due     bool // it has yet to end
	began   time.Duration
	err     error

	notice notice // zero unless a call of OnDone is due
}

// free counts the worker as having no task. e.mu is held.
func (w *worker) free() {
	e := w.e
	if en := &w.current; en.ctx != nil {
		if en.task != nil {
			e.complete(en.task, w.err)
		} else {
			e.counts.ran(w.err)
			en.ctx.Release()
		}
		*en, w.err = entry{}, nil
	}
	if w.busy {
		w.busy = false
		e.busy--
	}
	if w.reporting {
		w.reporting = false
		e.reporting--
	}
}

// finish frees the worker from a task that ran on its own node, which it may have
// yet to announce. e.mu is held.
func (w *worker) finish() {
	e := w.e
	if e.cfg.OnDone == nil {
		w.free()
		return
	}
	// The next task should neither be refused because of OnDone, nor wait for
	// it if a new worker could start.
	if e.capacity > 0 || e.workers >= e.max {
		w.free()
	}
	w.reporting = true
	e.reporting++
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
	w.take()
	e.unlock()
	return w.next
}

// take claims the next task, if there is one. e.mu is held.
func (w *worker) take() {
	e := w.e
	w.takeWaiting()
	if e.blocked.Front() != nil || e.queue.live > 0 && (e.idle() > 0 || e.wantsWorker()) {
		e.rebalance()
		w.takeWaiting() // a blocked submitter's task may have been handed to w
	}
}

func (w *worker) takeWaiting() {
	for e := w.e; w.next == nil && e.handed.live+e.queue.live > 0; {
		from := &e.handed
		if from.live == 0 {
			from = &e.queue
		}
		w.begin(from.pop(false))
	}
}

// begin makes en the worker's next task, unless it is stale. e.mu is held.
func (w *worker) begin(en entry) {
	e, t := w.e, en.task
	if err := t.stale(); err != nil {
		e.dropEntry(en, err)
		return
	}
	w.began = e.observe(en.since)
	w.busy, w.more = true, e.queue.live+e.counts.blocked > 0
	e.busy++
	if !w.warm {
		w.warm = true
		e.warm++
	}
	if t != nil {
		e.move(t, running)
		if t.began = w.began; t.series != nil {
			t.series.begin(e.now())
		}
	}
	e.passOver()
	if t == nil || t.node == nil || t.series != nil {
		w.current, w.due, w.next = en, true, &w.node
		return
	}
	t.worker, w.next = w, t.node
	t.node.Seize(nil)
}

// Run runs what Poll has claimed, or a task from a deque.
func (w *worker) Run(n *engine.Node) {
	if w.next == nil {
		w.claim(n.Job().(*task))
	}
	defer func() {
		if w.notice.ctx != nil { // after Goexit
			w.more = false
			w.Serve(&w.node)
		}
	}()
	for w.next != nil {
		n, w.next = w.next, nil
		if w.Serve(n); w.notice.ctx != nil {
			w.next = &w.node
		}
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
	e.track(t)
	e.enqueue(t.entry())
}

func (w *worker) Idle() time.Duration {
	w.Rest()
	w.node.Reuse(0, nil) // lets go of the last task's panic and series
	if w.e.surplus.Load() {
		return w.e.cfg.KeepAlive
	}
	return scheduler.Never
}

// Park lets an executor that has run out of tasks forget the last context.
func (w *worker) Park() {
	if w.warm {
		w.e.lock()
		w.cool()
		w.e.unlock()
	}
}

// cool takes the worker out of e.warm. e.mu is held.
func (w *worker) cool() {
	if w.warm {
		w.warm = false
		w.e.warm--
	}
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
		w.cool()
		w.sched.Retire()
	}
	e.rebalance()
	e.unlock()
	if ok {
		e.group.Recheck()
	}
}

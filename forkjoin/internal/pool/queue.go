package pool

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/scheduler"
	"golang.org/x/sys/cpu"
)

// A queue holds a pool's runs until a worker or a waiter takes them. Their nodes
// are claimed only under its lock.
type queue struct {
	pool *Pool
	_    cpu.CacheLinePad

	length   atomic.Int64 // written under mu
	reserved atomic.Int64 // workers that have ended a run and are about to pop

	mu       sync.Mutex
	awaited  list.List[*Root] // by callers of Run
	detached list.List[*Root]
	serial   uint64 // of the newest
	pops     uint64
	relief
}

func (q *queue) listFor(r *Root) *list.List[*Root] {
	if r.awaited {
		return &q.awaited
	}
	return &q.detached
}

// add queues r. q.mu is held, and signal must follow.
func (q *queue) add(r *Root) {
	q.serial++
	r.serial, r.since, r.queued.Value = q.serial, q.pool.entry.Queued(), r
	q.listFor(r).PushBack(&r.queued)
	q.length.Add(1)
	q.arm()
}

// oldest returns the run that came first, or nil. q.mu is held.
func (q *queue) oldest() (r *Root) {
	for _, l := range [...]*list.Link[*Root]{q.awaited.Front(), q.detached.Front()} {
		if l != nil && (r == nil || l.Value.serial < r.serial) {
			r = l.Value
		}
	}
	return r
}

// remove takes r out, if it is there. q.mu is held.
func (q *queue) remove(r *Root) {
	if q.detached.Front() == &r.queued {
		q.overtaken = time.Time{}
	}
	if q.listFor(r).Remove(&r.queued) && q.length.Add(-1) == 0 {
		q.drained()
	}
}

// pending reports whether there are more runs than workers about to take one. So
// a chain of stages stays on one worker, and wakes no other.
//
// A push adds to length, then reads reserved. A runner gives up its reservation,
// then reads length, so one side signals.
func (q *queue) pending() bool { return q.length.Load() > q.reserved.Load() }

func (q *queue) signal() {
	if q.pending() {
		q.pool.group.Scheduler().Signal()
	}
}

// pop claims the oldest run for w, and returns its node or nil.
func (q *queue) pop(w *runner) *engine.Node {
	if q.length.Load() == 0 {
		return nil
	}
	q.mu.Lock()
	next, other := q.awaited.Front(), q.detached.Front()
	if next == nil && other == nil || !q.allows(w) {
		q.mu.Unlock()
		return nil
	}
	if next == nil || other != nil && other.Value.serial < next.Value.serial && !(w.added && q.callerFirst()) {
		next = other
	}
	r := next.Value
	q.pops++
	r.runner, w.lastPop = w, q.pops
	r.node.Claim()
	q.remove(r)
	q.mu.Unlock()
	r.unwatch()
	return r.node
}

// A runner is a pool's worker as a scheduler.Runner. Its fields are its own.
type runner struct {
	engine.Worker
	queue *queue
	sched *scheduler.Worker[engine.Node]

	polled   bool   // the next job is a run that Poll has claimed
	reserved bool   // counted in queue.reserved
	added    bool   // counted in the queue's relief
	lastPop  uint64 // queue.pops, as it left it
}

func (w *runner) Poll() *engine.Node {
	n := w.queue.pop(w)
	w.polled = n != nil
	return n
}

func (w *runner) Run(n *engine.Node) {
	if !w.polled {
		w.ServeStolen(n)
		return
	}
	w.polled = false
	defer func() {
		if w.unreserve(); w.added {
			w.added = false
			w.queue.relieved()
		}
	}()
	for n != nil {
		w.Serve(n)
		n = w.queue.pop(w)
		w.unreserve()
	}
}

func (w *runner) reserve() {
	w.reserved = true
	w.queue.reserved.Add(1)
}

func (w *runner) unreserve() {
	if w.reserved {
		w.reserved = false
		w.queue.reserved.Add(-1)
		w.queue.signal()
	}
}

func (w *runner) Idle() time.Duration {
	w.Rest()
	return -1
}

func (w *runner) Expire() {}

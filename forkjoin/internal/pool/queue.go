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

// A queue holds a pool's runs until a worker, a waiter or a stand-in takes them. Their
// nodes are claimed only under its lock.
type queue struct {
	pool *Pool
	_    cpu.CacheLinePad

	length   atomic.Int64 // written under mu
	reserved atomic.Int64 // workers that have ended a run and are about to pop

	mu    sync.Mutex
	roots list.List[*Root]
}

// add queues r. q.mu is held, and signal must follow.
func (q *queue) add(r *Root) {
	r.ticket.since, r.ticket.queued.Value = q.pool.entry.Queued(), r
	q.roots.PushBack(&r.ticket.queued)
	q.length.Add(1)
}

// oldest returns the run that came first, or nil. q.mu is held.
func (q *queue) oldest() *Root {
	if l := q.roots.Front(); l != nil {
		return l.Value
	}
	return nil
}

// remove takes r out, if it is there. q.mu is held.
func (q *queue) remove(r *Root) {
	if q.roots.Remove(&r.ticket.queued) {
		q.length.Add(-1)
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
	r := q.oldest()
	if r == nil {
		q.mu.Unlock()
		return nil
	}
	r.ticket.runner = w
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

	polled   bool // the next job is a run that Poll has claimed
	reserved bool // counted in queue.reserved
}

func (w *runner) Poll() *engine.Node {
	n := w.queue.pop(w)
	w.polled = n != nil
	return n
}

// maxInARow is how many runs a worker takes before it lets the scheduler choose, which
// now and then is another worker's fork.
const maxInARow = 16

func (w *runner) Run(n *engine.Node) {
	if !w.polled {
		w.ServeStolen(n)
		return
	}
	w.polled = false
	defer w.unreserve()
	for i := 1; n != nil; i++ {
		w.Serve(n)
		if sched := w.queue.pool.group.Scheduler(); sched.Free() < 0 || i%maxInARow == 0 && w.queue.pending() {
			return
		}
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
	return scheduler.Never
}

func (w *runner) Park()   {}
func (w *runner) Expire() {}

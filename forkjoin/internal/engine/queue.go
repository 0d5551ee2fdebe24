package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/list"
	"golang.org/x/sys/cpu"
)

// A worker takes outside work between jobs, never on top of one. So while all
// are deep in runs that keep forking, a new run would wait for one of those to
// end. Instead, when the queue has not moved for a while, the next worker to
// fork adds one more worker. The wait doubles each time until the queue is
// empty, so that a long backlog does not swamp the processors.
const (
	minPatience = 10 * time.Millisecond
	maxPatience = time.Second
)

// A queue holds a pool's roots until a worker or a waiter takes them.
type queue struct {
	pool    *Pool
	overdue atomic.Bool // read at forks; set by the timer
	_       cpu.CacheLinePad

	length   atomic.Int64 // written under mu
	mu       sync.Mutex
	roots    list.List[*Node]
	timer    *time.Timer
	timing   bool // the timer is running
	moved    bool // a worker has taken a root since it started
	patience time.Duration
}

func (q *queue) init(p *Pool) {
	q.pool, q.patience = p, minPatience
	q.timer = time.AfterFunc(time.Hour, q.tick)
	q.timer.Stop()
}

// push adds the root n, unless it has been claimed already.
func (q *queue) push(n *Node) {
	q.mu.Lock()
	// Whoever claims n removes it afterwards, under the lock.
	if n.state.Load() == ready {
		q.roots.PushBack(&n.task.run.queued)
		q.length.Add(1)
		q.arm()
	}
	q.mu.Unlock()
	q.pool.group.sched.Signal()
}

// pop removes the oldest root, which may have been claimed.
func (q *queue) pop() *Node {
	if q.length.Load() == 0 {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	n, ok := q.roots.Pop()
	if ok {
		q.moved = true
		q.shrink()
	}
	return n
}

// remove takes out the claimed root n, if it is there.
func (q *queue) remove(n *Node) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.roots.Remove(&n.task.run.queued) {
		q.shrink()
	}
}

// shrink counts a root out. q.mu is held.
func (q *queue) shrink() {
	if q.length.Add(-1) == 0 {
		q.patience = minPatience
	}
	if q.overdue.Load() {
		q.overdue.Store(false)
		q.arm()
	}
}

// arm starts the timer if it has something to wait for. q.mu is held.
func (q *queue) arm() {
	if !q.timing && !q.overdue.Load() && q.length.Load() > 0 && q.pool.spares {
		q.timing, q.moved = true, false
		q.timer.Reset(q.patience)
	}
}

func (q *queue) tick() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.timing = false
	if !q.moved && q.length.Load() > 0 {
		q.overdue.Store(true)
		q.pool.group.sched.Nudge() // brings splits to checkOverdue
	}
	q.arm()
}

// checkOverdue is called by a worker that forks.
func (q *queue) checkOverdue() {
	if q.overdue.Load() {
		q.relieve()
	}
}

func (q *queue) relieve() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.overdue.Swap(false) {
		q.pool.group.sched.Overstaff()
		q.patience = min(2*q.patience, maxPatience)
		q.arm()
	}
}

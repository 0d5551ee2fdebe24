package executor

import (
	"math"
	"math/bits"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/inspect"
)

// Stats describes an executor at one moment. When no task is delayed, queued
// or running, Accepted = Completed + Failed + Cancelled + Discarded.
type Stats struct {
	Core, Max   int64
	Workers     int64
	PeakWorkers int64
	Active      int64 // workers that have a task, or are about to take one
	Queued      int64 // tasks that wait for a worker
	Delayed     int64 // tasks that wait for their time

	// Counted since New. Each run of a periodic task counts as a task.
	Accepted  int64 // including those that a policy ran or discarded
	Completed int64 // ran, and returned no error
	Failed    int64 // ran, and returned an error or panicked
	Cancelled int64 // never ran: cancelled, expired, or dropped at shutdown
	Discarded int64 // never ran: dropped by a policy
	Rejected  int64 // not accepted: refused by the policy, or after shutdown

	// QueueWait is how long tasks waited for a worker, with any time for which
	// Block held them. A wait counts when it ends, whether the task starts, is
	// dropped, or is given up by Block. Unless OnDone is set, it samples the
	// first 128 tasks, and one in 31 after that.
	QueueWait Histogram

	Blocked int64 // submitters held by Block

	// OldestQueued is how long the oldest queued task has waited. Unless OnDone
	// is set, it is good to a millisecond, and the few tasks that join a queue
	// just after a rush may be taken to have come with the rush.
	OldestQueued time.Duration
}

// Stats returns the executor's current statistics.
func (e *Executor) Stats() Stats {
	e.lock()
	defer e.unlock()
	return e.stats()
}

func (e *Executor) stats() Stats {
	c := &e.counts
	active := min(e.busy+e.handed.live, e.workers)
	return Stats{
		Core: int64(e.core), Max: int64(e.max), Workers: int64(e.workers), PeakWorkers: int64(c.peak),
		Active: int64(active), Queued: int64(e.waiting() + e.busy - active), Delayed: int64(e.delayed.live),
		Accepted: c.accepted, Completed: c.completed, Failed: c.failed,
		Cancelled: c.cancelled, Discarded: c.discarded, Rejected: c.rejected,
		QueueWait: e.waits, Blocked: int64(c.blocked), OldestQueued: e.oldestQueued(),
	}
}

// describe fills in the executor's part of a snapshot.
func (e *Executor) describe(state *inspect.GroupState) {
	// Not unlock, which may settle nodes that belong to a synctest bubble.
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.stats()
	state.Load = &inspect.Load{
		Core: s.Core, Max: s.Max, Active: s.Active, Queued: s.Queued, Delayed: s.Delayed,
		Completed: s.Completed, Failed: s.Failed, Cancelled: s.Cancelled, Discarded: s.Discarded, Rejected: s.Rejected,
		WaitP50: s.QueueWait.Quantile(0.5), WaitP90: s.QueueWait.Quantile(0.9), WaitP99: s.QueueWait.Quantile(0.99),
		Blocked: s.Blocked,
	}
	if en := e.oldest(); en.since != 0 {
		state.Oldest = en.backlog(s.OldestQueued)
	}
	if l := e.blocked.Front(); l != nil {
		state.Load.FirstBlocked = l.Value.entry.backlog(e.now() - l.Value.entry.since.time())
	}
}

// backlog describes en, which has waited for the given time.
func (en entry) backlog(age time.Duration) *inspect.Backlog {
	pc, name := en.site()
	return &inspect.Backlog{Name: name, PC: pc, Age: age}
}

// site returns the user's function that en is for, and its name if it has one.
func (en entry) site() (pc uintptr, name string) {
	if t := en.task; t != nil {
		return t.pc, t.name
	}
	return engine.PC(en.fn), ""
}

type counts struct {
	accepted, completed, failed, cancelled, discarded, rejected int64
	peak, blocked                                               int
}

func (c *counts) ran(err error) {
	if err == nil {
		c.completed++
	} else {
		c.failed++
	}
}

// A Histogram counts durations. Element i counts those under 2^i nanoseconds
// that no earlier element does, and the last also counts any longer.
type Histogram [48]int64

func (h *Histogram) add(d time.Duration) {
	h[min(bits.Len64(uint64(max(d, 0))), len(h)-1)]++
}

// Quantile returns a duration that the fraction q of the samples did not
// exceed, and that is less than twice the least such. It is 0 if there are none.
func (h Histogram) Quantile(q float64) time.Duration {
	var total int64
	for _, n := range h {
		total += n
	}
	rank := min(max(int64(math.Ceil(min(max(q, 0), 1)*float64(total))), 1), total)
	for i, n := range h {
		if rank -= n; rank <= 0 {
			return 1<<i - 1
		}
	}
	return 0
}

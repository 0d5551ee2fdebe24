package pool

import (
	"time"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/internal/osthread"
)

// A worker takes a run between jobs, never on top of one. So while all are deep
// in long runs, or blocked on a lock, the queue stands still. A timer, which runs
// only while there is a queue, notices that and adds a thread: a spare or, for a
// run that has a waiting caller, one in the caller's place. The thread takes runs
// from the queue until another does, and takes nothing else.
//
// The delay doubles for each such thread, so that a backlog of long runs does not
// swamp the processors. On a pool as wide as GOMAXPROCS, that does not hold up a
// waiting caller, who would have run at once had the pool let it use its own thread.

// reliefDelay trades the latency of a run that is shut out against the threads
// added beside runs that are merely slow. Go preempts a goroutine after 10 ms.
const reliefDelay = 4 * time.Millisecond

// maxRefusals limits the doubling of the delay while no thread can be had.
const maxRefusals = 8

// relief is the part of a queue that adds threads. The queue's lock guards it.
type relief struct {
	timer    *time.Timer
	delay    time.Duration // of the timer; 0 if it is not running
	seenPops uint64        // when it started
	seenLast uint64        // the serial of the newest run then

	added    int // threads in use, or on their way
	summoned int // those on their way
	refusals int // in a row
	warned   bool

	refusedFor time.Duration // the delays that ended in those refusals

	overtaken time.Time // when a caller first went ahead of the oldest detached run
}

// callerFirst reports whether an added thread is to take a waiting caller's run
// ahead of an older, detached one. That stops once the older has waited as long as
// it would have for a thread of its own. q.mu is held.
func (q *queue) callerFirst() bool {
	if !q.pool.wide.Load() {
		return false
	}
	if q.overtaken.IsZero() {
		q.overtaken = time.Now()
	}
	return time.Since(q.overtaken) < delayAfter(q.added)
}

func delayAfter(doublings int) time.Duration { return reliefDelay << min(doublings, 30) }

// callerWaits reports whether a run is queued that has not had to wait its turn,
// and that is no newer than serial. q.mu is held.
func (q *queue) callerWaits(serial uint64) bool {
	l := q.awaited.Front()
	return l != nil && l.Value.serial <= serial && q.pool.wide.Load()
}

// arm starts the timer, or brings it forward, if there is a queue. q.mu is held.
func (q *queue) arm() {
	if q.delay == reliefDelay || q.length.Load() == 0 || !q.pool.spares {
		return
	}
	doublings := q.refusals
	if !q.callerWaits(q.serial) {
		doublings += q.added
	}
	delay := delayAfter(doublings)
	if q.delay != 0 && q.delay <= delay || q.pool.permanent && q.pool.entry.Foreign() {
		return
	}
	q.delay, q.seenPops, q.seenLast = delay, q.pops, q.serial
	if q.timer == nil {
		q.timer = time.AfterFunc(delay, q.tick)
	} else {
		q.timer.Reset(delay)
	}
}

func (q *queue) tick() {
	p := q.pool
	p.measure()
	q.mu.Lock()
	// If every run that was there when the timer started has gone, so has the stall.
	oldest := q.oldest()
	due := q.delay != 0 && oldest != nil && oldest.serial <= q.seenLast && q.pops == q.seenPops || q.callerWaits(q.seenLast)
	var caller *Root
	if due {
		q.added++
		q.summoned++
		if l := q.awaited.Front(); l != nil && !l.Value.proxied {
			caller = l.Value
		}
	}
	q.mu.Unlock()

	// The scheduler may call the pool, so it is asked with no lock held.
	refused := due && !p.group.Scheduler().Overstaff()
	warn := false
	q.mu.Lock()
	if refused {
		if q.summoned > 0 {
			q.summoned--
			q.added--
		}
		refused = !q.proxy(caller)
	}
	q.refusedFor += q.delay
	if q.refusals = min(q.refusals+1, maxRefusals); !refused {
		q.refusals, q.refusedFor = 0, 0
	} else if !q.warned && !p.threads.Unlocked && osthread.Spent() {
		q.warned, warn = true, true
	}
	q.delay = 0
	if q.refusedFor < bubble.MaxQuiet || !bubble.Inside() {
		q.arm()
	}
	q.mu.Unlock()
	if warn {
		p.entry.Warn("magpie: runs are queued behind busy workers, and the thread budget allows no more; "+
			"raise it with scheduler.SetThreadBudget", "queued", p.Queued(), "budget", osthread.Budget())
	}
}

// proxy adds a thread in place of the waiting caller of r, which may be nil, and
// reports whether it could. A pinned thread or one with hooks could be no caller's.
// q.mu is held.
func (q *queue) proxy(r *Root) bool {
	t := &q.pool.threads
	if r == nil || !r.queued.Linked() || t.Pin || t.OnStart != nil || t.OnStop != nil || q.pool.group.Scheduler().Assign(r.node) != nil {
		return false
	}
	r.proxied = true
	q.added++
	return true
}

// allows reports whether w may take the next run. q.mu is held.
func (q *queue) allows(w *runner) bool {
	if !w.reserved { // it has come from the scheduler, with a right to its slot
		if w.added = q.summoned > 0; w.added {
			q.summoned--
		}
		return true
	}
	if w.sched.Surplus() {
		return w.added && w.lastPop == q.pops
	}
	if w.added {
		w.added = false
		q.added--
	}
	return true
}

// relieved follows the last run of a thread that was added.
func (q *queue) relieved() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.added--
	q.arm()
}

// drained is called when the last run leaves the queue. q.mu is held.
func (q *queue) drained() {
	q.added -= q.summoned
	q.summoned, q.refusals, q.refusedFor, q.warned = 0, 0, 0, false
	if q.delay > reliefDelay { // the shortest is left to run out, which is cheaper
		q.delay = 0
		q.timer.Stop()
	}
}

func (q *queue) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.timer != nil {
		q.timer.Stop()
	}
}

package scheduler

import (
	"iter"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/deque"
	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/internal/spin"
	"golang.org/x/sys/cpu"
)

// A kind says why a worker exists, and so when it stops.
type kind uint8

const (
	permanent kind = iota // made by New or Resize
	spawned               // started by Spawn; retires when its Runner says
	spare                 // fills a free slot; retires when idle

	// The rest have no loop.
	temporary    // made for a borrower
	standIn      // made by Hire
	spareStandIn // the same, and counted against MaxSpares
	kinds
)

// A Worker is an index and a deque, and normally the goroutine that serves them. Only
// the goroutine running its jobs may call its methods, unless they say otherwise.
type Worker[J any] struct {
	// Fixed when it is made.
	s      *Scheduler[J]
	index  int
	kind   kind
	locked bool // its own goroutines are
	group  *group[J]
	runner Runner[J]
	wakeup chan bool // holds one token: true from unpark, or false from evict
	seat   *seat[J]  // of a temporary worker

	// Shared with thieves.
	full   atomic.Bool // set by the owner; cleared by whoever takes from deque
	seen   atomic.Bool // set by a thief that left the oldest job to ripen; cleared by the owner
	robbed atomic.Bool // set by a thief that took a job; cleared by the owner
	deque  deque.Deque[J]
	oldest atomic.Pointer[offer[J]] // see offers
	_      cpu.CacheLinePad

	// Written by the owner, read by Stats.
	steals, failedSteals atomic.Int64
	blocked              atomic.Int32 // the depth of Block calls

	mode    atomic.Uint32 // see quiet.go
	parked  atomic.Bool   // see take
	expired atomic.Bool   // see evict

	// The owner's alone.
	offers    offers[J]
	target    int // the jobs to keep ready, as Shortfall last saw it
	takenBack int // jobs popped since a thief last took one
	retired   bool
	ripe      bool
	fromBatch bool  // the last stolen job was from a short deque
	trifles   uint8 // see maxTrifles
	ticks     uint32
	sightings uint32    // jobs left to ripen
	backoff   uint8     // see stealEvery
	stole     time.Time // when the job in hand was stolen, if it is being timed
	spin      spin.Budget
	started   atomic.Pointer[chan error] // where New waits, until report

	// Guarded by s.mu.
	idle     list.Link[*Worker[J]]
	until    time.Duration // when it is to retire, if it stays parked
	dormant  bool          // it has no goroutine
	budgeted bool          // it is counted in s.threads
	_        cpu.CacheLinePad
}

// Index returns a small number that no other live worker of the scheduler has. Any
// goroutine may call it.
func (w *Worker[J]) Index() int { return w.index }

// Runner returns what the Source made for w.
func (w *Worker[J]) Runner() Runner[J] { return w.runner }

// Locked reports whether w's own goroutines are locked to their threads.
func (w *Worker[J]) Locked() bool { return w.locked }

// Push adds a job to the worker's deque, where others can steal it.
func (w *Worker[J]) Push(job *J) {
	w.refresh()
	w.deque.Push(job)
	w.published()
}

// refresh comes before a job is published. If it is the only one, thieves have yet
// to see it.
func (w *Worker[J]) refresh() {
	switch seen := w.seen.Load(); {
	case w.ripe:
		if w.ripe = false; !seen {
			w.seen.Store(true)
		}
	case seen && w.stock() == 0:
		w.seen.Store(false)
	}
}

// Ripen says that the next job is known to be worth stealing. A thief then takes it at first
// sight, where it would wait a microsecond to see if the owner takes it back.
func (w *Worker[J]) Ripen() { w.ripe = true }

// published follows a job that thieves are to know of.
func (w *Worker[J]) published() {
	if w.mode.Load() != slotted {
		w.Announce()
	}
	w.advertise()
	w.s.signal()
}

// advertise tells thieves that w may have jobs.
func (w *Worker[J]) advertise() {
	if w.group.mask.Load()&w.bit() == 0 {
		w.s.table.mark(w)
	}
}

// withdraw tells thieves to pass a worker with no jobs by.
func (w *Worker[J]) withdraw() {
	w.offers.shrink()
	if w.group.mask.Load()&w.bit() != 0 && w.stock() == 0 {
		w.s.table.unmark(w)
	}
}

// stock returns the number of jobs that thieves could take.
func (w *Worker[J]) stock() int { return w.deque.Len() + w.offers.count() }

// Pop takes back the newest job in the worker's deque, or returns nil.
func (w *Worker[J]) Pop() *J {
	job := w.deque.Pop()
	w.takenBack++
	w.recount()
	return job
}

// Peek returns the job that Pop would, unless a thief takes it first.
func (w *Worker[J]) Peek() *J { return w.deque.Peek() }

// Len returns the number of jobs in the worker's deque.
func (w *Worker[J]) Len() int { return w.deque.Len() }

// Newest yields the jobs in the worker's deque, newest first, and leaves them there.
// Any goroutine may call it. See [deque.Deque.Backward].
func (w *Worker[J]) Newest() iter.Seq[*J] { return w.deque.Backward() }

// Wanted reports true unless Shortfall has returned 0, no thief has come since, and
// the worker still has as many jobs ready. It costs one load, so a Runner that holds
// jobs back can ask at every fork.
func (w *Worker[J]) Wanted() bool { return !w.full.Load() }

// lowWater is how many jobs a worker keeps ready for thieves, if there are as
// many slots. More hide less work behind a long job, but make more forks pay for
// the deque. It was set by the fib and UTS benchmarks.
const lowWater = 3

// maxTakenBack is how many jobs in a row a worker takes back before it keeps only
// one ready. Nobody seems to want them, or idle workers have no processor to run
// on. It was set by the benchmarks of many callers and of sleeping leaves.
const maxTakenBack = 3

// Shortfall returns how many jobs the worker should publish to have a few ready
// for thieves, and more than there are idle workers, while thieves keep coming.
func (w *Worker[J]) Shortfall() int {
	s := w.s
	if w.robbed.Load() {
		w.robbed.Store(false)
		w.takenBack = 0
	}
	w.target = 1
	if w.takenBack < maxTakenBack && !w.Quiet() {
		w.target = max(min(lowWater, int(s.slots.Load())), 1+int(s.searching.Load())+int(max(s.free.Load(), 0)))
	}
	if n := w.target - w.stock(); n > 0 {
		return n
	}
	// Set, then count again. A thief takes, then clears, so a theft is either
	// counted here or leaves the flag clear.
	w.full.Store(true)
	n := max(w.target-w.stock(), 0)
	if n > 0 {
		w.want()
	}
	return n
}

// recount follows the owner's taking a job back.
func (w *Worker[J]) recount() {
	if w.full.Load() && w.stock() < w.target {
		w.full.Store(false)
	}
}

func (w *Worker[J]) want() {
	if w.full.Load() {
		w.full.Store(false)
	}
}

// Block gives up the worker's slot until the matching Unblock, so that another
// worker can fill it. Calls nest.
func (w *Worker[J]) Block() {
	w.Announce()
	if w.blocked.Add(1) > 1 {
		return
	}
	s := w.s
	w.withdraw()
	s.endNap()
	s.blocked.Add(1)
	s.free.Add(1)
	s.lastLook()
}

// Unblock takes a slot again, without waiting for one to be free.
func (w *Worker[J]) Unblock() {
	if w.blocked.Add(-1) == 0 {
		w.s.free.Add(-1)
		w.s.blocked.Add(-1)
	}
}

// Blocked reports whether w is between Block and Unblock. Any goroutine may call it.
func (w *Worker[J]) Blocked() bool { return w.blocked.Load() > 0 }

// Retire makes a worker started by Spawn stop before it takes another job.
// Its deque must be empty. Its thread goes back to the budget at once, so that
// a Spawn that follows cannot fail for want of it. It does nothing to any
// other worker.
func (w *Worker[J]) Retire() {
	if w.kind != spawned {
		return
	}
	w.s.mu.Lock()
	defer w.s.mu.Unlock()
	w.retired = true
	w.s.release(w)
}

package scheduler

import (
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
	temporary             // made for a borrower, or by Assign
	kinds
)

// A Worker is an index and a deque, and normally the goroutine that serves
// them. Only the goroutine running its jobs may call its methods.
type Worker[J any] struct {
	// Fixed when it is made.
	s      *Scheduler[J]
	index  int
	kind   kind
	group  *group[J]
	runner Runner[J]
	wakeup chan struct{} // holds the one token sent by unpark
	seat   *seat[J]      // of a temporary worker that may be lent again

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

	parked atomic.Bool // see take
	forced atomic.Bool // its job was given a forced slot, or was stolen from one that was

	// The owner's alone.
	offers     offers[J]
	added      bool // counted in s.added
	extra      bool // counted in s.extra, unless blocked
	standsIn   bool // it was last woken by standIn
	takenBack  int  // jobs popped since a thief last took one
	advertised bool // the worker's bit is set in group.mask
	retired    bool
	fromBatch  bool  // the last stolen job was from a short deque
	trifles    uint8 // see maxTrifles
	ticks      uint32
	sightings  uint32    // jobs left to ripen
	backoff    uint8     // see stealEvery
	stole      time.Time // when the job in hand was stolen, if it is being timed
	spin       spin.Budget
	started    atomic.Pointer[chan<- error] // where New waits, until announce

	timer *time.Timer // of its own goroutine, which may be parked while it is lent

	// Guarded by s.mu.
	idle    list.Link[*Worker[J]]
	dormant bool // it has no goroutine
	_       cpu.CacheLinePad
}

// Index returns a small number that no other live worker of the scheduler has.
func (w *Worker[J]) Index() int { return w.index }

// Push adds a job to the worker's deque, where others can steal it.
func (w *Worker[J]) Push(job *J) {
	w.advertise()
	w.deque.Push(job)
	w.s.signal()
}

// advertise comes before a job is published. If it is the only one, thieves
// have yet to see it.
func (w *Worker[J]) advertise() {
	if !w.advertised {
		w.advertised = true
		w.group.mask.Or(w.bit())
	}
	if w.seen.Load() && w.stock() == 0 {
		w.seen.Store(false)
	}
}

// stock returns the number of jobs that thieves could take.
func (w *Worker[J]) stock() int { return w.deque.Len() + w.offers.count() }

// Pop takes back the newest job in the worker's deque, or returns nil.
func (w *Worker[J]) Pop() *J {
	w.want()
	w.takenBack++
	return w.deque.Pop()
}

// Peek returns the job that Pop would, unless a thief takes it first.
func (w *Worker[J]) Peek() *J { return w.deque.Peek() }

// Len returns the number of jobs in the worker's deque.
func (w *Worker[J]) Len() int { return w.deque.Len() }

// Wanted reports true unless Shortfall has returned 0 and no job has left the
// worker since. It costs one load, so a Runner that holds jobs back can
// ask at every fork.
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
	target := 1
	if w.takenBack < maxTakenBack {
		target = max(min(lowWater, int(s.slots.Load())), 1+int(s.searching.Load())+int(max(s.free.Load(), 0)))
	}
	if n := target - w.stock(); n > 0 {
		return n
	}
	// Set, then count again. A thief takes, then clears, so a theft is either
	// counted here or leaves the flag clear.
	w.full.Store(true)
	n := max(target-w.stock(), 0)
	if n > 0 {
		w.want()
	}
	return n
}

func (w *Worker[J]) want() {
	if w.full.Load() {
		w.full.Store(false)
	}
}

// Unattended reports whether a slot is free, forced ones aside, but no worker is
// searching. Just after Push, that means that none could be woken or started.
func (w *Worker[J]) Unattended() bool { return w.s.searching.Load() == 0 && w.s.regular() > 0 }

// Surplus reports whether more workers are active than there are slots.
func (w *Worker[J]) Surplus() bool { return w.s.free.Load() < 0 }

// unforced returns how many slots would be free if each forced one were real.
func (s *Scheduler[J]) unforced() int32 { return s.free.Load() + s.added.Load() }

// regular is unforced without the forced slots whose workers have blocked. Those
// serve only the jobs that they were forced for, or any other job would have more
// workers than there are slots.
func (s *Scheduler[J]) regular() int32 { return s.free.Load() + s.extra.Load() }

// Block gives up the worker's slot until the matching Unblock, so that another
// worker can stand in. Calls nest.
func (w *Worker[J]) Block() {
	if w.blocked.Add(1) > 1 {
		return
	}
	s := w.s
	w.withdraw()
	s.endNap()
	if w.extra {
		s.extra.Add(-1)
	}
	s.free.Add(1)
	s.lastLook()
}

// Unblock takes a slot again, without waiting for one to be free.
func (w *Worker[J]) Unblock() {
	if w.blocked.Add(-1) == 0 {
		if w.extra {
			w.s.extra.Add(1)
		}
		w.s.free.Add(-1)
	}
}

// Retire makes a worker started by Spawn stop before it takes another job.
// Its deque must be empty. Its thread goes back to the budget at once, so that
// a Spawn that follows cannot fail for want of it.
func (w *Worker[J]) Retire() {
	w.s.mu.Lock()
	defer w.s.mu.Unlock()
	w.retire()
}

func (w *Worker[J]) retire() {
	if !w.retired {
		w.retired = true
		w.s.hold(w.s.threads-1, w.s.reserved)
	}
}

// withdraw tells thieves to pass a worker with no jobs by.
func (w *Worker[J]) withdraw() {
	w.offers.shrink()
	if w.advertised && w.stock() == 0 {
		w.advertised = false
		w.group.mask.And(^w.bit())
	}
}

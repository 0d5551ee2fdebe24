package scheduler

import (
	"math/rand/v2"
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
	permanent kind = iota // started by New
	spawned               // started by Spawn; retires when its Runner says
	spare                 // fills a free slot; retires when idle
	visitor               // made by Enter or Dispatch for a single job
)

// outsideEvery is how many jobs a worker takes from its own deque before it
// lets outside work go first. It is prime, to stay out of step with programs.
const outsideEvery = 61

// A Worker is an index and a deque, and normally the goroutine that serves
// them. Only the goroutine running its jobs may call its methods.
type Worker[J any] struct {
	// Fixed when it is made.
	s      *Scheduler[J]
	index  int
	kind   kind
	group  *group[J]
	runner Runner[J]
	wakeup chan struct{} // holds the one token sent by rouse

	// Shared with thieves.
	full  atomic.Bool // set by the owner; cleared by whoever takes from deque
	deque deque.Deque[J]
	_     cpu.CacheLinePad

	// Written by the owner, read by Stats.
	steals, failedSteals atomic.Int64
	blocked              atomic.Int32 // the depth of Block calls

	// The owner's alone.
	advertised bool // the worker's bit is set in group.mask
	retired    bool
	ticks      uint32
	shyness    uint8     // see stealEvery
	stole      time.Time // when polling last brought a stolen job, until that has run
	spin       spin.Budget
	started    atomic.Pointer[chan<- error] // where New waits, until announce

	idle list.Link[*Worker[J]] // guarded by s.mu
	_    cpu.CacheLinePad
}

// Index returns a small number that no other live worker of the scheduler has.
func (w *Worker[J]) Index() int { return w.index }

// Push adds a job to the worker's deque, where others can steal it.
func (w *Worker[J]) Push(job *J) {
	if !w.advertised {
		w.advertised = true
		w.group.mask.Or(w.bit())
	}
	w.deque.Push(job)
	w.s.Signal()
}

// Pop takes back the newest job in the worker's deque, or returns nil.
func (w *Worker[J]) Pop() *J {
	w.want()
	return w.deque.Pop()
}

// Peek returns the job that Pop would, unless a thief takes it first.
func (w *Worker[J]) Peek() *J { return w.deque.Peek() }

// Len returns the number of jobs in the worker's deque.
func (w *Worker[J]) Len() int { return w.deque.Len() }

// Wanted reports true unless Shortfall has returned 0 and no job has left the
// worker's deque since. It costs one load, so a Runner that holds jobs back can
// ask at every fork.
func (w *Worker[J]) Wanted() bool { return !w.full.Load() }

// stock is how many jobs a worker keeps ready for thieves, if there are as many
// slots. More hide less work behind a long job, but make more forks pay for the
// deque. It was set by the fib and UTS benchmarks.
const stock = 3

// Shortfall returns how many jobs the worker should push to have a few ready
// for thieves, and more than there are idle workers.
func (w *Worker[J]) Shortfall() int {
	target := max(min(stock, w.s.slots), 1+int(w.s.searching.Load())+int(max(w.s.free.Load(), 0)))
	if n := target - w.deque.Len(); n > 0 {
		return n
	}
	// Set, then count again. A thief takes, then clears, so a theft is either
	// counted here or leaves the flag clear.
	w.full.Store(true)
	n := max(target-w.deque.Len(), 0)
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

// Unattended reports whether a slot is free but no worker is searching. Just
// after Push, that means that none could be woken or started.
func (w *Worker[J]) Unattended() bool { return w.s.searching.Load() == 0 && w.s.free.Load() > 0 }

// Steal visits the other workers once, from a random start, and takes the
// first oldest job that accept allows. It returns nil if there is none.
// See [deque.Deque.StealIf] for the rules of accept, which may be nil.
func (w *Worker[J]) Steal(accept func(*J) bool) *J {
	failed := false
	for victim := range w.s.table.stocked(rand.Uint32()) {
		if victim == w {
			continue
		}
		if job := victim.deque.StealIf(accept); job != nil {
			victim.want()
			w.steals.Add(1)
			return job
		}
		failed = true
	}
	if failed {
		w.failedSteals.Add(1)
	}
	return nil
}

// Block gives up the worker's slot until the matching Unblock, so that another
// worker can stand in. Calls nest.
func (w *Worker[J]) Block() {
	if w.blocked.Add(1) > 1 {
		return
	}
	w.withdraw()
	w.s.mu.Lock()
	w.s.addFree(1)
	w.s.mu.Unlock()
	w.s.lastLook()
}

// Unblock takes a slot again, without waiting for one to be free.
func (w *Worker[J]) Unblock() {
	if w.blocked.Add(-1) > 0 {
		return
	}
	w.s.mu.Lock()
	w.s.addFree(-1)
	w.s.mu.Unlock()
}

// Retire makes a worker started by Spawn stop before it takes another job.
// Its deque must be empty. Its thread goes back to the budget at once, so that
// a Spawn that follows cannot fail for want of it.
func (w *Worker[J]) Retire() {
	w.s.mu.Lock()
	defer w.s.mu.Unlock()
	if !w.retired {
		w.retired = true
		w.s.hold(w.s.threads-1, w.s.reserved)
	}
}

// withdraw tells thieves to pass an empty deque by.
func (w *Worker[J]) withdraw() {
	if w.advertised && w.deque.Len() == 0 {
		w.advertised = false
		w.group.mask.And(^w.bit())
	}
}

// find returns a job from the worker's deque, from outside or from a victim.
func (w *Worker[J]) find() (job *J) {
	if w.ticks++; w.advertised && w.ticks%outsideEvery != 0 {
		job = w.Pop()
	}
	if job == nil && !w.retired {
		job = w.runner.Poll()
	}
	if job == nil && w.advertised {
		job = w.Pop()
	}
	if job == nil && !w.retired {
		w.withdraw()
		job = w.Steal(nil)
	}
	return job
}

// loop runs jobs until the worker is to stop. The worker holds a slot before
// and after, and is counted as searching at first.
func (w *Worker[J]) loop() {
	// A worker that New waits for has nothing to find, and must not poll.
	job := w.search(w.started.Load() == nil)
	for job != nil {
		w.runner.Run(job)
		if !w.stole.IsZero() {
			w.judgeSteal()
		}
		excess := w.s.free.Load() < 0 && w.Len() == 0
		if job = nil; !excess {
			job = w.find()
		}
		if job == nil && !w.retired {
			w.s.searching.Add(1)
			job = w.search(!excess)
		}
	}
}

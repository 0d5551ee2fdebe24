package engine

import (
	"math"
	"sync/atomic"
	"time"
)

// To share a call that is over in a microsecond only burns another processor. So each
// call site has a cost, learnt from its calls, and the worker of one that should be
// cheap is quiet: see [scheduler.Worker.Hush]. If it turns out dear, the monitor
// announces its branches after all. A fork is always announced.

// A Sized is the Job of a root whose time follows a number that is known beforehand.
type Sized interface{ Size() int }

// These were set by the benchmarks of short loops.
const (
	// worthSharing is the least that gains from a thief that is polling, as one is
	// while such calls follow one another closely.
	worthSharing = 8 * time.Microsecond

	// worthWaking is the least that gains from a thief that is asleep.
	worthWaking = 100 * time.Microsecond

	// Of the calls that should be shorter than worthTiming, one in timeEvery is timed.
	worthTiming = worthSharing / 2
	timeEvery   = 17

	// ownCost is about what a call takes with no work in it.
	ownCost = time.Microsecond

	// maxRise is how many times dearer one call can make its site. The call may only have
	// been preempted, and to share the next ones for that would keep a thief polling.
	maxRise = 3
)

// costs holds, for some sites, the low half of the address and then the nanoseconds
// that one worker takes for a unit of Size, as a float32. Any caller may write it.
var costs [1 << 10]atomic.Uint64

// A forecast is what is expected of one call.
type forecast struct {
	quiet  bool
	dear   bool // neither, if the site is new
	site   uint32
	size   float32 // 0 if there is nothing to learn
	cost   float32 // the site's, or 0 if that is unknown
	start  time.Duration
	timed  bool
	thefts uint32 // the worker's, at the start
}

func (f *forecast) entry() *atomic.Uint64 {
	return &costs[f.site*0x9e3779b1>>16%uint32(len(costs))]
}

// forecast comes before w runs the root of r.
func (w *Worker) forecast(r *Run) (f forecast) {
	if r.observed() || w.group.bubbled {
		return f // in a bubble the monitor cannot tick while a task computes
	}
	f.site, f.size, f.thefts = uint32(r.pc), max(r.size, 1), w.thefts
	if e := f.entry().Load(); uint32(e>>32) == f.site {
		f.cost = math.Float32frombits(uint32(e))
	}
	expected := f.cost * f.size
	w.calls++
	if f.cost > 0 && expected < float32(worthTiming) && w.calls%timeEvery != 0 {
		f.quiet = true
		return f
	}
	f.timed, f.start = true, w.group.sched.Now()
	dense := float32(f.start-w.lastCall) < expected
	f.quiet = f.cost > 0 && (expected < float32(worthSharing) || expected < float32(worthWaking) && !dense)
	f.dear = f.cost > 0 && !f.quiet
	return f
}

// learn follows the call that f was made for.
func (w *Worker) learn(f *forecast) {
	if !f.timed {
		if f.quiet && !w.sched.Quiet() {
			f.store(float32(worthTiming) / f.size) // it was announced, so time the next
		}
		return
	}
	w.lastCall = w.group.sched.Now()
	took := max(w.lastCall-f.start, 1)
	cost := float32(took) / f.size
	switch {
	case w.thefts != f.thefts:
		// The work lies between that and as much for each worker. Drifting down
		// leads to a quiet call in the end, whose time is exact.
		most := cost * float32(w.group.manager.Size())
		if cost = max(cost, min(f.cost*(63.0/64), most)); f.cost == 0 {
			cost = most
		}
	case took < ownCost && f.cost > 0:
		cost = min(cost, f.cost) // much of it is the call's own
	default:
		cost = max(cost, f.cost/2) // a site that is sometimes dear stays so
	}
	if f.quiet {
		cost = min(cost, max(maxRise*f.cost, float32(worthTiming)/f.size))
	}
	if cost != f.cost {
		f.store(cost)
	}
}

func (f *forecast) store(cost float32) {
	f.entry().Store(uint64(f.site)<<32 | uint64(math.Float32bits(cost)))
}

// Quiet reports whether t's call is expected to be too short to share.
func (t *Task) Quiet() bool { return t.w.sched != nil && t.w.sched.Quiet() }

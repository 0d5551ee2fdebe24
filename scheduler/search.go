package scheduler

import (
	"math/rand/v2"
	"time"

	"github.com/magpie/magpie/internal/hidden"
	"github.com/magpie/magpie/internal/spin"
)

// loop runs jobs until the worker is to stop. The worker holds a slot before
// and after, and is counted as searching at first.
func (w *Worker[J]) loop() {
	// A worker that New waits for has nothing to find, and must not poll.
	job := w.search(w.started.Load() == nil)
	for job != nil {
		w.takenBack = 0
		w.runner.Run(job)
		w.setAdded(false)
		if !w.stole.IsZero() {
			w.judgeSteal()
		}
		excess := w.s.free.Load() < 0 && w.Len() == 0
		if excess {
			job = w.steal(false)
		} else {
			job = w.find()
		}
		if job == nil && !w.retired {
			w.s.searching.Add(1)
			job = w.search(!excess)
		}
	}
}

// outsideEvery is how many jobs a worker takes from its own deque before it
// lets outside work go first. It is prime, to stay out of step with programs.
const outsideEvery = 61

// find returns a job from the worker's deque, from outside or from a victim.
func (w *Worker[J]) find() (job *J) {
	if w.ticks++; w.advertised && w.ticks%outsideEvery != 0 {
		job = w.Pop()
	}
	if job == nil && !w.retired && w.mayTakeOutside() {
		job = w.runner.Poll()
	}
	if job == nil && w.advertised {
		job = w.Pop()
	}
	if job == nil && !w.retired {
		w.setAdded(false)
		w.withdraw()
		// After a few jobs from a deque that were not worth it, leave that to poll.
		if patient := w.mayPoll(); !patient || w.trifles < maxTrifles {
			if job = w.steal(patient); job != nil && w.fromBatch {
				w.stole = time.Now()
			}
		}
	}
	return job
}

// mayTakeOutside reports whether w has a slot of its own. If it only stands in for
// a forced one, a new job would have none to pass on when it blocked.
func (w *Worker[J]) mayTakeOutside() bool { return !w.standsIn || w.s.free.Load() >= 0 }

func (w *Worker[J]) mayPoll() bool {
	limit := spin.Limit()
	return limit > 0 && w.s.searching.Load() <= limit && w.s.free.Load() >= 0 && !w.s.stopping.Load()
}

// Steal visits the other workers once, from a random start, and takes the
// first oldest job that accept allows. It returns nil if there is none.
// See [deque.Deque.StealIf] for the rules of accept, which may be nil.
func (w *Worker[J]) Steal(accept func(*J) bool) *J {
	return w.visit(accept, func(*Worker[J]) bool { return true })
}

// steal is Steal for a worker between jobs.
//
// One that is too many may only stand in for a blocked worker, and only if it
// is forced slots that make it so. One that can wait leaves a job alone the
// first time that it sees it: most are taken back within a microsecond or two,
// and it would cost the owner more to wait for such a job than to run it.
func (w *Worker[J]) steal(patient bool) *J {
	excess := w.s.free.Load() < 0
	if excess && w.s.unforced() < 0 {
		return nil
	}
	extra, forced := excess && w.s.regular() < 0, false
	job := w.visit(nil, func(victim *Worker[J]) bool {
		switch forced = victim.forced.Load(); {
		case victim.blocked.Load() > 0:
			return forced || !extra
		case excess:
			return false
		case !patient || victim.seen.Load():
			return true
		case victim.hasJobs():
			victim.seen.Store(true)
			w.sightings++
		}
		return false
	})
	if job != nil && forced {
		w.forced.Store(true)
		if count(&w.s.extra, &w.extra, extra); extra {
			w.s.lastLook() // until now it has seemed to hold a regular slot
		}
	}
	return job
}

func (w *Worker[J]) visit(accept func(*J) bool, eligible func(*Worker[J]) bool) *J {
	failed := false
	for victim := range w.s.table.stocked(rand.Uint32()) {
		if victim == w || !eligible(victim) {
			continue
		}
		job := victim.stealOffer(accept)
		if w.fromBatch = false; job == nil {
			job = victim.deque.StealIf(accept)
			w.fromBatch = victim.deque.Len() < maxBatch
		}
		if job != nil {
			victim.want()
			if !victim.robbed.Load() {
				victim.robbed.Store(true)
			}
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

// A parker is a Runner of this module's that wants to know when polling has found
// nothing.
type parker interface{ BeforePark(hidden.Call) }

// search looks for a job on behalf of a worker that is counted as searching,
// parking as often as it must. It returns nil if the worker is to stop.
func (w *Worker[J]) search(poll bool) (job *J) {
	s := w.s
	defer func() {
		s.searching.Add(-1)
		s.lastLook()
	}()
	for ; ; poll = true {
		// Read before the look, or a job that came just before Stop could be left.
		alarms, stopping := s.alarms.Load(), s.stopping.Load()
		if poll || stopping {
			if job = w.find(); job != nil {
				return job
			}
		}
		keepAlive := w.runner.Idle()
		if w.retired || stopping {
			return nil
		}
		if poll && w.mayPoll() {
			if job, again := w.poll(); job != nil {
				return job
			} else if again {
				continue
			}
		}
		if p, ok := w.runner.(parker); ok {
			p.BeforePark(hidden.Call{})
		}
		woken := w.park(keepAlive, alarms)
		if w.backoff, w.trifles = 0, 0; !woken {
			if w.kind != spawned {
				return nil
			}
			w.runner.Expire()
		}
	}
}

// stealEvery is how many rounds of polling pass between visits to the deques,
// and so how long a job must last to be stolen. Each visit costs the owner a
// cache miss, and a job that is over within worthStealing costs it more to wait
// for than to run. So each such job, stolen or only seen, doubles the gap before
// the next first look, at most maxBackoff times, and a longer one restores it.
// If such jobs go on coming, the thief naps between looks.
// These were set by the benchmarks of a tiny Run, of short loops and of UTS T3.
const (
	stealEvery    = 8
	maxBackoff    = 6
	napAt         = maxBackoff + 3
	worthStealing = 3 * time.Microsecond
)

// A thief that has just finished a job steals the next at once. But if a batch of
// forks each take less than a trifle, that only slows their owner down. A deque
// longer than maxBatch is a backlog, which its owner is far from reaching the end of.
// These were set by the benchmarks of Task.Go and of siblings that join one another.
const (
	trifle     = 400 * time.Nanosecond
	maxTrifles = 4
	maxBatch   = 1024
)

// poll looks for a job for a bounded time. If it finds none, it reports whether
// the worker should search again rather than park.
func (w *Worker[J]) poll() (job *J, again bool) {
	s := w.s
	if w.backoff == napAt {
		w.backoff--
		s.nap()
	}
	first, wait := w.sightings, stealEvery
	second := w.trifles < maxTrifles // find has just looked
	if !second {
		wait <<= min(w.backoff, maxBackoff)
		w.spin.Restore()
	}
	// A thief polls at length, locked or not, to spare its victims a wake-up at each push.
	brief := s.cfg.Threads.Unlocked && !s.table.anyStocked()
	done := w.spin.Until(brief, func() bool {
		if s.src.Pending() && w.mayTakeOutside() {
			job = w.runner.Poll()
		} else if wait--; wait <= 0 {
			before := w.sightings
			if job = w.steal(true); job != nil {
				w.stole = time.Now()
			}
			sighted := w.sightings != before
			if sighted && second {
				w.backoff = min(w.backoff+1, napAt)
			}
			if second, wait = sighted && !second, stealEvery; !second {
				wait <<= min(w.backoff, maxBackoff)
			}
			if s.free.Load() < 0 || w.backoff == napAt {
				return true
			}
		}
		return job != nil || w.retired || s.stopping.Load()
	})
	if !done && w.sightings != first {
		// Jobs keep coming. To park would only make their owner pay for a wake-up.
		w.spin.Restore()
		done = true
	}
	return job, done
}

// judgeSteal follows a stolen job that was timed.
func (w *Worker[J]) judgeSteal() {
	took := time.Since(w.stole)
	if w.trifles = min(w.trifles+1, maxTrifles); took >= trifle || !w.fromBatch {
		w.trifles = 0
	}
	switch {
	case took >= worthStealing:
		w.backoff = 0
	case w.backoff < maxBackoff || w.backoff < napAt && w.trifles == maxTrifles:
		w.backoff++
	}
	w.stole = time.Time{}
}

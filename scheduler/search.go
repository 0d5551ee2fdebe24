package scheduler

import (
	"math/rand/v2"
	"time"

	"github.com/magpie/magpie/internal/spin"
)

// loop runs jobs until the worker is to stop. The worker holds a slot before
// and after, and is counted as searching at first.
func (w *Worker[J]) loop() {
	// A worker that New waits for has nothing to find, and must not poll.
	job := w.search(w.started.Load() == nil, true)
	for job != nil {
		w.takenBack = 0
		w.runner.Run(job)
		if !w.stole.IsZero() {
			w.judgeSteal()
		}
		job = nil
		excess := w.s.free.Load() < 0 && w.Len() == 0
		if !excess {
			job = w.find()
		}
		if job == nil && !w.retired {
			w.s.searching.Add(1)
			job = w.search(!excess, false)
		}
	}
}

// outsideEvery is how many jobs a worker takes before it lets outside work go ahead of its
// deque, or a victim's job ahead of outside work.
// It is prime, to stay out of step with programs.
const outsideEvery = 61

// find returns a job from the worker's deque, from outside or from a victim.
func (w *Worker[J]) find() (job *J) {
	switch w.ticks++; {
	case w.ticks%outsideEvery != 0:
		if w.Len() > 0 {
			job = w.Pop()
		}
	case w.Len() == 0 && !w.retired && w.s.cfg.Workers > 0 && w.s.src.Pending():
		job = w.steal(false)
	}
	if job == nil && !w.retired {
		job = w.runner.Poll()
	}
	if job == nil && w.Len() > 0 {
		job = w.Pop()
	}
	if job == nil && !w.retired {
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

func (w *Worker[J]) mayPoll() bool {
	limit := spin.Limit()
	return limit > 0 && w.s.searching.Load() <= limit && w.s.free.Load() >= 0 && !w.s.stopping.Load()
}

// maxProbes limits the victims of one visit, so that a failed search costs no more on
// many cores than on a few. What it passes by is found by the next, or by the last look.
const maxProbes = 8

// Steal visits a few other workers, from a random start, and is [Worker.Rob] of the
// first that has a job that accept allows. It returns nil if none of those has.
func (w *Worker[J]) Steal(accept func(*J) bool) *J {
	return w.visit(accept, func(*Worker[J]) bool { return true })
}

// Rob takes w's oldest offer that accept allows, or else the oldest job in its deque
// if accept allows that. It returns nil if there is none. Any goroutine may call it.
// See [deque.Deque.StealIf] for the rules of accept, which may be nil.
func (w *Worker[J]) Rob(accept func(*J) bool) *J {
	job, _ := w.rob(accept)
	return job
}

func (w *Worker[J]) rob(accept func(*J) bool) (job *J, fromBatch bool) {
	if job = w.stealOffer(accept); job == nil {
		job = w.deque.StealIf(accept)
		fromBatch = w.deque.Len() < maxBatch
	}
	if job != nil {
		w.want()
		if !w.robbed.Load() {
			w.robbed.Store(true)
		}
	}
	return job, fromBatch
}

// steal is Steal for a worker between jobs, unless it is one too many.
//
// One that can wait leaves a job alone the first time that it sees it: most are
// taken back within a microsecond or two, and it would cost the owner more to wait
// for such a job than to run it.
func (w *Worker[J]) steal(patient bool) *J {
	if !w.s.Admit() {
		return nil
	}
	return w.visit(nil, func(victim *Worker[J]) bool {
		if !patient || victim.seen.Load() || victim.Blocked() {
			return true
		}
		if victim.hasJobs() {
			victim.seen.Store(true)
			w.sightings++
		}
		return false
	})
}

func (w *Worker[J]) visit(accept func(*J) bool, eligible func(*Worker[J]) bool) (job *J) {
	probes, failed := 0, false
	for victim := range w.s.table.sample(rand.Uint32(), maxProbes) {
		if victim == w {
			continue
		}
		if eligible(victim) {
			if job, w.fromBatch = victim.rob(accept); job != nil {
				w.steals.Add(1)
				return job
			}
			failed = true
		}
		if probes++; probes == maxProbes {
			break
		}
	}
	if failed {
		w.failedSteals.Add(1)
	}
	return nil
}

// search looks for a job on behalf of a worker that is counted as searching,
// parking as often as it must. It returns nil if the worker is to stop.
func (w *Worker[J]) search(poll, woken bool) (job *J) {
	s := w.s
	defer func() {
		if s.searching.Add(-1); woken && job != nil {
			s.spread()
		}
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
		w.runner.Park()
		woken = w.park(keepAlive, alarms)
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
	// A thief polls at length, locked or not, to spare its victims a wake-up at each push,
	// unless its processor is likely to be wanted.
	brief := !w.locked && !s.table.anyStocked() || s.Crowded()
	rounds, outside := 0, false
	done := w.spin.Until(brief, func() bool {
		if rounds++; s.src.Pending() {
			job = w.runner.Poll()
			outside = job != nil
		} else if wait--; wait <= 0 {
			before := w.sightings
			if job = w.steal(true); job != nil {
				w.stole = time.Now()
			}
			sighted := w.sightings != before
			if sighted && second {
				w.backoff = min(w.backoff+1, napAt)
			}
			switch second, wait = sighted && !second, stealEvery; {
			case second:
			case w.backoff == 0:
				wait = 1 // to look at workers that have no jobs costs them nothing
			default:
				wait <<= min(w.backoff, maxBackoff)
			}
			if s.free.Load() < 0 || w.backoff == napAt {
				return true
			}
		}
		return job != nil || w.retired || s.stopping.Load()
	})
	if outside && s.cfg.Workers > 0 {
		w.spin.Late(rounds) // as behind the slow source of a stream
	}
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

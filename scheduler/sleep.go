package scheduler

import (
	"time"

	"github.com/magpie/magpie/internal/spin"
)

// No job may be left queued while a slot is free and every worker sleeps.
//
// Whoever publishes a job then reads searching and wakeable, and wakes a worker
// if nobody searches. Whoever stops searching or frees a slot does the reverse:
// it writes those two, then takes a last look for jobs. All of these are
// sequentially consistent, so at least one side sees the other.
//
// A searcher that finds a job takes the last look too. So a burst wakes
// workers one after another, each only if work is left, and a single job wakes
// one worker however large the pool.

// spareKeepAlive is how long a parked spare waits to be needed again. It
// trades idle threads against the 100 µs that a new one costs.
const spareKeepAlive = 250 * time.Millisecond

// Signal makes sure that a worker will look for a job that the Source has just
// made pending, as soon as a slot is free.
func (s *Scheduler[J]) Signal() {
	if s.searching.Load() == 0 && s.wakeable.Load() {
		s.wake()
	}
}

// lastLook follows every write that could have made Signal pass a job by.
func (s *Scheduler[J]) lastLook() {
	if s.searching.Load() == 0 && s.free.Load() > 0 && (s.src.Pending() || s.table.anyJobs()) {
		s.wake()
	}
}

// wake fills one free slot with a searching worker, unless one is searching.
func (s *Scheduler[J]) wake() {
	s.mu.Lock()
	short := s.searching.Load() == 0 && s.free.Load() > 0 && !s.recruit()
	s.mu.Unlock()
	if short {
		s.src.Shorthanded()
	}
}

// recruit wakes a parked worker or starts a spare. s.mu is held.
func (s *Scheduler[J]) recruit() bool {
	if l := s.idle.Front(); l != nil {
		s.rouse(l.Value)
		return true
	}
	if s.spares >= s.cfg.MaxSpares || s.stopping.Load() {
		return false
	}
	err := s.start(spare, nil, nil)
	if err != nil && !s.retrying {
		s.retrying = true
		time.AfterFunc(budgetRetry, s.retry)
	}
	return err == nil
}

// budgetRetry is how often a scheduler that was refused a spare asks again,
// while it still needs one. Nothing tells it when others give threads back.
const budgetRetry = 100 * time.Millisecond

func (s *Scheduler[J]) retry() {
	s.mu.Lock()
	s.retrying = false
	s.mu.Unlock()
	s.lastLook()
}

// rouse wakes the parked worker w to search. s.mu is held.
func (s *Scheduler[J]) rouse(w *Worker[J]) {
	s.searching.Add(1)
	s.unlist(w)
	s.past.Wakeups++
	w.wakeup <- struct{}{}
}

// WakeAll wakes every parked worker, so that it consults its Runner again.
func (s *Scheduler[J]) WakeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wakeAll()
}

func (s *Scheduler[J]) wakeAll() {
	s.alarms.Add(1)
	for l := s.idle.Front(); l != nil; l = s.idle.Front() {
		s.rouse(l.Value)
	}
}

// enlist frees w's slot and records it as parked. s.mu is held.
func (s *Scheduler[J]) enlist(w *Worker[J]) {
	if w.kind == spare {
		s.idle.PushBack(&w.idle) // woken last, so that it can retire
	} else {
		s.idle.PushFront(&w.idle) // woken first, while its cache is warm
	}
	s.parked++
	s.addFree(1)
}

// unlist gives the parked worker w a slot. s.mu is held.
func (s *Scheduler[J]) unlist(w *Worker[J]) {
	s.idle.Remove(&w.idle)
	s.parked--
	s.addFree(-1)
}

// addFree adjusts the free slots and brings wakeable up to date. With every
// slot free it is true even if no worker can be had, so that the Source hears
// of the stall. s.mu is held.
func (s *Scheduler[J]) addFree(delta int32) {
	free := int(s.free.Add(delta))
	wakeable := free > 0 && (s.parked > 0 || s.spares < s.cfg.MaxSpares || free == s.slots)
	if s.wakeable.Load() != wakeable {
		s.wakeable.Store(wakeable)
	}
}

// search looks for a job on behalf of a worker that is counted as searching,
// parking as often as it must. It returns nil if the worker is to stop.
func (w *Worker[J]) search(poll bool) (job *J) {
	s := w.s
	defer func() {
		s.searching.Add(-1)
		s.lastLook()
	}()
	round := 0
	look := func() bool {
		if s.src.Pending() {
			job = w.runner.Poll()
		} else if round++; round%(stealEvery<<w.shyness) == 0 {
			if job = w.Steal(nil); job != nil {
				w.stole = time.Now()
			}
		}
		return job != nil || w.retired || s.stopping.Load()
	}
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
		if poll && s.searching.Load() <= spin.Limit() && w.spin.Until(look) {
			if job != nil {
				return job
			}
			continue
		}
		if !w.park(keepAlive, alarms) {
			if w.kind == spare {
				return nil
			}
			w.runner.Expire()
		}
	}
}

// stealEvery is how many rounds of polling pass between visits to the deques.
// Each visit costs the owner a cache miss, and a job that is over within
// worthStealing costs it more to wait for than to run. So each such job doubles
// the gap, at most maxShyness times, and a longer one restores it. These were
// set by the benchmarks of a tiny Run and of UTS T3.
const (
	stealEvery    = 16
	maxShyness    = 5
	worthStealing = 5 * time.Microsecond
)

// judgeSteal follows a job that polling stole.
func (w *Worker[J]) judgeSteal() {
	if time.Since(w.stole) < worthStealing {
		w.shyness = min(w.shyness+1, maxShyness)
	} else {
		w.shyness = 0
	}
	w.stole = time.Time{}
}

// park sleeps until the worker is woken, and reports false if keepAlive passes
// first. The worker holds a slot and is searching before and after.
//
// Once it is listed, a guest may borrow w, so park touches nothing that a
// running worker writes.
func (w *Worker[J]) park(keepAlive time.Duration, alarms uint32) (woken bool) {
	s := w.s
	w.withdraw()
	s.mu.Lock()
	if s.alarms.Load() != alarms {
		s.mu.Unlock()
		return true // WakeAll or Stop came after the Runner chose keepAlive
	}
	s.enlist(w)
	s.searching.Add(-1)
	s.mu.Unlock()
	s.lastLook()
	w.announce(nil)

	if w.kind == spare {
		keepAlive = spareKeepAlive
	}
	if w.kind != permanent && keepAlive >= 0 {
		// In a synctest bubble, timers of zero can crash the race detector:
		// go.dev/issue/78156.
		if keepAlive > 0 {
			timer := time.NewTimer(keepAlive)
			defer timer.Stop()
			select {
			case <-w.wakeup:
				return true
			case <-timer.C:
			}
		}
		s.mu.Lock()
		expired := w.idle.Linked()
		if expired {
			s.searching.Add(1)
			s.unlist(w)
		}
		s.mu.Unlock()
		if expired {
			return false
		}
	}
	<-w.wakeup
	return true
}

package scheduler

import (
	"slices"
	"time"

	"github.com/magpie/magpie/internal/bubble"
)

// No job may be left queued while a slot is free and every worker sleeps.
//
// Whoever publishes a job then reads searching and free, and wakes a worker
// if nobody searches. Whoever stops searching or frees a slot does the reverse:
// it writes those two, then takes a last look for jobs. All of these are
// sequentially consistent, so at least one side sees the other.
//
// A searcher that finds a job takes the last look too. So a burst wakes
// workers one after another, each only if work is left, and a single job wakes
// one worker however large the pool.

// spareKeepAlive is how long a parked spare, or a worker started on demand, waits
// to be needed again. It trades idle threads against the 100 µs that a new one costs.
const spareKeepAlive = 250 * time.Millisecond

// Signal makes sure that a worker will look for a job that the Source has just
// made pending, as soon as a slot is free.
func (s *Scheduler[J]) Signal() {
	s.endNap()
	s.signal()
}

// signal follows the publishing of any job.
func (s *Scheduler[J]) signal() {
	// With every slot free, try even if no worker can be had, so that the Source
	// hears of the stall.
	if free := s.free.Load(); free > 0 && s.searching.Load() == 0 && (s.wakeable.Load() || free == s.slots.Load()) {
		s.wake()
	}
}

// napTime is the longest that a job waits for a thief that has been finding only
// jobs too short to steal. Go's timers are no finer on an idle processor.
const napTime = time.Millisecond

// nap sleeps briefly, on behalf of a worker that stays counted as searching. So
// the owners of those jobs pay for no wake-up, and no processor is kept polling.
func (s *Scheduler[J]) nap() {
	if bubble.Inside() {
		return // the clock would stand still
	}
	// Count, then look. Signal does the reverse.
	s.napping.Add(1)
	defer s.napping.Add(-1)
	if s.src.Pending() {
		return
	}
	timer := time.NewTimer(napTime)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-s.napOver:
	}
}

// endNap wakes a napping worker, for a job that its owner will not take back.
func (s *Scheduler[J]) endNap() {
	if s.napping.Load() > 0 {
		select {
		case s.napOver <- struct{}{}:
		default:
		}
	}
}

// lastLook follows every write that could have made Signal pass a job by.
func (s *Scheduler[J]) lastLook() {
	if s.searching.Load() != 0 {
		return
	}
	if free := s.free.Load(); free <= 0 && free+s.added.Load() > 0 && s.table.anyStranded(s.regular() <= 0) {
		s.standIn()
	}
	if s.free.Load() > 0 && (s.src.Pending() || s.table.anyJobs()) {
		s.wake()
	}
}

// wake fills one free slot with a searching worker, unless one is searching.
func (s *Scheduler[J]) wake() {
	s.mu.Lock()
	short := s.searching.Load() == 0 && !s.fill()
	s.mu.Unlock()
	if short {
		s.src.Shorthanded()
	}
}

// takeSlot takes a free slot or, if force is set, one that is not free.
func (s *Scheduler[J]) takeSlot(force bool) (ok, forced bool) {
	if force {
		return true, s.free.Add(-1) < 0
	}
	for {
		if free := s.free.Load(); free <= 0 || s.free.CompareAndSwap(free, free-1) {
			return free > 0, false
		}
	}
}

// fill recruits a worker for a free slot. It reports false if one stays free for
// want of a worker. s.mu is held.
func (s *Scheduler[J]) fill() bool {
	if ok, _ := s.takeSlot(false); !ok || s.recruit(false, false) {
		return true
	}
	// A job published meanwhile saw no free slot, and a worker may have come
	// back from a borrower who saw none. So free it, then look again.
	s.free.Add(1)
	return s.anyParked() && s.fill()
}

// anyParked reports whether a listed worker could be taken. s.mu is held.
func (s *Scheduler[J]) anyParked() bool {
	for w := range s.idle.All() {
		if w.parked.Load() {
			return true
		}
	}
	return false
}

// recruit wakes a parked worker or starts a spare, in a slot that the caller has
// taken. s.mu is held.
func (s *Scheduler[J]) recruit(added, standsIn bool) bool {
	for w := range s.idle.All() {
		if w.take() {
			w.setAdded(added)
			w.standsIn = standsIn
			s.unpark(w)
			return true
		}
	}
	if s.count[spare] >= s.cfg.MaxSpares || s.stopping.Load() {
		return false
	}
	w, err := s.prepare(spare)
	if err == nil {
		w.setAdded(added)
		w.standsIn = standsIn
		w.start(nil, nil)
	} else if !s.retrying {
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

// take makes a parked worker the caller's, and reports whether it was parked.
func (w *Worker[J]) take() bool { return w.parked.Load() && w.parked.CompareAndSwap(true, false) }

// unpark wakes w to search. The caller has taken it and a slot. s.mu is held.
func (s *Scheduler[J]) unpark(w *Worker[J]) {
	s.markBusy(w)
	if w.dormant {
		w.dormant = false
		w.start(nil, nil)
		return
	}
	s.searching.Add(1)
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
	for _, w := range slices.Collect(s.idle.All()) {
		s.dismiss(w)
	}
}

// markIdle lists w as parked. From then on anyone may take it. s.mu is held.
func (s *Scheduler[J]) markIdle(w *Worker[J]) {
	if w.kind == spare {
		s.idle.PushBack(&w.idle) // woken last, so that it can retire
	} else {
		s.idle.PushFront(&w.idle) // woken first, while its cache is warm
	}
	s.updateWakeable()
	w.parked.Store(true)
}

// markBusy undoes markIdle, for a worker that has been taken. s.mu is held.
func (s *Scheduler[J]) markBusy(w *Worker[J]) {
	s.idle.Remove(&w.idle)
	s.updateWakeable()
}

func (s *Scheduler[J]) updateWakeable() {
	wakeable := s.idle.Front() != nil || s.count[spare] < s.cfg.MaxSpares
	if s.wakeable.Load() != wakeable {
		s.wakeable.Store(wakeable)
	}
}

// park sleeps until the worker is woken, and reports false if keepAlive passes
// first. The worker holds a slot and is searching before and after.
//
// Once it is listed, w may be lent, so park touches nothing that a running
// worker writes.
func (w *Worker[J]) park(keepAlive time.Duration, alarms uint32) (woken bool) {
	s := w.s
	w.withdraw()
	switch {
	case w.kind == spawned:
	case s.cfg.OnDemand && bubble.Inside():
		return false // the scheduler may outlive the bubble, but its goroutines may not
	case s.cfg.OnDemand || w.kind == spare:
		keepAlive = spareKeepAlive
	default:
		keepAlive = -1
	}
	s.mu.Lock()
	if s.alarms.Load() != alarms {
		s.mu.Unlock()
		return true // WakeAll or Stop came after the Runner chose keepAlive
	}
	s.markIdle(w)
	s.free.Add(1)
	s.searching.Add(-1)
	s.mu.Unlock()
	s.lastLook()
	w.announce(nil)

	for keepAlive >= 0 {
		// In a synctest bubble, timers of zero can crash the race detector:
		// go.dev/issue/78156.
		if keepAlive > 0 && w.sleep(keepAlive) {
			return true
		}
		s.mu.Lock()
		expired := w.take()
		if expired {
			s.searching.Add(1)
			s.free.Add(-1)
			s.markBusy(w)
		} else if !w.idle.Linked() {
			keepAlive = -1 // it has been woken, rather than lent
		}
		s.mu.Unlock()
		if expired {
			return false
		}
	}
	<-w.wakeup
	return true
}

// sleep reports whether w is woken within d.
func (w *Worker[J]) sleep(d time.Duration) bool {
	if w.timer == nil {
		w.timer = time.NewTimer(d)
	} else {
		w.timer.Reset(d)
	}
	defer w.timer.Stop()
	select {
	case <-w.wakeup:
		return true
	case <-w.timer.C:
		return false
	}
}

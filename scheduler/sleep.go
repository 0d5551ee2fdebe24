package scheduler

import (
	"math"
	"slices"
	"time"

	"github.com/magpie/magpie/internal/bubble"
)

// No job may be left queued while a slot is free and every worker sleeps.
//
// Whoever publishes a job then reads searching and free, and wakes a worker
// if nobody searches. Whoever stops searching or frees a slot does the reverse:
// it writes those two, then takes a last look for jobs. All of these are
// sequentially consistent, so at least one side sees the other. A side that sees
// the job and can wake nobody leaves it to the monitor.
//
// One job wakes one worker, however large the pool. A woken worker that finds a job
// wakes two more if jobs are left, so a burst fills the pool in logarithmic time.

// Signal makes sure that a worker will look for a job that the Source has just
// made pending, as soon as a slot is free.
func (s *Scheduler[J]) Signal() {
	s.endNap()
	s.signal()
}

// signal follows the publishing of any job.
func (s *Scheduler[J]) signal() {
	if s.searching.Load() == 0 && (s.free.Load() <= 0 || !s.wakeable.Load() || !s.wake(1)) {
		s.unattended()
	}
}

// lastLook follows every write that could have made signal pass a job by.
func (s *Scheduler[J]) lastLook() {
	if s.searching.Load() == 0 && (s.free.Load() > 0 || !s.monitor.soon.Load()) && s.backlog(1) > 0 {
		if s.free.Load() <= 0 || !s.wake(1) {
			s.unattended()
		}
	}
}

// unattended follows a job that no worker can be woken for. If slots are unlimited,
// the Source has chosen that.
func (s *Scheduler[J]) unattended() {
	if s.cfg.Workers > 0 {
		s.alert()
	}
}

// spread follows the first job of a worker that was woken.
func (s *Scheduler[J]) spread() {
	const fanOut = 2
	if s.cfg.Workers == 0 || s.free.Load() <= 0 {
		return
	}
	// Those that others wake meanwhile do not count, or many that spread at once
	// would wake two between them.
	searching := int(s.searching.Load())
	for n := s.backlog(searching+fanOut) - searching; n > 0 && s.wake(math.MaxInt32); n-- {
	}
}

// backlog returns the number of jobs that workers could take, up to limit. Outside
// work counts as that many.
func (s *Scheduler[J]) backlog(limit int) (n int) {
	if s.src.Pending() {
		return limit
	}
	for w := range s.table.stocked() {
		if n += w.deque.Len() + w.offered(limit); n >= limit {
			return limit
		}
	}
	return n
}

// wake fills one free slot with a searching worker, unless enough are searching. It
// reports false if there is no slot or no worker.
func (s *Scheduler[J]) wake(enough int32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.searching.Load() < enough {
		if !s.takeSlot(false) {
			return false
		}
		if s.recruit() {
			break
		}
		// A job published meanwhile saw no free slot, and a worker may have come
		// back from a borrower who saw none. So free it, then look again.
		if s.free.Add(1); !s.anyParked() {
			return false
		}
	}
	return true
}

// takeSlot takes a free slot or, if force is set, one that is not free.
func (s *Scheduler[J]) takeSlot(force bool) bool {
	if force {
		s.free.Add(-1)
		return true
	}
	for {
		if free := s.free.Load(); free <= 0 || s.free.CompareAndSwap(free, free-1) {
			return free > 0
		}
	}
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
func (s *Scheduler[J]) recruit() bool {
	for w := range s.idle.All() {
		if w.take() {
			s.unpark(w)
			return true
		}
	}
	if !s.mayAddSpare() {
		return false
	}
	w, err := s.newWorker(spare)
	if err == nil {
		s.past.Wakeups++
		w.start()
	}
	return err == nil
}

// take makes a parked worker the caller's, and reports whether it was parked.
func (w *Worker[J]) take() bool { return w.parked.Load() && w.parked.CompareAndSwap(true, false) }

// unpark wakes w to search. The caller has taken it and a slot. s.mu is held.
func (s *Scheduler[J]) unpark(w *Worker[J]) {
	s.markBusy(w)
	s.past.Wakeups++
	if w.dormant {
		w.dormant = false
		w.start()
		return
	}
	s.searching.Add(1)
	w.wakeup <- true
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
	if w.expired.Load() {
		w.expired.Store(false)
	}
}

func (s *Scheduler[J]) updateWakeable() {
	wakeable := s.idle.Front() != nil || s.mayAddSpare()
	if s.wakeable.Load() != wakeable {
		s.wakeable.Store(wakeable)
	}
}

// park sleeps until the worker is woken, and reports false if its time to stay passes
// first. The worker holds a slot and is searching before and after.
//
// Once it is listed, w may be lent, so park touches nothing that a running
// worker writes.
func (w *Worker[J]) park(keepAlive time.Duration, alarms uint32) (woken bool) {
	s := w.s
	w.withdraw()
	switch {
	case w.kind == spawned:
	case w.kind == permanent && s.cfg.Threads.custom():
		keepAlive = Never
	default:
		keepAlive = s.cfg.KeepAlive
	}
	s.mu.Lock()
	if s.alarms.Load() != alarms {
		s.mu.Unlock()
		return true // WakeAll or Stop came after the Runner chose keepAlive
	}
	if keepAlive <= 0 {
		s.mu.Unlock()
		return false
	}
	if w.until = Never; keepAlive != Never {
		w.until = later(s.Now(), keepAlive)
	}
	w.mode.Store(0)
	s.markIdle(w)
	s.free.Add(1)
	s.searching.Add(-1)
	s.mu.Unlock()
	s.lastLook()
	s.Watch(keepAlive)
	w.report(nil)
	woken = <-w.wakeup
	w.mode.Store(slotted)
	return woken
}

// nap sleeps until the next tick, on behalf of a thief that has been finding only jobs
// too short to steal. It stays counted as searching, so their owners pay for no
// wake-up, and no processor is kept polling.
func (s *Scheduler[J]) nap() {
	if bubble.Inside() {
		return // the clock would stand still
	}
	// Count, then look. Signal and Stop do the reverse.
	s.napping.Add(1)
	defer s.napping.Add(-1)
	if !s.src.Pending() && !s.stopping.Load() {
		s.Watch(Tick / 2)
		<-s.napOver
		if s.napping.Load() > 1 {
			s.endNap()
		}
	}
}

// endNap wakes the napping workers, each of which wakes the next.
func (s *Scheduler[J]) endNap() {
	if s.napping.Load() > 0 {
		select {
		case s.napOver <- struct{}{}:
		default:
		}
	}
}

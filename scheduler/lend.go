package scheduler

import (
	"sync/atomic"

	"github.com/magpie/magpie/internal/hidden"
)

// A goroutine that wants a job done can borrow a worker and do the job itself,
// which saves two hand-offs. A lent worker stays on the idle list, and whoever
// moves its state from parked, by CAS, has it. Each borrower comes back to the
// worker that it had last, so borrowers share no lock, and write only one word
// in common: the count of free slots.

// A seat remembers the worker that was last lent for some hints.
type seat[J any] struct{ atomic.Pointer[Worker[J]] }

// seats is more than the threads that run at once on most machines.
const seats = 61

// Borrow lends the caller a worker and a slot, so that it can run a job itself
// without waking anyone. It returns the worker's Runner, or nil if workers have
// pinned threads or hooks, or if no slot is free and force is not set. A forced
// slot is one too many, until some worker finishes its job and parks. Unless force
// is set, a scheduler that may have no spares lends only a worker that New made.
//
// hint is any number that tells concurrent callers apart. The caller must call
// [Worker.Leave] afterwards. Start and Stop of the Runner are not called.
func (s *Scheduler[J]) Borrow(hint uint, force bool) Runner[J] {
	return s.lend(&s.seats[hint%seats], force || s.cfg.MaxSpares > 0, force)
}

// Seated reports whether Borrow is likely to take no lock. Only this module can call it.
func (s *Scheduler[J]) Seated(_ hidden.Call, hint uint) bool {
	w := s.seats[hint%seats].Load()
	return w != nil && w.parked.Load() && (w.kind == permanent || s.free.Load() <= 0)
}

// Enter is Borrow of a free slot, but takes a lock. If create is set it makes a
// worker if it must, spares or none. Otherwise it lends only one that New made.
func (s *Scheduler[J]) Enter(create bool) Runner[J] { return s.lend(nil, create, false) }

func (s *Scheduler[J]) lend(at *seat[J], create, force bool) Runner[J] {
	if s.cfg.Threads.custom() || s.stopping.Load() {
		return nil
	}
	ok, forced := s.takeSlot(force)
	if !ok {
		return nil
	}
	var w *Worker[J]
	if at != nil {
		w = at.Load()
	}
	// With a slot free, prefer a permanent worker, for its small index.
	if w == nil || w.kind != permanent && !forced || !w.take() {
		if w = s.reseat(at, create); w == nil {
			s.free.Add(1)
			s.lastLook()
			return nil
		}
	}
	w.takenBack = 0
	if w.setAdded(forced); forced {
		s.lastLook() // until now the slot has seemed to be taken in turn
	}
	return w.runner
}

// reseat takes a parked worker or makes a temporary one, and puts it in the seat,
// if there is one.
func (s *Scheduler[J]) reseat(at *seat[J], create bool) (w *Worker[J]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Load() {
		return nil
	}
	for idle := range s.idle.All() {
		if idle.kind != permanent {
			break
		}
		if idle.take() {
			w = idle
			break
		}
	}
	if at != nil {
		if old := at.Swap(nil); old != nil && old.kind == temporary && old.take() {
			if w == nil {
				w = old
			} else {
				s.remove(old)
			}
		}
	}
	if w == nil && create {
		w = s.newWorker(temporary)
		w.seat = at
	}
	if at != nil {
		at.Store(w)
	}
	return w
}

// Leave returns a worker that Borrow or Enter lent.
func (w *Worker[J]) Leave() {
	s := w.s
	w.setAdded(false)
	if w.offers.shrink(); w.kind == temporary && w.seat == nil {
		w.withdraw()
	}
	// Park, then look at the seat and at stopping. reseat and Stop write those,
	// then try to take the worker, so one side deals with it.
	w.parked.Store(true)
	s.free.Add(1)
	if s.stopping.Load() || w.kind == temporary && (w.seat == nil || w.seat.Load() != w) {
		s.mu.Lock()
		s.dismiss(w)
		s.mu.Unlock()
	}
	s.lastLook()
}

// dismiss removes a temporary worker, or wakes another to consult its Runner,
// if it is parked. s.mu is held.
func (s *Scheduler[J]) dismiss(w *Worker[J]) {
	switch {
	case !w.take():
	case w.kind == temporary:
		s.remove(w)
	default:
		s.free.Add(-1)
		s.unpark(w)
	}
}

// Assign starts a worker that runs job and stops, whether or not a slot is free.
// It is not a spare, and fails only if the thread budget is spent.
func (s *Scheduler[J]) Assign(job *J) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.startInSlot(temporary, job, nil)
}

// Dispatch stands in for Borrow where the caller's thread will not do. If a slot
// is free and no worker or spare can fill it, it is Assign.
func (s *Scheduler[J]) Dispatch(job *J) (started bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.cfg.Threads.custom() && !s.cfg.Threads.Unlocked || s.searching.Load() > 0 || s.fill() {
		return false, nil
	}
	err = s.startInSlot(temporary, job, nil)
	return err == nil, err
}

// Overstaff wakes or starts a worker even though no slot is free, and reports
// whether it could. While it is one too many, that worker takes only outside work.
func (s *Scheduler[J]) Overstaff() bool {
	defer s.lastLook() // a slot that was free has seemed taken
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.overstaff(true)
}

// standIn adds a worker for the jobs of one that has blocked, if the slots that
// should be free are all forced. Those who forced them may be waiting for the jobs.
func (s *Scheduler[J]) standIn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A failure has hidden a slot for a moment, so look again, as fill does.
	for s.searching.Load() == 0 && s.unforced() > 0 && !s.overstaff(false) && s.anyParked() {
	}
}

// overstaff is Overstaff, for outside work or to stand in. s.mu is held.
func (s *Scheduler[J]) overstaff(outside bool) bool {
	s.free.Add(-1)
	if s.recruit(outside, !outside) {
		return true
	}
	s.free.Add(1)
	return false
}

// setAdded records whether w holds a slot that was forced for outside work.
func (w *Worker[J]) setAdded(added bool) {
	if w.forced.Load() != added {
		w.forced.Store(added)
	}
	count(&w.s.extra, &w.extra, added)
	count(&w.s.added, &w.added, added)
}

// count sets flag, and keeps total the number of such flags that are set.
func count(total *atomic.Int32, flag *bool, set bool) {
	if *flag == set {
		return
	}
	if *flag = set; set {
		total.Add(1)
	} else {
		total.Add(-1)
	}
}

// Nudge makes Wanted true for every worker.
func (s *Scheduler[J]) Nudge() {
	for w := range s.table.all() {
		w.want()
	}
}

package scheduler

import "sync/atomic"

// A goroutine that wants a job done can borrow a worker and do the job itself,
// which saves two hand-offs. A lent worker stays on the idle list, and whoever
// moves its state from parked, by CAS, has it. Each borrower comes back to the
// worker that it had last, so borrowers share no lock.

// A seat remembers the worker that was last lent for some hints.
type seat[J any] struct{ atomic.Pointer[Worker[J]] }

// seats is more than the threads that run at once on most machines.
const seats = 61

// Borrow lends the caller a worker, so that it can run a job itself without waking
// anyone. If all that New made are in use, it makes another if grow is set. It returns
// nil if it has none, or if workers have pinned threads or hooks.
//
// hint is any number that tells concurrent callers apart. The worker has no slot: see
// [Worker.Occupy]. Start and Stop of its Runner are not called. [Worker.Leave] must follow.
func (s *Scheduler[J]) Borrow(hint uint, grow bool) *Worker[J] {
	if s.cfg.Threads.custom() || s.stopping.Load() {
		return nil
	}
	at := &s.seats[hint%seats]
	w := at.Load()
	// Prefer a permanent worker, for its small index.
	if w == nil || w.kind == temporary && (!grow || s.free.Load() > 0 && s.anyPermanent()) || !w.take() {
		if w = s.reseat(at, grow); w == nil {
			return nil
		}
	}
	w.takenBack = 0
	return w
}

// anyPermanent reports whether one of the first few permanent workers could be taken.
func (s *Scheduler[J]) anyPermanent() bool {
	g := s.table.load()[0]
	for i := range min(int(s.slots.Load()), groupSize) {
		if w := g.workers[i].Load(); w != nil && w.kind == permanent && w.parked.Load() {
			return true
		}
	}
	return false
}

// reseat takes a parked worker or makes a temporary one, and puts it in the seat.
func (s *Scheduler[J]) reseat(at *seat[J], grow bool) (w *Worker[J]) {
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
	if old := at.Swap(nil); old != nil && old.kind == temporary && old.take() {
		if w == nil && grow {
			w = old
		} else {
			s.remove(old)
		}
	}
	if w == nil && grow {
		w, _ = s.newWorker(temporary) // cannot fail: it needs no thread
		w.seat = at
	}
	at.Store(w)
	return w
}

// Hire returns a worker for a stand-in, with no slot: see [Worker.Occupy]. It fails if
// that needs a thread and the budget is spent, or if asSpare is set and MaxSpares
// allows no more. [Worker.Go] or [Worker.Leave] must follow.
func (s *Scheduler[J]) Hire(asSpare bool) (*Worker[J], error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !asSpare {
		return s.newWorker(standIn)
	}
	if !s.mayAddSpare() {
		// An idle spare can make room. They are listed last.
		last := s.idle.Back()
		if last == nil || last.Value.kind != spare || !s.evict(last.Value) {
			return nil, errNoSpare
		}
	}
	return s.newWorker(spareStandIn)
}

// mayAddSpare reports whether MaxSpares allows one more. s.mu is held.
func (s *Scheduler[J]) mayAddSpare() bool {
	return s.count[spare]+s.count[spareStandIn] < s.cfg.MaxSpares
}

// Go calls job on a new goroutine of the hired worker w, between Start and Stop of its
// Runner. w then runs any jobs that are left in its deque, and ends.
func (w *Worker[J]) Go(job func()) { go w.live(life{only: job}) }

// Occupy makes sure that a borrowed or hired worker has a slot, if one is free or force
// is set, and reports whether it has. A forced slot is one too many, until some worker
// finishes its job and parks. A worker that goes without one is given one by force when
// it first blocks or shows thieves a job.
func (w *Worker[J]) Occupy(force bool) bool {
	if w.mode.Load()&slotted != 0 {
		return true
	}
	if !w.s.takeSlot(force) {
		return false
	}
	if w.mode.Or(slotted)&slotted != 0 {
		w.s.free.Add(1) // w was quiet, and the monitor has just given it one
		w.s.lastLook()
	}
	return true
}

// Admit reports whether a worker may steal without making one too many, which is while no
// slot is forced. An idle worker asks before each visit to the others.
func (s *Scheduler[J]) Admit() bool {
	// Leave the mark, then look at the slots. So whoever forces a slot and then calls
	// Admitted either keeps the worker out or learns of it.
	if !s.admitted.Load() {
		if s.free.Load() < 0 {
			return false
		}
		s.admitted.Store(true)
	}
	return s.free.Load() >= 0
}

// Admitted reports whether [Scheduler.Admit] may have let a worker in since the last call.
// If not, a count of the thieves that was made after that call still holds.
func (s *Scheduler[J]) Admitted() bool { return s.admitted.Swap(false) }

// drain runs the jobs in the deque of a worker that has no loop, even if one of them
// calls runtime.Goexit. They would be lost with the worker.
func (w *Worker[J]) drain() {
	if w.Len() == 0 {
		return
	}
	defer w.drain()
	for job := w.Pop(); job != nil; job = w.Pop() {
		w.runner.Run(job)
	}
}

// Leave returns a worker that was borrowed, or hired and not used. It first runs any
// jobs that are left in its deque.
func (w *Worker[J]) Leave() {
	if w.Len() > 0 {
		defer w.Leave()
		w.drain()
		return
	}
	s := w.s
	w.offers.shrink()
	slot := w.mode.Swap(0)&slotted != 0
	// Park, then look at the seat, at stopping and at expired. reseat, Stop and evict
	// write those, then try to take the worker, so one side deals with it.
	w.parked.Store(true)
	if slot {
		s.free.Add(1)
	}
	if s.stopping.Load() || w.kind != permanent && (w.seat == nil || w.seat.Load() != w) {
		s.mu.Lock()
		s.dismiss(w)
		s.mu.Unlock()
	} else if w.expired.Load() {
		s.alert()
	}
	s.lastLook()
}

// dismiss removes a worker that has no loop, or wakes another to consult its Runner,
// if it is parked. s.mu is held.
func (s *Scheduler[J]) dismiss(w *Worker[J]) {
	switch {
	case !w.take():
	case w.kind >= temporary || w.dormant && s.stopping.Load() && s.backlog(1) == 0:
		s.remove(w)
	default:
		s.free.Add(-1)
		s.unpark(w)
	}
}

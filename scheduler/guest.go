package scheduler

// Enter lends the caller a parked worker and a free slot, so that it can run
// a job itself without waking anyone. It returns the worker's Runner, or nil
// if there is none to lend or if workers have pinned threads or hooks. If
// create is set, Enter makes a worker when a slot is free and none is parked.
//
// The caller must call [Worker.Leave] afterwards. Start and Stop of the Runner
// are not called.
func (s *Scheduler[J]) Enter(create bool) Runner[J] {
	if s.cfg.Threads.custom() || s.free.Load() <= 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.free.Load() <= 0 || s.stopping.Load() {
		return nil
	}
	if l := s.idle.Front(); l != nil && l.Value.kind == permanent {
		s.unlist(l.Value)
		return l.Value.runner
	}
	if create {
		return s.newWorker(visitor).runner
	}
	return nil
}

// Leave returns a worker that Enter lent.
func (w *Worker[J]) Leave() {
	s := w.s
	if w.kind == visitor {
		s.removeWorker(w)
		return
	}
	w.withdraw()
	s.mu.Lock()
	s.enlist(w)
	if s.stopping.Load() {
		s.rouse(w)
	}
	s.mu.Unlock()
	s.lastLook()
}

// Dispatch stands in for Enter where workers have pinned threads or hooks. If a
// slot is free and no worker or spare can fill it, it starts a worker that runs
// job and stops. It fails if the thread budget is spent.
func (s *Scheduler[J]) Dispatch(job *J) (started bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.cfg.Threads.custom() || s.free.Load() <= 0 || s.searching.Load() > 0 || s.recruit() {
		return false, nil
	}
	err = s.start(visitor, job, nil)
	return err == nil, err
}

// Overstaff wakes or starts a worker even though no slot is free, and reports
// whether it could. That worker looks for outside work first.
func (s *Scheduler[J]) Overstaff() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.recruit()
}

// Nudge makes Wanted true for every worker.
func (s *Scheduler[J]) Nudge() {
	for w := range s.table.all() {
		w.want()
	}
}

package scheduler

import (
	"iter"
	"math"
)

// Stats describes a scheduler, or one worker, at about one moment.
type Stats struct {
	Active  int64 // workers that run a job or look for one
	Idle    int64 // parked workers
	Blocked int64 // workers between Block and Unblock
	Spares  int64 // spares and stand-ins, in any of those states
	Queued  int64 // jobs in deques, or on offer

	// Counted since New.
	Steals       int64
	FailedSteals int64 // rounds of the victims that brought nothing
	Wakeups      int64 // workers woken or started to look for a job
}

func (s *Stats) add(o Stats) {
	s.Active += o.Active
	s.Idle += o.Idle
	s.Blocked += o.Blocked
	s.Spares += o.Spares
	s.Queued += o.Queued
	s.Steals += o.Steals
	s.FailedSteals += o.FailedSteals
}

// Stats describes w. Any goroutine may call it.
func (w *Worker[J]) Stats() Stats {
	st := Stats{
		Queued:       int64(w.deque.Len() + w.offered(math.MaxInt)),
		Steals:       w.steals.Load(),
		FailedSteals: w.failedSteals.Load(),
	}
	switch {
	case w.Blocked():
		st.Blocked = 1
	case !w.parked.Load():
		st.Active = 1
	case w.kind < temporary: // else it only waits to be lent again
		st.Idle = 1
	}
	if w.kind == spare || w.kind >= standIn {
		st.Spares = 1
	}
	return st
}

// Stats returns the scheduler's totals.
func (s *Scheduler[J]) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := s.past
	for w := range s.table.all() {
		st.add(w.Stats())
	}
	return st
}

// Working returns the sum of Active and Blocked in [Scheduler.Stats], in a time that does
// not grow with the number of stand-ins.
func (s *Scheduler[J]) Working() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.live
	for w := range s.idle.All() {
		if w.parked.Load() {
			n--
		}
	}
	for i := range s.seats {
		if w := s.seats[i].Load(); w != nil && w.kind == temporary && w.parked.Load() {
			n--
		}
	}
	return n
}

// Workers yields the workers in order of index, but for those that only wait to be
// lent again.
func (s *Scheduler[J]) Workers() iter.Seq[*Worker[J]] {
	return func(yield func(*Worker[J]) bool) {
		for w := range s.table.all() {
			if (w.kind < temporary || !w.parked.Load()) && !yield(w) {
				return
			}
		}
	}
}

// Worker returns the worker with the given index, or nil.
func (s *Scheduler[J]) Worker(index int) *Worker[J] { return s.table.at(index) }

// Victims yields the workers that thieves could take a job from.
func (s *Scheduler[J]) Victims() iter.Seq[*Worker[J]] {
	return func(yield func(*Worker[J]) bool) {
		for w := range s.table.stocked() {
			if w.hasJobs() && !yield(w) {
				return
			}
		}
	}
}

// Free returns the number of free slots, which is negative if some were forced.
func (s *Scheduler[J]) Free() int { return int(s.free.Load()) }

// Wakeable reports whether a free slot could be filled, by a parked worker or a new spare.
func (s *Scheduler[J]) Wakeable() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mayAddSpare() || s.anyParked() // a listed worker may be lent
}

// Searching reports whether some worker is looking for a job. While none is, the jobs
// that were signalled have found no slot or no worker.
func (s *Scheduler[J]) Searching() bool { return s.searching.Load() > 0 }

// Crowded reports whether so many workers are blocked that some are likely to have woken,
// and to be waiting for a processor. To poll for long would keep it from them.
func (s *Scheduler[J]) Crowded() bool { return int64(s.blocked.Load()) > 4*int64(s.slots.Load()) }

package scheduler

import (
	"iter"
	"math"
)

// Stats describes a scheduler, or one worker, at about one moment.
type Stats struct {
	Active  int64 // workers that hold a slot
	Idle    int64 // parked workers
	Blocked int64 // workers between Block and Unblock
	Spares  int64 // spares, in any of those states
	Queued  int64 // jobs in deques, or on offer

	// Counted since New.
	Steals       int64
	FailedSteals int64 // rounds of the victims that brought nothing
	Wakeups      int64 // workers woken or started to look for a job
}

func (s *Stats) add(o Stats) {
	s.Blocked += o.Blocked
	s.Queued += o.Queued
	s.Steals += o.Steals
	s.FailedSteals += o.FailedSteals
}

// stats returns the part of a worker's Stats that needs no lock.
func (w *Worker[J]) stats() Stats {
	return Stats{
		Blocked:      int64(min(w.blocked.Load(), 1)),
		Queued:       int64(w.deque.Len() + w.offered(math.MaxInt)),
		Steals:       w.steals.Load(),
		FailedSteals: w.failedSteals.Load(),
	}
}

// Stats returns the scheduler's totals.
func (s *Scheduler[J]) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := s.past
	for w := range s.table.all() {
		st.add(w.stats())
		if w.kind != temporary && w.parked.Load() {
			st.Idle++
		}
	}
	st.Active = int64(s.slots.Load()) - int64(s.free.Load())
	st.Spares = int64(s.count[spare])
	return st
}

// Workers yields the Runner and Stats of each worker, in order of index.
func (s *Scheduler[J]) Workers() iter.Seq2[Runner[J], Stats] {
	return func(yield func(Runner[J], Stats) bool) {
		for w := range s.table.all() {
			st := w.stats()
			s.mu.Lock()
			runner := w.runner
			s.mu.Unlock()
			if w.parked.Load() {
				if w.kind == temporary {
					continue // it only waits to be lent again
				}
				st.Idle = 1
			}
			st.Active = max(1-st.Idle-st.Blocked, 0)
			if w.kind == spare {
				st.Spares = 1
			}
			if !yield(runner, st) {
				return
			}
		}
	}
}

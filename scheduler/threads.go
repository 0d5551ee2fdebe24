package scheduler

import (
	"errors"
	"fmt"

	"github.com/magpie/magpie/internal/osthread"
)

// Threads says how workers relate to operating system threads. By default each
// is locked to one thread for life, and on Linux the thread is named after the
// pool and the worker's index. On WebAssembly nothing is locked.
//
// With Pin or a hook, every task runs on a thread that has had them. Otherwise a
// caller that works on its own run, a spare and a stand-in are plain goroutines.
type Threads struct {
	// Pin binds each worker's thread to one of the CPUs that the process may
	// use: the one with the fewest workers of this pool, and among those the
	// fewest of any pool. It is an error on systems other than Linux.
	//
	// A child process that a task starts inherits the binding, and so has one
	// CPU. To give it them all, start it from a new goroutine.
	Pin bool

	// Unlocked makes workers plain goroutines. They wake faster, draw nothing
	// from the thread budget, and may share an iter.Pull iterator with other
	// goroutines.
	Unlocked bool

	// OnStart and OnStop, if not nil, run on the worker's own thread before
	// its first task and after its last. A panic in either is logged.
	// OnStart must not wait for work in its own pool.
	//
	// A hook may change its thread, say its priority or its namespace. So the
	// thread ends with the worker and never runs another goroutine, and a child
	// process that it started with Pdeathsig then gets that signal. An Unlocked
	// worker has no thread of its own, and its hooks must change none.
	OnStart, OnStop func(worker int)
}

// custom reports whether a worker's thread differs from any other.
func (t Threads) custom() bool { return t.Pin || t.hooked() }

func (t Threads) hooked() bool { return t.OnStart != nil || t.OnStop != nil }

// cpus returns the CPUs to pin workers to, or nil.
func (t Threads) cpus() ([]int, error) {
	if !t.Pin {
		return nil, nil
	}
	if t.Unlocked {
		return nil, errors.New("scheduler: Threads.Pin needs locked threads: clear Pin or Unlocked")
	}
	cpus, err := osthread.CPUs()
	if err != nil {
		return nil, pinError(err)
	}
	return cpus, nil
}

func pinError(err error) error {
	return fmt.Errorf("scheduler: cannot Pin threads: %w", err)
}

// SetThreadBudget limits the threads that all pools and executors together may
// lock, and returns the previous limit. The initial limit is 4096, because Go
// ends a program that reaches 10,000 threads. Past the limit no pool can be
// made and no further worker starts; those running carry on.
//
// The budget does not follow [runtime/debug.SetMaxThreads]. A program that
// lowers that limit must lower the budget too, leaving room for the threads of
// its other goroutines, or a burst of blocking tasks can end the process.
//
// A negative n changes nothing, and so reads the limit.
func SetThreadBudget(n int) (previous int) {
	if n < 0 {
		return osthread.Budget()
	}
	return osthread.SetBudget(n)
}

// Reserve sets aside enough of the thread budget that Spawn cannot fail while
// there are fewer than n workers. It replaces the previous reservation.
func (s *Scheduler[J]) Reserve(n int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Load() {
		return errStopped
	}
	return s.hold(s.threads, n)
}

var (
	errStopped = errors.New("scheduler: stopped")
	errNoSpare = errors.New("scheduler: MaxSpares allows no more")
)

// hold sets the number of threads and the reservation, and settles the
// difference with the budget. It can fail only when one grows. s.mu is held.
func (s *Scheduler[J]) hold(threads, reserved int) error {
	if !s.cfg.Threads.Unlocked {
		if err := s.lease.Set(max(threads, reserved)); err != nil {
			return fmt.Errorf("scheduler: %w", err)
		}
	}
	s.threads, s.reserved = threads, reserved
	return nil
}

package osthread

import (
	"fmt"
	"sync/atomic"
)

// DefaultBudget leaves most of Go's fatal limit of 10,000 threads to the rest
// of the program.
const DefaultBudget = 4096

var (
	raised atomic.Int64 // the budget less DefaultBudget
	used   atomic.Int64
)

// SetBudget sets the number of threads that may be locked, and returns the
// previous number.
func SetBudget(n int) int {
	return int(raised.Swap(int64(n)-DefaultBudget) + DefaultBudget)
}

// Budget returns the number of threads that may be locked.
func Budget() int { return int(raised.Load() + DefaultBudget) }

// Acquire takes n threads from the budget, or none, and reports which.
func Acquire(n int) bool {
	for {
		u := used.Load()
		if int64(n) > int64(Budget())-u {
			return false
		}
		if used.CompareAndSwap(u, u+int64(n)) {
			return true
		}
	}
}

// Release returns n threads to the budget.
func Release(n int) { used.Add(-int64(n)) }

// Spent reports whether Acquire(1) would fail.
func Spent() bool { return used.Load() >= int64(Budget()) }

// A Lease is one owner's part of the budget. The zero Lease holds nothing.
type Lease struct{ held atomic.Int64 }

// Set makes the lease one of n threads, or fails and leaves it as it was. Calls must
// not overlap.
func (l *Lease) Set(n int) error {
	if more := n - int(l.held.Load()); more <= 0 {
		Release(-more)
	} else if !Acquire(more) {
		return BudgetError(more)
	}
	l.held.Store(int64(n))
	return nil
}

// End gives the threads back.
func (l *Lease) End() { Release(int(l.held.Swap(0))) }

// BudgetError explains why Acquire(n) failed.
func BudgetError(n int) error {
	return fmt.Errorf("%d more locked threads would exceed the thread budget of %d, of which %d are in use: "+
		"use fewer workers, set Threads.Unlocked, or call scheduler.SetThreadBudget", n, Budget(), used.Load())
}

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

// BudgetError explains why Acquire(n) failed.
func BudgetError(n int) error {
	return fmt.Errorf("%d more locked threads would exceed the thread budget of %d, of which %d are in use: "+
		"use fewer workers, set Threads.Unlocked, or call scheduler.SetThreadBudget", n, Budget(), used.Load())
}

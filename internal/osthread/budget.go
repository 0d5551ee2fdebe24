package osthread

import (
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"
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
	if acquire(n) {
		return true
	}
	recall()
	return acquire(n)
}

func acquire(n int) bool {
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

// A loan is a thread that a brief user has left counted in used, so that the next
// need not write to that shared word. Whoever clears it owns the thread.
var loans [61]struct {
	idle atomic.Bool
	_    cpu.CacheLinePad
}

// Borrow is Acquire(1) for a brief use. hint tells concurrent callers apart.
func Borrow(hint uint) bool {
	return used.Load() <= int64(Budget()) && loans[hint%uint(len(loans))].idle.Swap(false) || Acquire(1)
}

// Return undoes Borrow.
func Return(hint uint) {
	if loans[hint%uint(len(loans))].idle.Swap(true) {
		Release(1)
	}
}

// recalling makes a recall wait for another, which may have cleared a loan and
// have yet to release its thread.
var recalling sync.Mutex

// recall releases the idle loans.
func recall() {
	recalling.Lock()
	defer recalling.Unlock()
	for i := range loans {
		if idle := &loans[i].idle; idle.Load() && idle.Swap(false) {
			Release(1)
		}
	}
}

// Spent reports whether Acquire(1) would fail.
func Spent() bool {
	recall()
	return used.Load() >= int64(Budget())
}

// BudgetError explains why Acquire(n) failed.
func BudgetError(n int) error {
	return fmt.Errorf("%d more locked threads would exceed the thread budget of %d, of which %d are in use: "+
		"use fewer workers, set Threads.Unlocked, or call scheduler.SetThreadBudget", n, Budget(), used.Load())
}

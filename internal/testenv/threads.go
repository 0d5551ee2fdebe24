package testenv

import (
	"testing"

	"github.com/magpie/magpie/internal/osthread"
)

// LimitThreads sets the thread budget for the rest of the test.
func LimitThreads(t *testing.T, n int) {
	previous := osthread.SetBudget(n)
	t.Cleanup(func() { osthread.SetBudget(previous) })
}

// FreeThreads returns how much of the thread budget is unused.
func FreeThreads() (n int) {
	for osthread.Acquire(1) {
		n++
	}
	osthread.Release(n)
	return n
}

package testenv

import (
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/magpie/magpie/internal/osthread"
)

// NeedThreads skips the test on a system that has no threads to lock.
func NeedThreads(t *testing.T) {
	if !osthread.CanLock {
		t.Skip("nothing is locked to a thread here")
	}
}

// NeedPreemption skips a test whose tasks compute until something else has happened, on a
// system where nothing else could.
func NeedPreemption(t *testing.T) {
	if runtime.GOARCH == "wasm" {
		t.Skip("WebAssembly does not preempt")
	}
}

// LimitThreads sets the thread budget for the rest of the test.
func LimitThreads(t *testing.T, n int) {
	NeedThreads(t)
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

// Goroutines is runtime.NumGoroutine, less those in which Go waits for JavaScript's events.
// They come and go with the process's timers.
func Goroutines() int {
	if runtime.GOOS != "js" {
		return runtime.NumGoroutine()
	}
	var dump strings.Builder
	pprof.Lookup("goroutine").WriteTo(&dump, 2)
	return runtime.NumGoroutine() - strings.Count(dump.String(), "\nruntime.handleEvent(")
}

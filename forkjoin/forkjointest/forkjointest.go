// Package forkjointest helps to test code that uses packages forkjoin and
// parallel. [Context] gives a test a pool of its own. [Check] looks for data
// races, misused tasks, and results that depend on the order of parallel work.
package forkjointest

import (
	"context"
	"testing"

	"github.com/magpie/magpie/forkjoin"
)

// Context returns tb's context with a pool of its own, which is closed when the
// test ends. It leaves no goroutine behind, so it suits testing/synctest, and a
// leak check that runs in a cleanup registered earlier, or in TestMain.
func Context(tb testing.TB) context.Context {
	tb.Helper()
	pool, err := forkjoin.New(forkjoin.Config{Name: tb.Name()})
	if err != nil {
		tb.Fatalf("forkjointest.Context: %v", err)
	}
	tb.Cleanup(func() {
		if err := pool.Close(); err != nil {
			tb.Errorf("forkjointest.Context: %v", err)
		}
	})
	return forkjoin.WithPool(tb.Context(), pool)
}

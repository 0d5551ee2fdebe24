package osthread_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/magpie/magpie/internal/osthread"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// limit sets the budget for one test, which must give it all back.
func limit(t *testing.T, n int) {
	previous := osthread.SetBudget(n)
	t.Cleanup(func() {
		defer osthread.SetBudget(previous)
		osthread.SetBudget(n)
		require.True(t, osthread.Acquire(n), "a thread was lost")
		assert.True(t, osthread.Spent(), "a thread was given back twice")
		osthread.Release(n)
	})
}

func TestAReturnedThreadServesAnyone(t *testing.T) {
	limit(t, 1)
	require.True(t, osthread.Borrow(1))
	assert.True(t, osthread.Spent())
	assert.False(t, osthread.Borrow(1) || osthread.Borrow(2) || osthread.Acquire(1))
	osthread.Return(1)

	require.True(t, osthread.Borrow(2))
	osthread.Return(2)
	assert.False(t, osthread.Spent())
}

func TestBorrowersMayShareAHint(t *testing.T) {
	limit(t, 2)
	require.True(t, osthread.Borrow(7))
	require.True(t, osthread.Borrow(7))
	assert.False(t, osthread.Borrow(7))
	osthread.Return(7)
	osthread.Return(7)
}

func TestALoanDoesNotOutlastALoweredBudget(t *testing.T) {
	limit(t, 1)
	require.True(t, osthread.Borrow(3))
	osthread.Return(3)
	osthread.SetBudget(0)
	assert.False(t, osthread.Borrow(3))
}

func TestBorrowNeverPassesTheBudget(t *testing.T) {
	limit(t, 3)
	var inUse, loans atomic.Int32
	var wg sync.WaitGroup
	for i := range uint(8) {
		wg.Go(func() {
			for range 1000 {
				if osthread.Borrow(i / 2) {
					assert.LessOrEqual(t, inUse.Add(1), int32(3))
					loans.Add(1)
					inUse.Add(-1)
					osthread.Return(i / 2)
				}
			}
		})
	}
	wg.Wait()
	assert.Positive(t, loans.Load())
}

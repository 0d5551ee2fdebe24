package osthread_test

import (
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

func TestALeaseGrowsOnlyWithinTheBudgetAndGivesItAllBack(t *testing.T) {
	limit(t, 3)
	var a, b osthread.Lease
	require.NoError(t, a.Set(2))
	assert.ErrorContains(t, b.Set(2), "thread budget")
	require.NoError(t, a.Set(1))
	require.NoError(t, b.Set(2))
	assert.True(t, osthread.Spent())
	a.End()
	b.End()
	b.End()
}

package osthread_test

import (
	"math"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/magpie/magpie/internal/osthread"
	"github.com/stretchr/testify/assert"
)

func TestAcquireNeverPassesTheBudget(t *testing.T) {
	defer osthread.SetBudget(osthread.SetBudget(100))
	assert.False(t, osthread.Acquire(math.MaxInt))

	var taken atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for osthread.Acquire(3) {
				taken.Add(3)
			}
		})
	}
	wg.Wait()
	assert.EqualValues(t, 99, taken.Load())
	assert.ErrorContains(t, osthread.BudgetError(3), "budget of 100, of which 99 are in use")
	osthread.Release(99)
}

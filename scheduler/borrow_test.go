package scheduler_test

import (
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// borrow returns the worker that Borrow lends, or nil.
func (c *crew) borrow(hint uint, force bool) *worker {
	if r := c.Borrow(hint, force); r != nil {
		return r.(*runner).w
	}
	return nil
}

func TestBorrowersComeBackToTheirWorkers(t *testing.T) {
	bubble(t, config{Workers: 2}, func(t *testing.T, c *crew) {
		a, b := c.borrow(1, false), c.borrow(2, false)
		require.True(t, a != nil && b != nil && a != b)
		assert.Equal(t, stats{Active: 2}, c.census())
		assert.Nil(t, c.borrow(3, false), "no slot is free")
		a.Leave()
		b.Leave()
		assert.Same(t, b, c.borrow(2, false))
		assert.Same(t, a, c.borrow(1, false))
		a.Leave()
		b.Leave()
		assert.Equal(t, stats{Idle: 2}, c.census())
		assert.Zero(t, c.Stats().Wakeups)
	})
}

func TestAForcedSlotIsSurplusWhileEveryWorkerIsBusy(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		busy := c.occupy(t, 1)
		w := c.borrow(0, true)
		assert.Equal(t, 1, w.Index())
		assert.True(t, w.Surplus())
		assert.Equal(t, stats{Active: 2}, c.census())
		busy.Open()
		assert.Equal(t, stats{Active: 1, Idle: 1}, c.census())
		assert.False(t, w.Surplus())
		w.Leave()

		w = c.borrow(0, true)
		assert.Equal(t, 0, w.Index(), "a free slot comes with a permanent worker")
		w.Leave()
	})
}

func TestBorrowLendsNothingUnderHooksOrAfterStop(t *testing.T) {
	assert.Nil(t, start(t, config{Workers: 1, Threads: hooked}).borrow(0, true))
	c := start(t, config{Workers: 1})
	c.Stop()
	assert.Nil(t, c.borrow(0, true))
}

func TestABlockedWorkersJobRunsBesideAForcedSlot(t *testing.T) {
	bubble(t, config{Workers: 1, MaxSpares: 1}, func(t *testing.T, c *crew) {
		owner := c.borrow(0, false)
		owner.Block()
		other, forced := c.borrow(1, false), c.borrow(2, true)
		owner.Unblock()
		g := newGate(t)
		push(owner, g.opener)
		owner.Block()
		assert.False(t, g.opened(), "the only slot is in use")
		other.Leave()
		assert.True(t, g.opened())
		owner.Unblock()
		owner.Leave()
		forced.Leave()
	})
}

func TestAssignRunsOneJobWithNoFreeSlot(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		c.occupy(t, 1)
		queued, assigned := newGate(t), newGate(t)
		c.submit(queued.opener)
		open := job(assigned.opener)
		require.NoError(t, c.Assign(&open))
		assert.True(t, assigned.opened())
		assert.False(t, queued.opened())
		assert.Equal(t, stats{Active: 1}, c.census())
	})
}

func TestAssignSaysWhyItCannot(t *testing.T) {
	limitThreads(t, 1)
	c := start(t, config{Workers: 1})
	never := job(func(*worker) { t.Error("a refused job ran") })
	assert.ErrorContains(t, c.Assign(&never), "thread budget")
	c.finish()
	assert.ErrorContains(t, c.Assign(&never), "stopped")
}

func TestStopWaitsForATemporaryWorkerOnlyWhileItIsLent(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		first, returned, kept := c.borrow(0, true), c.borrow(1, true), c.borrow(2, true)
		first.Leave()
		returned.Leave()
		c.Stop()
		synctest.Wait()
		assert.False(t, testenv.Closed(c.Done()))
		kept.Leave()
		<-c.Done()
	})
}

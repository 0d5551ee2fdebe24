package scheduler_test

import (
	"testing"

	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

func TestOnDemandStartsOnlyTheWorkersThatJobsNeed(t *testing.T) {
	bubble(t, config{Workers: 4, OnDemand: true}, func(t *testing.T, c *crew) {
		c.borrow(0, false).Leave()
		assert.Equal(t, stats{Idle: 4}, c.census())
		assert.Zero(t, c.starts.Load())

		busy := c.occupy(t, 2)
		assert.Equal(t, stats{Active: 2, Idle: 2}, c.census())
		assert.EqualValues(t, 2, c.starts.Load()-c.stops.Load())
		busy.Open()
		assert.Equal(t, stats{Idle: 4}, c.census())
		assert.Equal(t, c.starts.Load(), c.stops.Load(), "no goroutine may stay in the bubble")
	})
}

func TestAnIdleWorkerOnDemandEndsAndComesBack(t *testing.T) {
	c := start(t, config{Workers: 1, OnDemand: true})
	c.do(nothing)
	testenv.Eventually(t, "its goroutine ends", func() bool { return c.stops.Load() == c.starts.Load() })
	c.do(func(w *worker) { assert.Zero(t, w.Index()) })
	assert.Greater(t, c.starts.Load(), int32(1))
}

func TestResizeGivesQueuedJobsTheNewSlots(t *testing.T) {
	bubble(t, config{Workers: 1, OnDemand: true}, func(t *testing.T, c *crew) {
		c.occupy(t, 1)
		g := newGate(t)
		c.submit(g.opener)
		assert.False(t, g.opened())
		c.Resize(3)
		assert.True(t, g.opened())
		assert.Equal(t, stats{Active: 1, Idle: 2}, c.census())
	})
}

func TestResizeLetsTheExcessFinishTheirJobs(t *testing.T) {
	bubble(t, config{Workers: 4, OnDemand: true}, func(t *testing.T, c *crew) {
		first, second, queued := c.occupy(t, 1), c.occupy(t, 1), newGate(t)
		assert.Equal(t, stats{Active: 2, Idle: 2}, c.census())
		c.Resize(1)
		c.submit(queued.opener)
		assert.Equal(t, stats{Active: 2}, c.census())
		first.Open()
		assert.False(t, queued.opened())
		second.Open()
		assert.True(t, queued.opened())
		assert.Equal(t, stats{Idle: 1}, c.census())
	})
}

func TestResizeKeepsToTheThreadBudget(t *testing.T) {
	limitThreads(t, 3)
	c := start(t, config{Workers: 2, OnDemand: true})
	c.Resize(8)
	assert.Equal(t, stats{Idle: 3}, c.Stats())
	c.Resize(1)
	assert.Equal(t, 2, testenv.FreeThreads())
}

func TestResizeIgnoresWhatItCannotDo(t *testing.T) {
	fixed, c := start(t, config{Workers: 2}), start(t, config{Workers: 2, OnDemand: true})
	fixed.Resize(3)
	c.Resize(0)
	c.Resize(-1)
	assert.Equal(t, stats{Idle: 2}, fixed.Stats())
	assert.Equal(t, stats{Idle: 2}, c.Stats())
	c.finish()
	c.Resize(3)
	assert.Zero(t, c.Stats().Idle)
}

package scheduler_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/internal/testenv"
	"github.com/magpie/magpie/scheduler"
	"github.com/stretchr/testify/assert"
)

func TestOnlyTheWorkersThatJobsNeedAreStarted(t *testing.T) {
	bubble(t, config{Workers: 4}, func(t *testing.T, c *crew) {
		c.borrow(0, false).Leave()
		assert.Equal(t, stats{Idle: 4}, c.census())
		assert.Zero(t, c.starts.Load())

		busy := c.occupy(t, 2)
		assert.Equal(t, stats{Active: 2, Idle: 2}, c.census())
		assert.EqualValues(t, 2, c.starts.Load()-c.stops.Load())
		busy.Open()
		assert.Equal(t, stats{Idle: 4}, c.census())
		assert.Equal(t, c.starts.Load(), c.stops.Load(), "with no KeepAlive, no goroutine stays")
	})
}

func TestAnIdleWorkerEndsAfterKeepAliveAndComesBack(t *testing.T) {
	bubble(t, config{Workers: 1, KeepAlive: time.Minute}, func(t *testing.T, c *crew) {
		for range 3 {
			c.do(nothing)
			time.Sleep(time.Minute - 1)
			assert.Equal(t, 1, c.goroutines())
		}
		assert.EqualValues(t, 1, c.starts.Load(), "each job starts the time afresh")
		time.Sleep(time.Nanosecond)
		assert.Zero(t, c.goroutines())
		c.do(func(w *worker) { assert.Zero(t, w.Index()) })
		assert.EqualValues(t, 2, c.starts.Load())
	})
}

func TestAWorkerThatIsLentAsItsTimeRunsOutEndsOnItsReturn(t *testing.T) {
	bubble(t, config{Workers: 1, KeepAlive: time.Second}, func(t *testing.T, c *crew) {
		c.do(nothing)
		synctest.Wait()
		w := c.borrow(0, false)
		time.Sleep(time.Minute)
		assert.Equal(t, 1, c.goroutines())
		w.Leave()
		time.Sleep(scheduler.Tick)
		assert.Zero(t, c.goroutines())
	})
}

func TestWorkersWithHooksOutlastKeepAlive(t *testing.T) {
	bubble(t, config{Workers: 2, KeepAlive: time.Second, Threads: hooked}, func(t *testing.T, c *crew) {
		c.do(nothing)
		time.Sleep(time.Hour)
		assert.Equal(t, 2, c.goroutines())
	})
}

func TestResizeGivesQueuedJobsTheNewSlots(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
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
	bubble(t, config{Workers: 4}, func(t *testing.T, c *crew) {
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
	c := start(t, config{Workers: 2})
	c.Resize(8)
	assert.Equal(t, stats{Idle: 3}, c.Stats())
	c.Resize(1)
	assert.Equal(t, 2, testenv.FreeThreads())
}

func TestResizeIgnoresWhatItCannotDo(t *testing.T) {
	fixed, c := start(t, config{Workers: 2, Threads: hooked}), start(t, config{Workers: 2})
	fixed.Resize(3)
	c.Resize(0)
	c.Resize(-1)
	assert.Equal(t, stats{Idle: 2}, fixed.Stats())
	assert.Equal(t, stats{Idle: 2}, c.Stats())
	c.finish()
	c.Resize(3)
	assert.Zero(t, c.Stats().Idle)
}

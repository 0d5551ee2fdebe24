package scheduler_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAJobBetweenTheLastLookAndSleepRuns(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
			g := newGate(t)
			late := func() { c.submit(g.opener) }
			c.submit(func(*worker) { c.onIdle.Store(&late) })
			assert.True(t, g.opened())
		})
	})
}

func TestOneJobWakesOneWorker(t *testing.T) {
	bubble(t, config{Workers: 64, KeepAlive: time.Second}, func(t *testing.T, c *crew) {
		for range 20 {
			c.do(nothing)
			synctest.Wait()
		}
		assert.EqualValues(t, 20, c.Stats().Wakeups)
	})
}

func TestABurstWakesEveryWorker(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		bubble(t, config{Workers: 16}, func(t *testing.T, c *crew) {
			c.occupy(t, 16)
			c.submit(nothing)
			assert.Equal(t, stats{Active: 16}, c.census())
			assert.True(t, c.Pending())
		})
	})
}

func TestASpareFillsASlotAndRetires(t *testing.T) {
	bubble(t, config{Workers: 1, MaxSpares: 1, KeepAlive: time.Second}, func(t *testing.T, c *crew) {
		blocked := c.block(t)
		assert.Equal(t, stats{Blocked: 1}, c.census(), "no spare starts until there is a job")
		c.do(nothing)
		assert.Equal(t, stats{Blocked: 1, Idle: 1, Spares: 1}, c.census())
		blocked.Open()
		time.Sleep(time.Second)
		assert.Equal(t, stats{Idle: 1}, c.census())
	})
}

func TestBlockHandsOverTheDeque(t *testing.T) {
	bubble(t, config{Workers: 1, MaxSpares: 1}, func(t *testing.T, c *crew) {
		g := newGate(t)
		c.submit(func(w *worker) {
			push(w, g.opener)
			g.blocking(w)
		})
		assert.True(t, g.opened())
	})
}

func TestBlockNests(t *testing.T) {
	bubble(t, config{Workers: 1, MaxSpares: 4}, func(t *testing.T, c *crew) {
		c.do(func(w *worker) {
			w.Block()
			w.Block()
			w.Unblock()
			assert.Equal(t, []int64{0, 1}, []int64{c.Stats().Active, c.Stats().Blocked})
			w.Unblock()
		})
		assert.Equal(t, stats{Idle: 1}, c.census())
	})
}

func TestUnblockWaitsForNoSlotAndTheExcessParks(t *testing.T) {
	bubble(t, config{Workers: 1, MaxSpares: 1, KeepAlive: time.Second}, func(t *testing.T, c *crew) {
		blocked := c.block(t)
		c.occupy(t, 1)
		c.submit(nothing)
		blocked.Open()
		assert.Equal(t, stats{Active: 1, Idle: 1, Spares: 1}, c.census())
		assert.True(t, c.Pending())
	})
}

func TestMaxSparesLimitsTheSpares(t *testing.T) {
	bubble(t, config{Workers: 1, MaxSpares: 1}, func(t *testing.T, c *crew) {
		first := c.block(t)
		c.block(t)
		g := newGate(t)
		c.submit(g.opener)
		assert.False(t, g.opened())
		first.Open()
		assert.True(t, g.opened())
	})
}

func TestASpawnedWorkerExpires(t *testing.T) {
	bubble(t, config{}, func(t *testing.T, c *crew) {
		c.keepAlive.Store(int64(time.Minute))
		c.tenured.Store(true)
		require.NoError(t, c.Spawn())
		time.Sleep(90 * time.Second)
		assert.Equal(t, stats{Idle: 1}, c.census())
		assert.EqualValues(t, 1, c.expiries.Load())
		c.tenured.Store(false)
		time.Sleep(time.Minute)
		assert.Equal(t, stats{}, c.census())
	})
}

func TestWakeAllReachesAWorkerOnItsWayToSleep(t *testing.T) {
	bubble(t, config{}, func(t *testing.T, c *crew) {
		var called atomic.Bool
		shorten := func() {
			c.keepAlive.Store(int64(time.Second))
			c.WakeAll()
			called.Store(true)
		}
		c.onIdle.Store(&shorten)
		require.NoError(t, c.Spawn())
		time.Sleep(time.Minute)
		assert.True(t, called.Load())
		assert.Equal(t, stats{}, c.census())
	})
}

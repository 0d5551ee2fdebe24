package scheduler_test

import (
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEnterLendsAParkedWorker(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		w := c.enter(false)
		require.NotNil(t, w)
		assert.Equal(t, stats{Active: 1}, c.Stats())
		assert.Nil(t, c.enter(true), "no slot is free")

		inside, outside := newGate(t), newGate(t)
		push(w, inside.opener)
		c.submit(outside.opener)
		assert.False(t, inside.opened() || outside.opened())
		w.Leave()
		assert.True(t, inside.opened() && outside.opened())
	})
}

func TestEnterMakesAWorkerOnlyIfAsked(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		c.block(t)
		assert.Nil(t, c.enter(false))
		w := c.enter(true)
		require.NotNil(t, w)
		assert.Equal(t, 1, w.Index())
		w.Leave()
		assert.Equal(t, stats{Blocked: 1}, c.census())
	})
}

func TestStopWaitsForALentWorker(t *testing.T) {
	bubble(t, config{Workers: 2}, func(t *testing.T, c *crew) {
		w := c.enter(false)
		c.Stop()
		synctest.Wait()
		assert.Nil(t, c.enter(true))
		assert.False(t, testenv.Closed(c.Done()))
		w.Leave()
		<-c.Done()
	})
}

func TestDispatchStandsInForEnterUnderHooks(t *testing.T) {
	bubble(t, config{Workers: 1, Threads: hooked}, func(t *testing.T, c *crew) {
		assert.Nil(t, c.enter(true))
		c.block(t)
		g := newGate(t)
		open := job(g.opener)
		started, err := c.Dispatch(&open)
		require.NoError(t, err)
		assert.True(t, started && g.opened())
		assert.Equal(t, stats{Blocked: 1}, c.census())
	})
}

func TestOverstaffGoesPastTheSlotsButNotTheSpares(t *testing.T) {
	bubble(t, config{Workers: 1, MaxSpares: 1}, func(t *testing.T, c *crew) {
		c.occupy(t, 1)
		g := newGate(t)
		c.submit(func(*worker) { g.Wait() })
		assert.True(t, c.Overstaff())
		assert.Equal(t, stats{Active: 2, Spares: 1}, c.census())
		assert.False(t, c.Overstaff())
	})
}

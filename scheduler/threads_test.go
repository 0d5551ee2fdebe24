package scheduler_test

import (
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/internal/testenv"
	"github.com/magpie/magpie/scheduler"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheBudgetLimitsWorkersAndSparesThatHaveHooks(t *testing.T) {
	limitThreads(t, 3)
	assert.Equal(t, 3, scheduler.SetThreadBudget(-1))
	synctest.Test(t, func(t *testing.T) {
		c := start(t, config{Workers: 2, MaxSpares: 9, Threads: hooked})
		_, err := scheduler.New(config{Workers: 2}, new(crew))
		assert.ErrorContains(t, err, "thread budget of 3, of which 2 are in use")
		start(t, config{Workers: 9, Threads: scheduler.Threads{Unlocked: true}})

		for range 4 {
			c.block(t)
		}
		assert.Equal(t, stats{Blocked: 3, Spares: 1}, c.census())
	})
}

func TestReserveKeepsThreadsForSpawn(t *testing.T) {
	limitThreads(t, 3)
	c, rival := start(t, config{}), start(t, config{})
	require.NoError(t, c.Reserve(2))
	require.NoError(t, rival.Spawn())
	assert.ErrorContains(t, rival.Spawn(), "thread budget")
	assert.ErrorContains(t, c.Reserve(3), "thread budget")
	assert.NoError(t, c.Spawn())
	assert.NoError(t, c.Spawn())
	assert.ErrorContains(t, c.Spawn(), "thread budget")
}

func TestRetireReturnsTheThreadAtOnce(t *testing.T) {
	limitThreads(t, 1)
	c := start(t, config{})
	require.NoError(t, c.Spawn())
	c.do(func(w *worker) {
		w.Retire()
		w.Retire()
		assert.Equal(t, 1, testenv.FreeThreads())
	})
}

func TestGoexitInAJobKeepsTheWorker(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		g := newGate(t)
		c.do(func(w *worker) {
			push(w, g.opener)
			runtime.Goexit()
		})
		assert.True(t, g.opened())
		assert.Equal(t, stats{Idle: 1}, c.census())
		assert.EqualValues(t, 2, c.starts.Load())
	})
}

func TestHooksBracketEachWorker(t *testing.T) {
	var started, stopped journal[int]
	c := start(t, config{Workers: 3, Threads: scheduler.Threads{OnStart: started.Add, OnStop: stopped.Add}})
	assert.ElementsMatch(t, testenv.UpTo(3), started.All())
	assert.Empty(t, stopped.All())
	c.finish()
	assert.ElementsMatch(t, testenv.UpTo(3), stopped.All())
}

func TestFailingHooksAreLogged(t *testing.T) {
	for cause, fail := range map[string]func(int){
		"panic=boom":           func(int) { panic("boom") },
		"panic=runtime.Goexit": func(int) { runtime.Goexit() },
	} {
		var log strings.Builder
		c := start(t, config{
			Workers: 1,
			Threads: scheduler.Threads{OnStart: fail, OnStop: fail},
			Logger:  slog.New(slog.NewTextHandler(&log, nil)),
		})
		c.do(nothing)
		c.finish()
		assert.Contains(t, log.String(), "OnStart hook panicked")
		assert.Contains(t, log.String(), "OnStop hook panicked")
		assert.Contains(t, log.String(), cause)
	}
}

func TestASpareStartsOnceTheBudgetHasRoomAgain(t *testing.T) {
	limitThreads(t, 2)
	synctest.Test(t, func(t *testing.T) {
		c, rival := start(t, config{Workers: 1, MaxSpares: 1, Threads: hooked}), start(t, config{Workers: 1})
		c.block(t)
		retry := func() time.Duration { return time.Second }
		c.onTick.Store(&retry)
		g := newGate(t)
		c.submit(g.opener)
		time.Sleep(time.Minute)
		assert.False(t, g.opened())
		rival.finish()
		time.Sleep(time.Second)
		assert.True(t, g.opened())
	})
}

func TestASlowStopHookHoldsNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := scheduler.Threads{OnStop: func(int) { time.Sleep(time.Hour) }}
		c := start(t, config{Workers: 1, MaxSpares: 1, Threads: slow})
		blocked := c.block(t)
		c.do(nothing)
		blocked.Open()
		time.Sleep(time.Minute) // the spare is in its hook

		g := newGate(t)
		c.submit(g.opener)
		assert.True(t, g.opened())
	})
}

func TestOnlyWorkersAreLockedAndDrawOnTheBudget(t *testing.T) {
	limitThreads(t, 1)
	synctest.Test(t, func(t *testing.T) {
		c := start(t, config{Workers: 1, MaxSpares: 1})
		c.do(func(w *worker) { assert.True(t, w.Locked()) })
		synctest.Wait()
		c.block(t)
		c.do(func(spare *worker) { assert.False(t, spare.Locked()) })
		hired, err := c.Hire(false)
		require.NoError(t, err)
		for _, w := range []*worker{hired, c.Borrow(0, true)} {
			assert.False(t, w.Locked())
			w.Leave()
		}
	})
}

func TestADroppedSchedulersThreadsGoBackToTheBudget(t *testing.T) {
	limitThreads(t, 3)
	func() {
		c := new(crew)
		var err error
		c.Scheduler, err = scheduler.New(config{Workers: 3, KeepAlive: time.Millisecond}, c)
		require.NoError(t, err)
		c.do(nothing)
		assert.Zero(t, testenv.FreeThreads())
		runtime.KeepAlive(c)
	}()
	testenv.Eventually(t, "the threads are free", func() bool {
		runtime.GC()
		return testenv.FreeThreads() == 3
	})
}

func TestRetireLeavesAWorkerThatWasNotSpawned(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		c.do((*worker).Retire)
		c.do(nothing)
		assert.Equal(t, stats{Idle: 1}, c.census())
	})
}

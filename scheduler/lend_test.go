package scheduler_test

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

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

func TestBorrowLendsNothingUnderHooksOrAfterStop(t *testing.T) {
	assert.Nil(t, start(t, config{Workers: 1, Threads: hooked}).borrow(0, true))
	c := start(t, config{Workers: 1})
	c.Stop()
	assert.Nil(t, c.borrow(0, true))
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

func TestABorrowerHasASlotOnlyIfItAsks(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		first := c.Borrow(0, false)
		assert.Nil(t, c.Borrow(1, false), "the only worker is lent")
		second := c.Borrow(1, true)
		assert.Equal(t, []int{0, 1}, []int{first.Index(), second.Index()})
		assert.Equal(t, 1, c.Free())

		assert.True(t, first.Occupy(false))
		assert.True(t, first.Occupy(true), "it keeps the one that it has")
		assert.False(t, second.Occupy(false))
		assert.Equal(t, 0, c.Free())
		assert.True(t, second.Occupy(true))
		assert.Equal(t, -1, c.Free())
		first.Leave()
		second.Leave()
		assert.Equal(t, 1, c.Free())

		again := c.Borrow(1, true)
		assert.Same(t, first, again, "a free slot comes with a permanent worker")
		again.Leave()
	})
}

func TestAdmitRefusesWhileASlotIsForcedAndOtherwiseLeavesAMark(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		first, second := c.borrow(0, false), c.Borrow(1, true)
		defer first.Leave()
		assert.True(t, c.Admit())
		second.Occupy(true)
		assert.False(t, c.Admit())
		assert.True(t, c.Admitted())
		assert.False(t, c.Admit() || c.Admitted())
		second.Leave()
		assert.True(t, c.Admit() && c.Admitted())
	})
}

func TestAJobWaitsForTheSlotOfABorrower(t *testing.T) {
	bubble(t, config{Workers: 1, MaxSpares: 1}, func(t *testing.T, c *crew) {
		w, g := c.borrow(0, false), newGate(t)
		c.submit(g.opener)
		assert.False(t, g.opened())
		w.Leave()
		assert.True(t, g.opened())
	})
}

func TestStopWaitsForALentWorker(t *testing.T) {
	bubble(t, config{Workers: 2}, func(t *testing.T, c *crew) {
		w := c.borrow(0, false)
		c.Stop()
		synctest.Wait()
		assert.False(t, testenv.Closed(c.Done()))
		w.Leave()
		<-c.Done()
	})
}

func TestAStandInRunsOneJobWithNoFreeSlot(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		c.occupy(t, 1)
		queued, own := newGate(t), newGate(t)
		c.submit(queued.opener)
		w, err := c.Hire(false)
		require.NoError(t, err)
		w.Go(own.Wait)
		assert.Equal(t, stats{Active: 2, Spares: 1}, c.census())
		assert.Equal(t, 2, c.goroutines())
		own.Open()
		assert.Equal(t, stats{Active: 1}, c.census())
		assert.False(t, queued.opened())
	})
}

func TestAStandInRunsTheHooks(t *testing.T) {
	var events journal[string]
	threads := hooked
	threads.OnStart, threads.OnStop = func(int) { events.Add("start") }, func(int) { events.Add("stop") }
	c := start(t, config{Threads: threads})
	w, err := c.Hire(false)
	require.NoError(t, err)
	w.Go(func() { events.Add("job") })
	c.finish()
	assert.Equal(t, []string{"start", "job", "stop"}, events.All())
}

func TestHireSaysWhyItCannot(t *testing.T) {
	limitThreads(t, 2)
	c := start(t, config{Workers: 1, MaxSpares: 1, Threads: hooked})
	w, err := c.Hire(true)
	require.NoError(t, err)
	assert.ErrorContains(t, testenv.ErrOf(c.Hire(true)), "MaxSpares")
	assert.ErrorContains(t, testenv.ErrOf(c.Hire(false)), "thread budget")
	w.Leave()
	assert.Equal(t, 1, testenv.FreeThreads())
	c.finish()
	assert.ErrorContains(t, testenv.ErrOf(c.Hire(false)), "stopped")
}

func TestAnIdleSpareMakesRoomForAStandIn(t *testing.T) {
	bubble(t, config{Workers: 1, MaxSpares: 1, KeepAlive: time.Hour}, func(t *testing.T, c *crew) {
		c.block(t)
		c.do(nothing)
		require.Equal(t, stats{Blocked: 1, Idle: 1, Spares: 1}, c.census())
		w, err := c.Hire(true)
		require.NoError(t, err)
		assert.Equal(t, stats{Blocked: 1, Active: 1, Spares: 1}, c.census())
		w.Leave()
	})
}

func TestJobsLeftByABorrowerOrAStandInRun(t *testing.T) {
	for name, use := range map[string]func(*crew, job){
		"borrower": func(c *crew, j job) {
			w := c.Borrow(0, true)
			defer w.Leave()
			defer c.Borrow(0, true).Leave() // takes its seat, so that it is not kept
			j(w)
		},
		"stand-in": func(c *crew, j job) {
			w, _ := c.Hire(false)
			w.Go(func() { j(w) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
				var ran journal[int]
				busy := c.occupy(t, 1)
				go use(c, func(w *worker) {
					push(w, ran.job(0))
					push(w, func(*worker) { runtime.Goexit() })
					push(w, ran.job(1))
				})
				synctest.Wait()
				busy.Open()
				assert.Equal(t, stats{Idle: 1}, c.census())
				assert.ElementsMatch(t, testenv.UpTo(2), ran.All())
				assert.Equal(t, 1, c.Free())
			})
		})
	}
}

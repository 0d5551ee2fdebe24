package scheduler_test

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/osthread"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/magpie/magpie/scheduler"
)

func TestNewRefusesBadSettings(t *testing.T) {
	for cause, cfg := range map[string]config{
		"negative Workers (-1)": {Workers: -1},
		"MaxSpares (-2)":        {Workers: 1, MaxSpares: -2},
		"KeepAlive (-1s)":       {Workers: 1, KeepAlive: -time.Second},
		"thread budget of 4096": {Workers: 5000},
		"limit of 1048576":      {Workers: math.MaxInt32, Threads: scheduler.Threads{Unlocked: true}},
		"clear Pin or Unlocked": {Workers: 1, Threads: scheduler.Threads{Pin: true, Unlocked: true}},
	} {
		if cfg.Workers == 5000 && !osthread.CanLock {
			continue
		}
		_, err := scheduler.New(cfg, new(crew))
		assert.ErrorContains(t, err, cause)
	}
	_, err := scheduler.New[job](config{Workers: 1}, nil)
	assert.ErrorContains(t, err, "nil Source")
}

func TestNewReturnsWithEveryHookedWorkerParked(t *testing.T) {
	c := start(t, config{Workers: 3, Threads: hooked})
	assert.Equal(t, stats{Idle: 3}, c.Stats())
	assert.EqualValues(t, 3, c.starts.Load())
}

func TestOwnJobsRunNewestFirst(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		var ran journal[int]
		c.do(func(w *worker) {
			for i := range 4 {
				push(w, ran.job(i))
			}
			last := push(w, nothing)
			assert.Same(t, last, w.Peek())
			assert.Same(t, last, w.Pop())
			assert.Equal(t, 4, w.Len())
		})
		synctest.Wait()
		assert.Equal(t, []int{3, 2, 1, 0}, ran.All())
	})
}

func TestStolenJobsRunOldestFirst(t *testing.T) {
	bubble(t, config{Workers: 2}, func(t *testing.T, c *crew) {
		var ran journal[int]
		g := newGate(t)
		c.do(func(w *worker) {
			for i := range 100 {
				push(w, ran.job(i))
			}
			push(w, g.opener)
			g.Wait()
		})
		assert.Equal(t, testenv.UpTo(100), ran.All())
		assert.EqualValues(t, 101, c.Stats().Steals)
	})
}

func TestStealTakesOnlyWhatIsAccepted(t *testing.T) {
	bubble(t, config{Workers: 2}, func(t *testing.T, c *crew) {
		thief, victim := c.borrow(0, false), c.borrow(0, false)
		defer thief.Leave()
		defer victim.Leave()
		offered := push(victim, nothing)
		assert.Nil(t, victim.Steal(nil), "a worker does not steal from itself")
		assert.Nil(t, thief.Steal(func(*job) bool { return false }))
		assert.EqualValues(t, 1, c.Stats().FailedSteals)
		assert.Same(t, offered, thief.Steal(func(j *job) bool { return j == offered }))
	})
}

// The table of workers is kept in groups of 64.
func TestEveryWorkerOfALargeSchedulerCanBeRobbed(t *testing.T) {
	const n = 200
	bubble(t, config{Workers: n}, func(t *testing.T, c *crew) {
		var workers []*worker
		var indices, stolen journal[int]
		for range n {
			w := c.borrow(0, false)
			defer w.Leave()
			workers = append(workers, w)
			indices.Add(w.Index())
		}
		for i, w := range workers[1:] {
			push(w, stolen.job(i))
		}
		// A visit to a few victims may find nothing, so the thief keeps trying.
		for tries := 0; stolen.Len() < n-1 && tries < 1000*n; tries++ {
			if j := workers[0].Steal(nil); j != nil {
				(*j)(workers[0])
			}
		}
		assert.ElementsMatch(t, testenv.UpTo(n), indices.All())
		assert.ElementsMatch(t, testenv.UpTo(n-1), stolen.All())
	})
}

func TestWantedFollowsTheDeque(t *testing.T) {
	bubble(t, config{Workers: 2}, func(t *testing.T, c *crew) {
		thief, w := c.borrow(0, false), c.borrow(0, false)
		defer thief.Leave()
		defer w.Leave()
		for name, take := range map[string]func(){
			"Pop":   func() { w.Pop() },
			"Steal": func() { thief.Steal(nil) },
			"Rob":   func() { w.Rob(nil) },
		} {
			for w.Shortfall() > 0 {
				push(w, nothing)
			}
			require.False(t, w.Wanted())
			take()
			assert.True(t, w.Wanted(), "after %s", name)
		}
		for w.Pop() != nil {
		}
	})
}

func TestOutsideWorkIsNotStarved(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		g := newGate(t)
		turns := 0
		var again job
		again = func(w *worker) {
			if turns++; turns == 1 {
				c.submit(g.opener)
			}
			if !testenv.Closed(g.Done()) && turns < 1000 {
				push(w, again)
			}
		}
		c.submit(again)
		assert.True(t, g.opened())
		assert.Less(t, turns, 100)
	})
}

func TestEachJobRunsOnce(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		const trees, size = 20, 511
		c := start(t, config{Workers: 3, MaxSpares: 2})
		var ran journal[int]
		var left sync.WaitGroup
		var node func(tree, i int) job
		node = func(tree, i int) job {
			return func(w *worker) {
				defer left.Done()
				ran.Add(tree*size + i)
				if 2*i+2 < size {
					push(w, node(tree, 2*i+1))
					push(w, node(tree, 2*i+2))
				}
				switch i % 101 {
				case 7:
					w.Block()
					time.Sleep(time.Microsecond)
					w.Unblock()
				case 9:
					runtime.Goexit()
				}
			}
		}
		left.Add(trees * size)
		for tree := range trees {
			go c.submit(node(tree, 0))
		}
		left.Wait()
		c.finish()
		assert.Equal(t, testenv.UpTo(trees*size), slices.Sorted(slices.Values(ran.All())))
	})
}

func TestStopRunsWhatIsQueued(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		var ran journal[int]
		busy := c.occupy(t, 1)
		c.submit(func(w *worker) { push(w, ran.job(0)) })
		c.Stop()
		c.Stop()
		synctest.Wait()
		assert.False(t, testenv.Closed(c.Done()))
		assert.ErrorContains(t, c.Spawn(), "stopped")
		assert.ErrorContains(t, c.Reserve(1), "stopped")
		busy.Open()
		<-c.Done()
		assert.Equal(t, testenv.UpTo(1), ran.All())
	})
}

func TestWorkersDescribesEachWorker(t *testing.T) {
	bubble(t, config{Workers: 2, MaxSpares: 1}, func(t *testing.T, c *crew) {
		c.block(t)
		c.occupy(t, 2)
		var each []stats
		for w := range c.Workers() {
			assert.Equal(t, len(each), w.Index())
			assert.Same(t, w, c.Worker(w.Index()))
			each = append(each, w.Stats())
		}
		assert.Nil(t, c.Worker(3))
		assert.Nil(t, c.Worker(-1))
		assert.ElementsMatch(t, []stats{{Blocked: 1}, {Active: 1}, {Active: 1, Spares: 1}}, each)
	})
}

func TestStopRunsAJobThatCameAfterTheLastLook(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		g := newGate(t)
		late := func() {
			c.submit(g.opener)
			c.Stop()
		}
		c.submit(func(*worker) { c.onIdle.Store(&late) })
		assert.True(t, g.opened())
	})
}

func TestAnyoneMayLookAtAWorkersJobs(t *testing.T) {
	c, workers := lendAll(t, 3)
	w := workers[1]
	first, second := push(w, nothing), push(w, nothing)
	assert.Equal(t, []*worker{w}, slices.Collect(c.Victims()))
	newest := slices.Collect(w.Newest())
	require.Len(t, newest, 2)
	assert.Same(t, second, newest[0])
	assert.Same(t, first, w.Rob(nil))
	assert.Same(t, second, w.Rob(nil))
	assert.Empty(t, slices.Collect(c.Victims()))
}

func TestWorkingCountsTheActiveAndTheBlocked(t *testing.T) {
	bubble(t, config{Workers: 3}, func(t *testing.T, c *crew) {
		c.block(t)
		c.occupy(t, 1)
		synctest.Wait()
		assert.Equal(t, 2, c.Working())
		permanent, temporary := c.Borrow(0, true), c.Borrow(1, true)
		assert.Equal(t, 4, c.Working())
		permanent.Leave()
		temporary.Leave()
		assert.Equal(t, 2, c.Working())
	})
}

// Thieves pass by the far end of the table while no worker there has jobs.
func TestTheLastOfThousandsOfStandInsCanBeRobbed(t *testing.T) {
	bubble(t, config{Workers: 2}, func(t *testing.T, c *crew) {
		for range 2 { // the table shrinks in between
			hired := make([]*worker, 2000)
			for i := range hired {
				hired[i], _ = c.Hire(false)
				require.Equal(t, 2+i, hired[i].Index())
			}
			g := newGate(t)
			push(hired[len(hired)-1], g.opener)
			assert.True(t, g.opened())
			for _, w := range hired {
				w.Leave()
			}
			assert.Equal(t, stats{Idle: 2}, c.census())
		}
	})
}

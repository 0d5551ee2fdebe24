package executor_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAdmissionFillsCoreThenQueueThenMax(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 2, Max: 4, Queue: executor.Bounded(2)})
		assert.Zero(t, e.Stats().Workers, "workers start lazily")
		g := newGate(t)
		var started journal[int]
		var refused []int
		for id := range 10 {
			err := e.Execute(bg, func(context.Context) {
				started.Add(id)
				g.Wait()
			})
			if err != nil {
				require.ErrorIs(t, err, executor.ErrRejected)
				refused = append(refused, id)
			}
		}
		s := atRest(e)
		assert.Equal(t, []int{6, 7, 8, 9}, refused)
		assert.ElementsMatch(t, []int{0, 1, 4, 5}, started.All())
		assert.Equal(t, []int64{4, 4, 2, 4}, []int64{s.Workers, s.Active, s.Queued, s.Rejected})

		g.Open()
		s = finish(t, e)
		assert.ElementsMatch(t, testenv.UpTo(6), started.All())
		assert.Equal(t, []int64{6, 4}, []int64{s.Completed, s.PeakWorkers})
	})
}

func TestCoreWorkersStartEvenIfOneIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(3))
		for i := range 5 {
			get(t, submit(t, e, value(i)))
			assert.EqualValues(t, min(i+1, 3), atRest(e).Workers)
		}
		time.Sleep(time.Hour)
		assert.EqualValues(t, 3, atRest(e).Workers)
	})
}

func TestQueuedTaskRunsWithNoCoreWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Max: 2, Queue: executor.Bounded(10)})
		for i := range 3 {
			assert.Equal(t, i, get(t, submit(t, e, value(i))))
			time.Sleep(time.Nanosecond)
			assert.Zero(t, atRest(e).Workers)
		}
	})
}

func TestSingleKeepsOrderThroughPanicAndGoexit(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		e := start(t, executor.Single())
		var order []int // no lock: the executor must order the tasks' writes
		for id := range 300 {
			fn := func(context.Context) {
				order = append(order, id)
				switch id % 7 {
				case 2:
					panic(id)
				case 4, 5:
					runtime.Goexit()
				}
			}
			if id%2 == 0 {
				require.NoError(t, e.Execute(bg, fn))
			} else {
				submit(t, e, func(ctx context.Context) (int, error) { fn(ctx); return 0, nil })
			}
		}
		s := finish(t, e)
		assert.Equal(t, testenv.UpTo(300), order)
		assert.Equal(t, []int64{129, 1}, []int64{s.Failed, s.PeakWorkers})
	})
}

func TestCachedReusesGrowsAndShrinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Cached())
		for i := range 100 {
			get(t, submit(t, e, value(i)))
		}
		assert.EqualValues(t, 1, atRest(e).PeakWorkers)

		occupy(t, e, 10).Open()
		assert.EqualValues(t, 10, atRest(e).Workers)
		time.Sleep(60*time.Second - 1)
		assert.EqualValues(t, 10, atRest(e).Workers)
		time.Sleep(time.Nanosecond)
		assert.Zero(t, atRest(e).Workers)
		assert.Equal(t, 7, get(t, submit(t, e, value(7))))
	})
}

func TestTrickleOfTasksLetsExtraWorkersRetire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Cached())
		occupy(t, e, 10).Open()
		for i := range 70 {
			time.Sleep(time.Second)
			get(t, submit(t, e, value(i)))
		}
		assert.EqualValues(t, 1, atRest(e).Workers)
	})
}

func TestKeepAliveSparesTheCore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 2, Max: 5, KeepAlive: time.Minute, Queue: executor.Handoff()})
		g := occupy(t, e, 5)
		time.Sleep(time.Hour)
		assert.EqualValues(t, 5, atRest(e).Workers, "busy workers stay")
		g.Open()
		time.Sleep(time.Hour)
		assert.EqualValues(t, 2, atRest(e).Workers)
	})
}

func TestBarrierOnCachedExecutorWithOneIdleWorker(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		for range scaled(60) {
			synctest.Test(t, func(t *testing.T) {
				e := start(t, executor.Cached())
				get(t, submit(t, e, value(0)))
				var barrier sync.WaitGroup
				barrier.Add(6)
				for range 6 {
					require.NoError(t, e.Execute(bg, func(context.Context) {
						barrier.Done()
						barrier.Wait()
					}))
				}
				assert.EqualValues(t, 1+6, finish(t, e).Completed)
			})
		}
	})
}

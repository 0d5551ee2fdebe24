package executor_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// routes are the ways to have n tasks arrive at once.
var routes = map[string]func(t *testing.T, e *executor.Executor, n int, fn func()){
	"Execute": func(t *testing.T, e *executor.Executor, n int, fn func()) {
		for range n {
			require.NoError(t, e.Execute(bg, func(context.Context) { fn() }))
		}
	},
	"100 submitters": func(t *testing.T, e *executor.Executor, n int, fn func()) {
		var wg sync.WaitGroup
		for range 100 {
			wg.Go(func() {
				for range n / 100 {
					submitIn(t, t.Context(), e, func(context.Context) (int, error) { fn(); return 0, nil })
				}
			})
		}
		wg.Wait()
	},
	"After": func(t *testing.T, e *executor.Executor, n int, fn func()) {
		for range n {
			after(t, e, time.Second, func(context.Context) (int, error) { fn(); return 0, nil })
		}
	},
	"Then": func(_ *testing.T, e *executor.Executor, n int, fn func()) {
		p, input := forkjoin.NewPromise[int]()
		for range n {
			executor.Then(bg, e, input, func(context.Context, int) (int, error) { fn(); return 0, nil })
		}
		p.Resolve(0)
	},
}

func TestBurstOfEmptyTasksStartsFewCachedWorkers(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		for name, route := range routes {
			bubble(t, name, func(t *testing.T) {
				e := start(t, executor.Cached())
				n := scaled(2000)
				route(t, e, n, func() {})
				s := finish(t, e)
				assert.EqualValues(t, n, s.Completed)
				assert.Less(t, s.PeakWorkers, int64(50))
			})
		}
	})
}

func TestTasksThatMeetAtABarrierAllGetAWorker(t *testing.T) {
	const n = 100
	for name, route := range routes {
		for _, max := range []int{n, 10 * n} {
			bubble(t, name, func(t *testing.T) {
				e := start(t, executor.Config{Max: max, KeepAlive: time.Minute, Queue: executor.Handoff()})
				var barrier sync.WaitGroup
				barrier.Add(n)
				route(t, e, n, func() {
					barrier.Done()
					barrier.Wait()
				})
				assert.EqualValues(t, n, finish(t, e).Completed)
			})
		}
	}
}

func TestSubmitterWaitsOnlyBrieflyForAWorkerToStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := executor.Cached()
		cfg.Threads.OnStart = func(int) { time.Sleep(time.Hour) }
		e, began := start(t, cfg), time.Now()
		for range 3 {
			require.NoError(t, e.Execute(bg, nothing))
		}
		assert.Less(t, time.Since(began), 20*time.Millisecond)
		assert.EqualValues(t, 3, e.Stats().Workers)

		ctx, cancel := context.WithTimeout(bg, time.Microsecond)
		defer cancel()
		began = time.Now()
		assert.ErrorIs(t, e.Execute(ctx, nothing), context.DeadlineExceeded)
		assert.Equal(t, time.Microsecond, time.Since(began))
	})
}

func BenchmarkCachedBurst(b *testing.B) {
	var peak int64
	for b.Loop() {
		e, err := executor.New(executor.Cached())
		require.NoError(b, err)
		for range 10_000 {
			if err := e.Execute(bg, nothing); err != nil {
				b.Fatal(err)
			}
		}
		require.NoError(b, e.Close())
		peak = max(peak, e.Stats().PeakWorkers)
	}
	b.ReportMetric(float64(peak), "workers")
}

package executor_test

import (
	"context"
	"math"
	"runtime"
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

func after(t *testing.T, e *executor.Executor, delay time.Duration, fn task, opts ...executor.Option) *future {
	t.Helper()
	f, err := executor.After(bg, e, delay, fn, opts...)
	assert.NoError(t, err)
	return f
}

func TestDelayedTasksStartOnTimeAndInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Single())
		began := time.Now()
		time.Sleep(time.Nanosecond) // so that the longest delay overflows
		forever := after(t, e, math.MaxInt64, never(t))
		var ran journal[int]
		for id, delay := range []time.Duration{3e9, 1e9, 3e9, 2e9, 3e9, math.MinInt64, 1e9} {
			after(t, e, delay, func(context.Context) (int, error) {
				assert.Equal(t, max(delay, 0)+1, time.Since(began))
				return ran.task(id)(bg)
			})
		}
		time.Sleep(time.Hour)
		assert.Equal(t, []int{5, 1, 6, 3, 0, 2, 4}, ran.All())
		assert.EqualValues(t, 1, e.Stats().Delayed)
		assert.True(t, forever.Cancel())
	})
}

func TestCancellingTheFirstTimerKeepsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Cached())
		began := time.Now()
		first, second := after(t, e, time.Second, never(t)), after(t, e, time.Minute, value(1))
		assert.True(t, first.Cancel())
		assert.Equal(t, 1, get(t, second))
		assert.Equal(t, time.Minute, time.Since(began))
	})
}

func TestDueTaskJoinsAFullQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, g, _ := full(t, executor.Abort)
		f := after(t, e, time.Second, value(2))
		time.Sleep(time.Minute)
		assert.EqualValues(t, 2, e.Stats().Queued)
		g.Open()
		assert.Equal(t, 2, get(t, f))
	})
}

// starts runs a series in which run i lasts work[i] seconds, and returns the
// second at which each began.
func starts(t *testing.T, schedule periodic, work ...time.Duration) (at []int) {
	e := start(t, executor.Fixed(4))
	began := time.Now()
	f, err := schedule(e, bg, 5*time.Second, 10*time.Second, func(context.Context) error {
		at = append(at, int(time.Since(began)/time.Second))
		if len(at) > len(work) {
			return errBoom
		}
		time.Sleep(work[len(at)-1] * time.Second)
		return nil
	})
	require.NoError(t, err)
	assert.ErrorIs(t, errOf(f), errBoom)
	return at
}

type periodic = func(*executor.Executor, context.Context, time.Duration, time.Duration, func(context.Context) error, ...executor.Option) (*forkjoin.Future[struct{}], error)

var (
	atFixedRate    periodic = (*executor.Executor).AtFixedRate
	withFixedDelay periodic = (*executor.Executor).WithFixedDelay
)

func TestPeriodicTimetables(t *testing.T) {
	bubble(t, "a fixed rate does not drift", func(t *testing.T) {
		assert.Equal(t, []int{5, 15, 25, 35, 45}, starts(t, atFixedRate, 3, 9, 10, 0))
	})
	bubble(t, "missed periods collapse into one run", func(t *testing.T) {
		assert.Equal(t, []int{5, 10_007, 10_015, 10_025}, starts(t, atFixedRate, 10_002, 0, 0))
	})
	bubble(t, "a fixed delay follows each run", func(t *testing.T) {
		assert.Equal(t, []int{5, 18, 128, 138}, starts(t, withFixedDelay, 3, 100, 0))
	})
}

func TestPeriodsMissedInTheQueueCollapse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(1))
		g := occupy(t, e, 1)
		began := time.Now()
		var at journal[time.Duration]
		_, err := e.AtFixedRate(bg, 0, time.Second, func(context.Context) error {
			at.Add(time.Since(began))
			return nil
		})
		require.NoError(t, err)
		time.Sleep(1000_500 * time.Millisecond)
		g.Open()
		time.Sleep(time.Second)
		assert.Equal(t, []time.Duration{1000_500 * time.Millisecond, 1001 * time.Second}, at.All())
	})
}

func TestEndlessPeriodRunsOnce(t *testing.T) {
	for _, schedule := range []periodic{atFixedRate, withFixedDelay} {
		synctest.Test(t, func(t *testing.T) {
			e := start(t, executor.Fixed(1))
			_, err := schedule(e, bg, time.Second, math.MaxInt64, func(context.Context) error { return nil })
			require.NoError(t, err)
			assert.Equal(t, 1, get(t, after(t, e, time.Hour, value(1))))
			assert.EqualValues(t, 2, finish(t, e).Completed)
		})
	}
}

func TestFailureEndsASeriesAndIsLogged(t *testing.T) {
	for want, fail := range map[string]func() error{
		"boom":   func() error { return errBoom },
		"bang":   func() error { panic("bang") },
		"Goexit": func() error { runtime.Goexit(); return nil },
	} {
		bubble(t, want, func(t *testing.T) {
			var log testenv.Log
			e := start(t, executor.Config{Core: 1, Logger: log.Logger()})
			f, err := e.WithFixedDelay(bg, 0, time.Second, func(context.Context) error { return fail() }, executor.WithName("sweep"))
			require.NoError(t, err)
			assert.ErrorContains(t, errOf(f), want)
			time.Sleep(time.Minute)
			assert.EqualValues(t, 1, finish(t, e).Accepted)
			require.Len(t, log.All(), 1)
			assert.Contains(t, log.String(), want)
			assert.Contains(t, log.String(), "task=sweep")
		})
	}
}

func TestSeriesEndsWhereverItIs(t *testing.T) {
	type scene struct {
		e      *executor.Executor
		f      *forkjoin.Future[struct{}]
		cancel func()
	}
	for how, c := range map[string]struct {
		end  func(scene)
		want error
	}{
		"Cancel":      {func(s scene) { s.f.Cancel() }, context.Canceled},
		"context":     {func(s scene) { s.cancel() }, context.Canceled},
		"Shutdown":    {func(s scene) { s.e.Shutdown() }, executor.ErrShutdown},
		"ShutdownNow": {func(s scene) { assert.Empty(t, s.e.ShutdownNow()) }, executor.ErrShutdown},
	} {
		for _, where := range []string{"delayed", "queued", "running"} {
			bubble(t, how+"/"+where, func(t *testing.T) {
				var log testenv.Log
				e := start(t, executor.Config{Core: 1, Logger: log.Logger()})
				ctx, cancel := context.WithCancel(bg)
				defer cancel()
				g, runs := newGate(t), 0
				if where == "queued" {
					g = occupy(t, e, 1)
				}
				f, err := e.AtFixedRate(ctx, time.Second, time.Second, func(ctx context.Context) error {
					runs++
					g.Wait()
					return ctx.Err()
				})
				require.NoError(t, err)
				if where != "delayed" {
					time.Sleep(time.Minute)
				}
				c.end(scene{e, f, cancel})
				if where != "running" {
					assert.ErrorIs(t, errOf(f), c.want, "without waiting for a worker")
				}
				g.Open()
				time.Sleep(time.Minute)
				assert.ErrorIs(t, errOf(f), c.want)
				assert.False(t, f.Cancel())
				finish(t, e)
				assert.Equal(t, map[string]int{"running": 1}[where], runs)
				if where == "queued" { // for a minute, behind a blocked worker
					assert.Contains(t, log.Take(), "every worker is blocked")
				}
				assert.Empty(t, log.All())
			})
		}
	}
}

func TestDiscardOldestCostsASeriesOneRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 1, Queue: executor.Bounded(1), OnFull: executor.DiscardOldest})
		g := occupy(t, e, 1)
		began := time.Now()
		f, err := e.AtFixedRate(bg, 0, time.Minute, func(context.Context) error { return errBoom })
		require.NoError(t, err)
		time.Sleep(time.Second)
		submit(t, e, value(0))
		g.Open()
		assert.ErrorIs(t, errOf(f), errBoom)
		assert.Equal(t, time.Minute, time.Since(began))
	})
}

func TestSeriesThatWaitsForItselfIsADeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(1))
		self := make(chan *forkjoin.Future[struct{}], 1)
		f, err := e.AtFixedRate(bg, 0, time.Second, func(context.Context) error { return errOf(<-self) })
		require.NoError(t, err)
		self <- f
		assert.ErrorIs(t, errOf(f), forkjoin.ErrDeadlock)
	})
}

func TestWaitForASeriesOnTheLastWorkerIsADeadlock(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		await := func(ctx context.Context) (int, error) {
			runs := 0
			f, err := e.AtFixedRate(ctx, time.Second, time.Second, func(context.Context) error {
				if runs++; runs == 3 {
					return errBoom
				}
				return nil
			})
			assert.NoError(t, err)
			defer f.Cancel()
			return 0, errOf(f)
		}
		assert.ErrorIs(t, errOf(submit(t, e, await)), errBoom, "the other worker serves the series")
		require.NoError(t, e.Resize(1, 1))
		assert.ErrorIs(t, errOf(submit(t, e, await)), forkjoin.ErrDeadlock)
	})
}

// Under -race, this crashes the detector if a task that is due sets a timer.
func TestTasksThatAreDueAtOnceRunInABubble(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	synctest.Test(t, func(t *testing.T) {
		var wg sync.WaitGroup
		for range 4 {
			e := start(t, unlocked(executor.Fixed(1)))
			wg.Go(func() {
				for i := range scaled(1000) {
					got, err := after(t, e, 0, value(i)).Get(bg)
					assert.NoError(t, err)
					assert.Equal(t, i, got)
				}
			})
		}
		wg.Wait()
	})
}

package executor_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/spin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// racyConfigs covers every queue and stock policy.
var racyConfigs = []executor.Config{
	executor.Fixed(2), executor.Single(), executor.WorkStealing(3), unlocked(executor.Cached()),
	{Core: 1, Max: 3, Queue: executor.Bounded(2)},
	{Max: 2, Queue: executor.Handoff(), OnFull: executor.Block},
	{Core: 1, Max: 2, Queue: executor.Bounded(1), OnFull: executor.Block},
	{Core: 2, Queue: executor.LIFO(3), OnFull: executor.DiscardOldest},
	{Max: 2, Queue: executor.Priority(3), OnFull: executor.Discard},
	{Core: 1, Queue: executor.Bounded(2), OnFull: executor.CallerRuns},
}

// An attempt is one submission and what came of it.
type attempt struct {
	runs    atomic.Int32
	refusal error
	future  *future // nil for Execute
}

// make submits a task to e by a random route, and may then cancel it.
func (a *attempt) make(t *testing.T, e *executor.Executor, r *rand.Rand) {
	ctx, cancel := bg, func() {}
	if r.IntN(3) == 0 {
		ctx, cancel = context.WithCancel(bg)
	}
	nested := r.IntN(4) == 0
	fn := func(ctx context.Context) (int, error) {
		a.runs.Add(1)
		if nested {
			_, _ = call(ctx, e, value(0))
		}
		return 1, nil
	}
	switch r.IntN(4) {
	case 0:
		a.refusal = e.Execute(ctx, func(ctx context.Context) { _, _ = fn(ctx) })
	case 1:
		a.future, a.refusal = executor.Submit(ctx, e, fn, executor.WithPriority(r.IntN(3)))
	case 2:
		a.future, a.refusal = executor.After(ctx, e, 0, fn)
	case 3:
		a.future = executor.Then(ctx, e, resolved(0), func(ctx context.Context, _ int) (int, error) { return fn(ctx) })
	}
	cancel()
	if a.future != nil && r.IntN(5) == 0 && a.future.Cancel() {
		assert.ErrorIs(t, errOf(a.future), context.Canceled)
	}
}

func TestEachTaskIsRefusedOrSettlesOnceDuringShutdown(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		var ran, refused int
		for seed := range uint64(len(racyConfigs) * scaled(6)) {
			synctest.Test(t, func(t *testing.T) {
				cfg := racyConfigs[seed%uint64(len(racyConfigs))]
				e := start(t, cfg)
				var attempts [16][20]attempt
				var made atomic.Int32
				var wg sync.WaitGroup
				halfway := newGate(t)
				for i := range attempts {
					wg.Go(func() {
						r := rand.New(rand.NewPCG(seed, uint64(i)))
						for j := range attempts[i] {
							attempts[i][j].make(t, e, r)
							if n := made.Add(1); n == 160 {
								halfway.Open()
								runtime.Gosched()
							} else if n%32 == 0 && !cfg.Ordered {
								_ = e.Resize(1+r.IntN(3), 0)
							}
						}
					})
				}
				for _, stop := range []func(){e.Shutdown, func() { assert.NoError(t, e.Close()) }, func() { e.ShutdownNow() }}[:2+seed/10%2] {
					wg.Go(func() {
						halfway.Wait()
						stop()
					})
				}
				wg.Wait()
				synctest.Wait()

				for i := range attempts {
					for j := range attempts[i] {
						a := &attempts[i][j]
						runs := int(a.runs.Load())
						ran += runs
						switch {
						case a.refusal != nil:
							refused++
							require.Zero(t, runs, "seed %d", seed)
						case a.future == nil:
							require.LessOrEqual(t, runs, 1, "seed %d", seed)
						default:
							v, err := a.future.Get(bg)
							require.True(t, runs == v && (v == 1) == (err == nil), "seed %d: %d runs, and error %v", seed, runs, err)
						}
					}
				}
			})
		}
		assert.True(t, ran > 0 && refused > 0, "%d ran and %d were refused", ran, refused)
	})
}

func TestNeverMoreThanMaxTasksAtOnce(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		for _, cfg := range []executor.Config{
			{Max: 3, Queue: executor.Handoff(), OnFull: executor.Block},
			{Core: 1, Max: 3, Queue: executor.Bounded(2), OnFull: executor.Block},
		} {
			synctest.Test(t, func(t *testing.T) {
				e := start(t, cfg)
				var running atomic.Int32
				var wg sync.WaitGroup
				for range 8 {
					wg.Go(func() {
						for i := range 40 {
							assert.NoError(t, e.Resize(cfg.Core, 1+i%3))
							assert.NoError(t, e.Execute(bg, func(context.Context) {
								assert.LessOrEqual(t, running.Add(1), int32(3))
								time.Sleep(time.Duration(i % 2))
								running.Add(-1)
							}))
						}
					})
				}
				wg.Wait()
				assert.EqualValues(t, 8*40, finish(t, e).Completed)
			})
		}
	})
}

// Each task arrives a little later in the worker's way to sleep or retirement
// than the last. Nothing follows it, so a lost wake-up is a hang.
func TestTaskThatArrivesAsTheWorkerLeavesRuns(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		for _, cfg := range []executor.Config{
			executor.Fixed(1), unlocked(executor.Fixed(1)),
			{Max: 1, Queue: executor.Bounded(1)}, unlocked(executor.Config{Max: 1, Queue: executor.Bounded(1)}),
		} {
			synctest.Test(t, func(t *testing.T) {
				e := start(t, cfg)
				ran := make(chan int)
				for i := range scaled(300) {
					fn := func(context.Context) (int, error) { ran <- i; return 0, nil }
					switch i % 3 {
					case 0:
						require.NoError(t, e.Execute(bg, func(ctx context.Context) { _, _ = fn(ctx) }))
					case 1:
						after(t, e, 0, fn)
					case 2:
						executor.Then(bg, e, resolved(0), func(ctx context.Context, _ int) (int, error) { return fn(ctx) })
					}
					require.Equal(t, i, <-ran)
					for range i {
						spin.Pause()
					}
				}
			})
		}
	})
}

func TestCountsReturnToRestAfterManyRetirements(t *testing.T) {
	testenv.LimitThreads(t, 1)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that idle workers do not poll
	for cycles, threads := range map[int]forkjoin.Threads{70_000: {Unlocked: true}, 1000: {}} {
		if cycles = scaled(cycles); testenv.Race {
			cycles /= 10
		}
		synctest.Test(t, func(t *testing.T) {
			starts := 0
			threads.OnStart = func(int) { starts++ }
			e := start(t, executor.Config{Max: 1, KeepAlive: time.Second, Queue: executor.Handoff(), Threads: threads})
			for range cycles {
				if err := e.Execute(bg, nothing); err != nil {
					t.Fatal(err)
				}
				time.Sleep(2 * time.Second)
				synctest.Wait()
			}
			s := e.Stats()
			assert.Equal(t, []int64{0, 0, 1}, []int64{s.Workers, s.Active, s.PeakWorkers})
			assert.Equal(t, []int{cycles, cycles}, []int{starts, int(s.Completed)})
		})
	}
}

func TestClosedExecutorsLeaveNoGoroutineOrThread(t *testing.T) {
	testenv.LimitThreads(t, 3)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for i := range scaled(1000) {
		e, err := executor.New(racyConfigs[i%len(racyConfigs)])
		require.NoError(t, err)
		_, err = e.AtFixedRate(t.Context(), time.Hour, time.Hour, func(context.Context) error { return nil })
		require.NoError(t, errors.Join(err, e.Execute(t.Context(), nothing)))
		require.EqualValues(t, 1, finish(t, e).Completed)
	}
}

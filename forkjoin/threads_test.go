package forkjoin_test

import (
	"errors"
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/goroutine"
	"github.com/magpie/magpie/internal/osthread"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/magpie/magpie/scheduler"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// leaveThreads lowers the thread budget, for one test, so that n are unused.
func leaveThreads(t *testing.T, n int) {
	testenv.NeedThreads(t)
	// The default pool's spares would give theirs back meanwhile.
	testenv.Eventually(t, "the default pool rests", func() bool {
		s := forkjoin.Default().Stats()
		return s.Spares == 0 && s.Idle == s.Workers
	})
	budget := scheduler.SetThreadBudget(-1)
	scheduler.SetThreadBudget(budget - testenv.FreeThreads() + n)
	t.Cleanup(func() {
		assert.Equal(t, n, testenv.FreeThreads(), "threads were not given back")
		scheduler.SetThreadBudget(budget)
	})
}

func TestZeroConfigHasAWorkerForEachProcessor(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		n := int64(runtime.GOMAXPROCS(0))
		assert.Equal(t, forkjoin.Stats{Workers: n, Idle: n}, newPool(t, forkjoin.Config{}).Stats())
	})
}

func TestNewFailsPastTheThreadBudget(t *testing.T) {
	leaveThreads(t, 3)
	first := newPool(t, forkjoin.Config{Workers: 2})
	assert.ErrorContains(t, testenv.ErrOf(forkjoin.New(forkjoin.Config{Workers: 2})), "thread budget")
	assertWidth(t, newPool(t, forkjoin.Config{Workers: 20, Threads: forkjoin.Threads{Unlocked: true}}), 20)
	require.NoError(t, first.Close())
	assertUsable(t, newPool(t, forkjoin.Config{Workers: 3}))
}

func TestSparesWithHooksStopAtTheThreadBudget(t *testing.T) {
	leaveThreads(t, 5)
	synctest.Test(t, func(t *testing.T) {
		var log testenv.Log
		p := newPool(t, forkjoin.Config{Workers: 2, Logger: log.Logger(), Threads: forkjoin.Threads{OnStart: func(int) {}}})
		promise, f := forkjoin.NewPromise[int]()
		runs := make([]*future, 20)
		for i := range runs {
			runs[i] = forkjoin.Async(bg, p, f.Join)
		}
		time.Sleep(time.Second)
		assert.EqualValues(t, 3, p.Stats().Spares)
		assert.Equal(t, 1, log.Count("WARN"))
		promise.Resolve(1)
		assert.NoError(t, testenv.ErrOf(forkjoin.All(runs...).Get(bg)))
		assertAtRest(t, p, 2)
		assert.Equal(t, 3, testenv.FreeThreads())
	})
}

// runsOnCaller reports whether a Run on the idle pool p uses its caller.
func runsOnCaller(t *testing.T, p *forkjoin.Pool) bool {
	id, err := forkjoin.Run(bg, p, func(*task) (goroutine.ID, error) { return goroutine.Self(), nil })
	assert.NoError(t, err)
	return id == goroutine.Self()
}

func TestCallersAndSparesDrawNothingFromTheThreadBudget(t *testing.T) {
	leaveThreads(t, 2)
	p := newPool(t, forkjoin.Config{Workers: 1})
	free, err := forkjoin.Run(bg, p, func(w *task) (free int, _ error) {
		bothStolen(w, func(*task) {}, func(*task) { free = testenv.FreeThreads() })
		return free, nil
	})
	require.NoError(t, err)
	assert.Equal(t, 1, free)

	newPool(t, forkjoin.Config{Workers: 1})
	testenv.Eventually(t, "the caller has the run, with no thread left", func() bool { return runsOnCaller(t, p) })

	var exiting sync.WaitGroup
	exiting.Go(func() { p.Do(bg, func(w *task) error { goexit(w); return nil }) })
	exiting.Wait()
}

func TestPoolWithHooksNeverRunsATaskOnItsCaller(t *testing.T) {
	outer := newPool(t, forkjoin.Config{Workers: 1})
	for _, threads := range []forkjoin.Threads{{OnStart: func(int) {}}, {OnStop: func(int) {}}} {
		p := newPool(t, forkjoin.Config{Workers: 1, Threads: threads})
		assert.False(t, runsOnCaller(t, p))
		assert.NoError(t, outer.Do(bg, func(*task) error {
			assert.False(t, runsOnCaller(t, p))
			return nil
		}))
	}
}

func TestHooksBracketEachWorkersTasksOnItsThread(t *testing.T) {
	var mu sync.Mutex
	live, starts := map[int]int64{}, 0 // by worker, its thread
	check := func(worker int) {
		mu.Lock()
		defer mu.Unlock()
		if id, ok := live[worker]; !ok || id != osthread.ID() {
			t.Errorf("worker %d is on thread %d, but the live ones are %v", worker, osthread.ID(), live)
		}
	}
	threads := forkjoin.Threads{
		OnStart: func(worker int) {
			mu.Lock()
			defer mu.Unlock()
			assert.NotContains(t, live, worker)
			live[worker] = osthread.ID()
			starts++
		},
		OnStop: func(worker int) {
			check(worker)
			mu.Lock()
			defer mu.Unlock()
			delete(live, worker)
		},
	}
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 2, MaxSpares: 3, Threads: threads})
		for range 3 {
			assert.NoError(t, p.Do(bg, func(w *task) error {
				forEach(w, 0, 20, func(w *task, _ int) {
					check(w.Worker())
					forkjoin.Blocking(func() { time.Sleep(time.Millisecond) })
					check(w.Worker())
				})
				return nil
			}))
			assert.Error(t, p.Do(bg, func(w *task) error { goexit(w); return nil }))
			assertAtRest(t, p, 2)
		}
	})
	assert.Empty(t, live)
	assert.Equal(t, 2+3*(3+1), starts, "the workers, and in each round the spares and a replacement")
}

func TestFailingHookIsLoggedAndThePoolKeepsItsSize(t *testing.T) {
	for cause, fail := range map[string]func(*task){"boom": explode, "Goexit": goexit} {
		t.Run(cause, func(t *testing.T) {
			eachConfig(t, func(t *testing.T, cfg forkjoin.Config) {
				synctest.Test(t, func(t *testing.T) {
					var log testenv.Log
					cfg.Logger = log.Logger()
					cfg.Threads.OnStart = func(int) { fail(nil) }
					cfg.Threads.OnStop = cfg.Threads.OnStart
					p := newPool(t, cfg)
					assertWidth(t, p, 2)
					assertUsable(t, p)
					assertAtRest(t, p, 2)
					require.NoError(t, p.Close())
					for _, text := range []string{"OnStart hook", "OnStop hook", cause} {
						assert.GreaterOrEqual(t, log.Count(text), 2, text)
					}
				})
			}, 2)
		})
	}
}

func TestHookMayUseAnotherPoolButNotCloseItsOwn(t *testing.T) {
	eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
		synctest.Test(t, func(t *testing.T) {
			other := newPool(t, forkjoin.Config{Workers: 1})
			var p *forkjoin.Pool
			var stops atomic.Int32
			threads.OnStart = func(int) {
				assert.NoError(t, other.Do(bg, func(w *task) error { return testenv.ErrOf(forkFib(w, 5)) }))
			}
			threads.OnStop = func(int) {
				forkjoin.Blocking(func() { assertUsable(t, other) })
				assert.ErrorIs(t, p.Close(), forkjoin.ErrDeadlock)
				stops.Add(1)
			}
			p = newPool(t, forkjoin.Config{Workers: 2, Threads: threads})
			require.NoError(t, p.Close())
			assert.EqualValues(t, 2, stops.Load())
		})
	})
}

func TestUnlockedTasksMayShareAPullIteratorWithTheirCaller(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 2, Threads: forkjoin.Threads{Unlocked: true}})
	next, stop := iter.Pull(slices.Values(testenv.UpTo(3)))
	defer stop()
	pull := func(*task) (int, error) {
		v, _ := next()
		return v, nil
	}
	next()
	assertValue(t, 1, forkjoin.Async(bg, p, pull))
	v, err := forkjoin.Run(bg, p, func(w *task) (int, error) { return forkjoin.Run(w.Context(), nil, pull) })
	assert.NoError(t, err)
	assert.Equal(t, 2, v)
}

func TestPinWorksOnLinuxAndIsRefusedElsewhere(t *testing.T) {
	p, err := forkjoin.New(forkjoin.Config{Workers: 1, Threads: forkjoin.Threads{Pin: true}})
	if runtime.GOOS != "linux" {
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		return
	}
	require.NoError(t, err)
	assert.NoError(t, p.Close())
}

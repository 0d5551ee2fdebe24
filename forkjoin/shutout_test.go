package forkjoin_test

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// waysIn each do a little work on the pool of ctx, and give up when ctx ends.
// Those that need another pool take the one given.
var waysIn = map[string]func(ctx context.Context, other *forkjoin.Pool) error{
	"Run": func(ctx context.Context, _ *forkjoin.Pool) error {
		return testenv.ErrOf(forkjoin.Run(ctx, nil, forksAndSplits))
	},
	"Async": func(ctx context.Context, _ *forkjoin.Pool) error {
		return testenv.ErrOf(forkjoin.Async(ctx, nil, forksAndSplits).Get(ctx))
	},
	"Async, not awaited": func(ctx context.Context, _ *forkjoin.Pool) error {
		return watched(forkjoin.Async(ctx, nil, forksAndSplits))
	},
	"Then": func(ctx context.Context, _ *forkjoin.Pool) error {
		return testenv.ErrOf(forkjoin.Then(ctx, resolved(1), increment).Get(ctx))
	},
	"Then, not awaited": func(ctx context.Context, _ *forkjoin.Pool) error {
		promise, f := forkjoin.NewPromise[int]()
		f = forkjoin.Then(ctx, forkjoin.Then(ctx, f, increment), increment)
		promise.Resolve(1)
		return watched(f)
	},
	"For": func(ctx context.Context, _ *forkjoin.Pool) error {
		return parallel.For(ctx, 100, func(int) error { return nil })
	},
	"MapSeq": func(ctx context.Context, _ *forkjoin.Pool) (err error) {
		for _, err = range parallel.MapSeq(ctx, slices.Values(testenv.UpTo(10)), func(i int) (int, error) { return i, nil }) {
		}
		return err
	},
	"Run from another pool": func(ctx context.Context, other *forkjoin.Pool) error {
		return other.Do(bg, func(*task) error { return testenv.ErrOf(forkjoin.Run(ctx, nil, forksAndSplits)) })
	},
	"Join from another pool": func(ctx context.Context, other *forkjoin.Pool) error {
		return other.Do(bg, func(w *task) error { return testenv.ErrOf(forkjoin.Async(ctx, nil, forksAndSplits).Join(w)) })
	},
}

func forksAndSplits(w *task) (int, error) { return forkFib(w, fib(w, 5)) }

// watched returns f's error, without a wait that its pool could know of.
func watched(f *future) error {
	<-f.Done()
	return testenv.ErrOf(f.Get(bg))
}

// eachThreads runs test on workers that callers may stand in for, and on ones
// that they may not, with fewer processors than workers, as many, and more.
func eachThreads(t *testing.T, test func(*testing.T, forkjoin.Threads)) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachLocking(t, test)
		t.Run("hooked", func(t *testing.T) { test(t, forkjoin.Threads{OnStart: func(int) {}}) })
	})
}

// within returns a context that carries p and ends after d.
func within(t *testing.T, p *forkjoin.Pool, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(forkjoin.WithPool(bg, p), d)
	t.Cleanup(cancel)
	return ctx
}

// loopBeside starts a loop on p, and returns once two iterations have begun. The
// function that it returns waits for the loop.
func loopBeside(t *testing.T, p *forkjoin.Pool, body func()) (wait func()) {
	var begun atomic.Int32
	var loop sync.WaitGroup
	full := testenv.NewGate()
	loop.Go(func() {
		assert.NoError(t, parallel.For(forkjoin.WithPool(bg, p), 100, func(int) error {
			if begun.Add(1) == 2 {
				full.Open()
			}
			body()
			return nil
		}))
	})
	full.Wait()
	return loop.Wait
}

func TestRunsStartWhileEveryWorkerIsBlocked(t *testing.T) {
	blockers := map[string]func(*testing.T, *forkjoin.Pool) (release func()){
		"in runs": func(_ *testing.T, p *forkjoin.Pool) func() { return occupy(p, 2).Open },
		"in a loop": func(t *testing.T, p *forkjoin.Pool) func() {
			g := testenv.NewGate()
			wait := loopBeside(t, p, g.Wait)
			return func() { g.Open(); wait() }
		},
	}
	eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
		for where, block := range blockers {
			for name, enter := range waysIn {
				synctest.Test(t, func(t *testing.T) {
					p, other := newPool(t, forkjoin.Config{Workers: 2, Threads: threads}), newPool(t, forkjoin.Config{Workers: 1})
					defer block(t, p)()
					// A delay that grew with each call served would soon pass the deadline.
					for i := range 10 {
						require.NoError(t, enter(within(t, p, 100*time.Millisecond), other), "%s, call %d, with workers blocked %s", name, i, where)
					}
				})
			}
		}
	})
}

func TestRunsStartWhileEveryWorkerComputes(t *testing.T) {
	testenv.NeedPreemption(t)
	eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
		p, other := newPool(t, forkjoin.Config{Workers: 2, Threads: threads}), newPool(t, forkjoin.Config{Workers: 1})
		var stop atomic.Bool
		defer loopBeside(t, p, func() {
			for !stop.Load() {
			}
		})()
		defer stop.Store(true)
		for name, enter := range waysIn {
			require.NoError(t, enter(within(t, p, testenv.Patience), other), name)
		}
	})
}

func TestOneLoopMayFillATableThatAnotherIsWaitingFor(t *testing.T) {
	eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
		p := newPool(t, forkjoin.Config{Workers: 2, Threads: threads})
		filling, reading := testenv.NewGate(), testenv.NewGate()
		table := sync.OnceValue(func() []int {
			filling.Open()
			reading.Wait()
			s := make([]int, 100)
			assert.NoError(t, parallel.For(within(t, p, testenv.Patience), len(s), func(i int) error { s[i] = i; return nil }))
			return s
		})
		go table()
		filling.Wait()
		wait := loopBeside(t, p, func() { table() })
		reading.Open()
		wait()
		assert.Equal(t, testenv.UpTo(100), table())
	})
}

// startBlocked starts n detached runs that wait for g, and counts those that begin.
func startBlocked(p *forkjoin.Pool, n int, g *testenv.Gate) *atomic.Int32 {
	begun := new(atomic.Int32)
	for range n {
		spawn(p, func(*task) error { begun.Add(1); g.Wait(); return nil })
	}
	return begun
}

func TestRunsGoOnStartingAsEachBlocksInTurn(t *testing.T) {
	eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
		synctest.Test(t, func(t *testing.T) {
			p, g := newPool(t, forkjoin.Config{Workers: 2, Threads: threads}), testenv.GateFor(t)
			begun := startBlocked(p, 8, g)
			synctest.Wait()
			assert.EqualValues(t, 2, begun.Load(), "a thread was added before the queue had stood still")
			time.Sleep(10 * time.Second)
			assert.EqualValues(t, 8, begun.Load())
			g.Open()
			assertAtRest(t, p, 2)
		})
	})
}

func TestThreadsAddedForOtherRunsStayOutOfALoop(t *testing.T) {
	eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
		synctest.Test(t, func(t *testing.T) {
			p, other := newPool(t, forkjoin.Config{Workers: 2, Threads: threads}), newPool(t, forkjoin.Config{Workers: 1})
			var inFlight atomic.Int32
			defer loopBeside(t, p, func() {
				defer inFlight.Add(-1)
				assert.LessOrEqual(t, inFlight.Add(1), int32(2), "bodies in flight")
				time.Sleep(time.Second)
			})()
			for name, enter := range waysIn {
				assert.NoError(t, enter(within(t, p, time.Hour), other), name)
				time.Sleep(700 * time.Millisecond)
			}
		})
	})
}

func TestNegativeMaxSparesAddsNoThreadForAnyRun(t *testing.T) {
	eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
		synctest.Test(t, func(t *testing.T) {
			p := newPool(t, forkjoin.Config{Workers: 2, MaxSpares: -1, Threads: threads})
			other, busy := newPool(t, forkjoin.Config{Workers: 1}), occupy(p, 2)
			defer busy.Open()
			for name, enter := range waysIn {
				assert.ErrorIs(t, enter(within(t, p, time.Minute), other), context.DeadlineExceeded, name)
			}
			busy.Open()
			assertUsable(t, p)
		})
	})
}

func TestMaxSparesLimitsDetachedRunsButNotCallers(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			p := newPool(t, forkjoin.Config{Workers: 2, MaxSpares: 1})
			begun := startBlocked(p, 6, testenv.GateFor(t))
			time.Sleep(time.Hour)
			assert.EqualValues(t, 3, begun.Load())
			assert.NoError(t, waysIn["Run"](within(t, p, time.Second), nil))
			assert.EqualValues(t, 3, begun.Load())
		})
	})
}

func TestARunThatTheThreadBudgetStopsIsLogged(t *testing.T) {
	for _, name := range []string{"Run", "Async", "Then, not awaited", "For"} {
		t.Run(name, func(t *testing.T) {
			leaveThreads(t, 2)
			synctest.Test(t, func(t *testing.T) {
				var log testenv.Log
				p := newPool(t, forkjoin.Config{Workers: 2, Logger: log.Logger(), Threads: forkjoin.Threads{OnStart: func(int) {}}})
				busy, result := occupy(p, 2), make(chan error, 1)
				go func() { result <- waysIn[name](forkjoin.WithPool(bg, p), nil) }()
				time.Sleep(time.Hour)
				assert.Empty(t, result, "it ran on a thread that the budget does not have")
				assert.Contains(t, log.String(), "thread budget")
				assert.Equal(t, 1, log.Count("WARN"), "one stall gives one warning")
				busy.Open()
				assert.NoError(t, <-result)
			})
		})
	}
}

func TestNoBranchWaitsBehindALongLeaf(t *testing.T) {
	const leaves = 1 << 10
	for name, split := range map[string]func(w *task, a, b func(*task)){
		"Do": func(w *task, a, b func(*task)) { forkjoin.Do(w, a, b) },
		"Both": func(w *task, a, b func(*task)) {
			forkjoin.Both(w, func(w *task) int { a(w); return 0 }, func(w *task) int { b(w); return 0 })
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
				for _, long := range []int{0, 1, 255, 256, 341, 512, 682, 768, leaves - 1} {
					var finished atomic.Int32
					var walk func(w *task, first, n int)
					walk = func(w *task, first, n int) {
						switch {
						case n > 1:
							split(w, func(w *task) { walk(w, first, n/2) }, func(w *task) { walk(w, first+n/2, n/2) })
						case first == long:
							time.Sleep(time.Second)
							assert.EqualValues(t, leaves-1, finished.Load(), "leaves that finished beside leaf %d", long)
						default:
							finished.Add(1)
						}
					}
					assert.NoError(t, p.Do(bg, func(w *task) error { walk(w, 0, leaves); return nil }))
				}
			}, 2)
		})
	}
}

func TestDefaultPoolFollowsGOMAXPROCS(t *testing.T) {
	testenv.Alone(t, func() {
		for _, procs := range []int{1, 4, 2} {
			runtime.GOMAXPROCS(procs)
			testenv.Eventually(t, "the pool has a worker for each processor", func() bool {
				workers, err := forkjoin.Run(bg, nil, func(*task) (int64, error) { return forkjoin.Default().Stats().Workers, nil })
				return assert.NoError(t, err) && workers == int64(procs)
			})

			// Within one run, only workers can make this many bodies meet.
			var inFlight, begun atomic.Int32
			met := testenv.NewGate()
			assert.NoError(t, parallel.For(bg, 20*procs, func(int) error {
				defer inFlight.Add(-1)
				assert.LessOrEqual(t, int(inFlight.Add(1)), procs, "bodies in flight")
				if int(begun.Add(1)) == procs {
					met.Open()
				}
				met.Wait()
				runtime.Gosched()
				return nil
			}))
		}
	})
}

func TestIdleDefaultPoolLeavesNoGoroutineAndStartsAgain(t *testing.T) {
	testenv.Alone(t, func() {
		for range 2 {
			other := newPool(t, forkjoin.Config{Workers: 1})
			for name, enter := range waysIn {
				require.NoError(t, enter(forkjoin.WithPool(bg, nil), other), name)
			}
			require.NoError(t, other.Close())
			testenv.Eventually(t, "goleak finds nothing", func() bool { return goleak.Find() == nil })
		}
	})
}

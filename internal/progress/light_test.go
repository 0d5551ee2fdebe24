package progress

import (
	"context"
	"iter"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/goroutine"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestALibrarysLoopKeepsItsCallersLabelsAndPassesThemOn(t *testing.T) {
	testenv.NeedPreemption(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	labelled := func(fn string) (n int) {
		var profile strings.Builder
		pprof.Lookup("goroutine").WriteTo(&profile, 1)
		for record := range strings.SplitSeq(profile.String(), "\n\n") {
			if strings.Contains(record, fn) {
				assert.Contains(t, record, `"customer":"c-17"`)
				n++
			}
		}
		return n
	}
	for _, busy := range []int{0, 2} { // so the thief is a worker, and then a stand-in
		ctx := on(t, forkjoin.Config{})
		release := occupy(ctx, busy, blocked)
		pprof.Do(bg, pprof.Labels("customer", "c-17"), func(context.Context) {
			before := goroutine.CurrentLabels()
			begun, seen := barrier(2), barrier(2)
			assert.NoError(t, parallel.Range(ctx, 2, func(int, int) error {
				begun()
				assert.Equal(t, 2, labelled(t.Name()+".func"))
				seen()
				return nil
			}))
			assert.True(t, before == goroutine.CurrentLabels(), "the caller's labels have changed")
		})
		release()
	}
}

func TestRunsOwnFunctionMayPullFromAnIteratorMadeOutside(t *testing.T) {
	for _, busy := range []int{0, procs()} {
		release := occupy(bg, busy, blocked)
		next, stop := iter.Pull(slices.Values([]int{1, 2}))
		run(t, bg, func(*task) {
			v, _ := next()
			assert.Equal(t, 1, v)
		})
		v, _ := next()
		assert.Equal(t, 2, v)
		stop()
		release()
	}
}

// On WebAssembly all goroutines share one count of thread locks, so a worker that held one
// while the iterator was made, and then retired, would make next fatal.
func TestAPullIteratorOutlastsAWorker(t *testing.T) {
	<-async(bg, func() {}).Done()
	next, stop := iter.Pull(slices.Values([]int{1}))
	defer stop()
	awaitNoGoroutineOfMagpie(t)
	v, _ := next()
	assert.Equal(t, 1, v)
}

func awaitNoGoroutineOfMagpie(t *testing.T) {
	testenv.Eventually(t, "no worker is left", func() bool {
		time.Sleep(10 * time.Millisecond)
		var stacks strings.Builder
		pprof.Lookup("goroutine").WriteTo(&stacks, 1)
		return !strings.Contains(stacks.String(), "magpie/scheduler")
	})
}

func threads() int {
	s := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	metrics.Read(s)
	return int(s[0].Value.Uint64())
}

func TestAThousandCallersOfLoopsThatSleepNeedFewThreads(t *testing.T) {
	testenv.Alone(t, func() {
		runtime.GOMAXPROCS(2)
		debug.SetMaxThreads(512)
		var callers sync.WaitGroup
		all := barrier(1000)
		for range 1000 {
			callers.Go(func() {
				assert.NoError(t, parallel.For(bg, 4, func(i int) error {
					if i == 0 {
						all()
					}
					pause()
					return nil
				}))
			})
		}
		callers.Wait()
		assert.Less(t, threads(), 50)
	})
}

// exercise leaves the pool of ctx with workers, spares, stand-ins and borrowers to get rid of.
func exercise(t *testing.T, ctx context.Context) {
	meet := barrier(4)
	starters["Go"](t, ctx, 4, func() { forkjoin.Blocking(meet) })
	defer occupy(ctx, 3, blocked)()
	waits["Async"](t, ctx)
	run(t, ctx, undeclared["receive"])
}

func TestPoolsThatAreDroppedUnclosedLeaveNothing(t *testing.T) {
	testenv.Alone(t, func() {
		free := testenv.FreeThreads()
		var users sync.WaitGroup
		for i := range 300 {
			p, err := forkjoin.New(forkjoin.Config{Workers: 3})
			require.NoError(t, err)
			ctx := forkjoin.WithPool(bg, p)
			if occupy(ctx, 3, blocked)(); i%100 == 0 {
				users.Go(func() { exercise(t, ctx) })
			}
		}
		users.Wait()
		awaitNoGoroutineOfMagpie(t)
		goleak.VerifyNone(t, goleak.IgnoreTopFunction("testing.(*T).Run"))
		// A timer that was still set would keep its pool, and so that pool's threads.
		testenv.Eventually(t, "the budget has all its threads back", func() bool {
			runtime.GC()
			return testenv.FreeThreads() == free
		})
	})
}

func TestGoleakFindsNothingJustAfterThePoolsWereBusy(t *testing.T) {
	testenv.Alone(t, func() {
		exercise(t, bg)
		exercise(t, on(t, forkjoin.Config{Workers: 3}))
		goleak.VerifyNone(t)
	})
}

func TestAnIdlePoolHasNoTimerAndItsBubbleMayEnd(t *testing.T) {
	for _, cfg := range []forkjoin.Config{{}, {Workers: 3}, {Workers: 3, Threads: unlocked}} {
		// The pool is never closed, so a goroutine that was left would fail the bubble.
		synctest.Test(t, func(t *testing.T) {
			p, err := forkjoin.New(cfg)
			require.NoError(t, err)
			exercise(t, forkjoin.WithPool(bg, p))
			time.Sleep(1100 * time.Millisecond)
		})
	}
	synctest.Test(t, func(t *testing.T) { exercise(t, bg) })
}

func TestABubblesDeadlockIsReported(t *testing.T) {
	hangs := map[string]func(*testing.T, context.Context, func()){
		"forks": func(t *testing.T, ctx context.Context, never func()) { starters["Go"](t, ctx, 50, never) },
		"runs":  func(t *testing.T, ctx context.Context, never func()) { starters["Async"](t, ctx, 50, never) },
		"a loop": func(_ *testing.T, ctx context.Context, never func()) {
			parallel.For(ctx, 50, func(int) error { never(); return nil })
		},
		"declared waits": func(t *testing.T, ctx context.Context, never func()) {
			starters["Go"](t, ctx, 50, func() { forkjoin.Blocking(never) })
		},
		"a pipe": func(_ *testing.T, ctx context.Context, never func()) {
			parallel.Pipe(ctx, source(50), func(context.Context, int) (int, error) { never(); return 0, nil }, func(int) error { return nil })
		},
	}
	// The goroutines of each bubble stay for good.
	testenv.Alone(t, func() {
		for name, hang := range hangs {
			for _, cfg := range []*forkjoin.Config{nil, {Workers: 2}, {MaxSpares: 3}, {MaxSpares: -1}} {
				assertDeadlocks(t, func(t *testing.T) {
					ctx := bg
					if cfg != nil {
						ctx = on(t, *cfg)
					}
					hang(t, ctx, testenv.NewGate().Wait)
				}, name)
			}
		}
	})
}

package progress

import (
	"context"
	"log/slog"
	"math/bits"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

type (
	task   = forkjoin.Task
	future = forkjoin.Future[int]
)

var (
	bg = context.Background()

	unlocked = forkjoin.Threads{Unlocked: true}
	hooked   = forkjoin.Threads{OnStart: func(int) {}}
)

// on returns a context that carries a new pool, which is closed when the test ends.
func on(t *testing.T, cfg forkjoin.Config) context.Context {
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	return forkjoin.WithPool(bg, testenv.Start(t, forkjoin.New, cfg))
}

// eachThreads runs test with each kind of worker, and with GOMAXPROCS 1, 2 and 8.
func eachThreads(t *testing.T, test func(*testing.T, forkjoin.Threads)) {
	eachProcs(t, func(t *testing.T) {
		t.Run("locked", func(t *testing.T) { test(t, forkjoin.Threads{}) })
		t.Run("unlocked", func(t *testing.T) { test(t, unlocked) })
		t.Run("hooked", func(t *testing.T) { test(t, hooked) })
	})
}

// eachProcs is testenv.EachProcs, but WebAssembly has only one.
func eachProcs(t *testing.T, test func(*testing.T)) {
	if runtime.GOARCH == "wasm" {
		test(t)
	} else {
		testenv.EachProcs(t, test)
	}
}

// eachElastic runs test on the default pool and on each kind whose Workers is 0, in real
// time and in a bubble.
func eachElastic(t *testing.T, test func(*testing.T, context.Context)) {
	both := func(t *testing.T, pool func(*testing.T) context.Context) {
		promptly(t, func() { test(t, pool(t)) })
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			test(t, pool(t))
			assert.Less(t, time.Since(start), time.Second, "on the bubble's clock")
		})
	}
	t.Run("default", func(t *testing.T) { both(t, func(*testing.T) context.Context { return bg }) })
	eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
		both(t, func(t *testing.T) context.Context { return on(t, forkjoin.Config{Threads: threads}) })
	})
}

// promptly calls fn, and ends the process if that hangs, since no pool could then be closed.
func promptly(t *testing.T, fn func()) { promptlyAs(t.Name(), fn) }

func promptlyAs(name string, fn func()) {
	defer time.AfterFunc(testenv.Patience, func() {
		var stacks strings.Builder
		pprof.Lookup("goroutine").WriteTo(&stacks, 1)
		panic(name + " hangs:\n" + stacks.String())
	}).Stop()
	fn()
}

// run is Run for a function with no result.
func run(t *testing.T, ctx context.Context, fn func(*task)) {
	t.Helper()
	assert.NoError(t, testenv.ErrOf(forkjoin.Run(ctx, nil, func(w *task) (int, error) { fn(w); return 0, nil })))
}

// async is Async for a function with no result.
func async(ctx context.Context, fn func()) *future { return forkjoin.Async(ctx, nil, calls(fn)) }

func calls(fn func()) func(*task) (int, error) {
	return func(*task) (int, error) { fn(); return 0, nil }
}

// starters each start n calls of fn, and return once those have. No pool can tell that
// the caller is waiting for a detached one.
var starters = map[string]func(t *testing.T, ctx context.Context, n int, fn func()){
	"Go": func(t *testing.T, ctx context.Context, n int, fn func()) {
		run(t, ctx, func(w *task) {
			for range n {
				w.Go(func(*task) error { fn(); return nil })
			}
		})
	},
	"Async": func(_ *testing.T, ctx context.Context, n int, fn func()) {
		watch(n, func() *future { return async(ctx, fn) })
	},
	"Then": func(_ *testing.T, ctx context.Context, n int, fn func()) {
		first := async(ctx, func() {})
		watch(n, func() *future {
			return forkjoin.Then(ctx, first, func(context.Context, int) (int, error) { fn(); return 0, nil })
		})
	},
}

func watch(n int, start func() *future) {
	fs := make([]*future, n)
	for i := range fs {
		fs[i] = start()
	}
	for _, f := range fs {
		<-f.Done()
	}
}

// barrier returns a function that returns once it has been called n times.
func barrier(n int) func() {
	var all sync.WaitGroup
	all.Add(n)
	return func() { all.Done(); all.Wait() }
}

// occupy has n detached runs call hold, and returns once they all have. The function that
// it returns opens their gate, and waits for them.
func occupy(ctx context.Context, n int, hold func(released *testenv.Gate)) (release func()) {
	var begun, ended sync.WaitGroup
	begun.Add(n)
	ended.Add(n)
	released := testenv.NewGate()
	for range n {
		async(ctx, func() { defer ended.Done(); begun.Done(); hold(released) })
	}
	begun.Wait()
	return func() { released.Open(); ended.Wait() }
}

func blocked(released *testenv.Gate) { released.Wait() }

func computing(released *testenv.Gate) {
	for !testenv.Closed(released.Done()) {
	}
}

func compute(d time.Duration) {
	for start := time.Now(); time.Since(start) < d; {
	}
}

// A gauge counts the calls that are going.
type gauge struct{ now, peak atomic.Int64 }

func (g *gauge) during(fn func()) {
	n := g.now.Add(1)
	defer g.now.Add(-1)
	for peak := g.peak.Load(); n > peak && !g.peak.CompareAndSwap(peak, n); peak = g.peak.Load() {
	}
	fn()
}

func procs() int { return runtime.GOMAXPROCS(0) }

// doublings returns how many delays fit in d, if the first is 4 ms and each is twice the last.
func doublings(d time.Duration) int { return bits.Len(uint(d/(4*time.Millisecond))+1) - 1 }

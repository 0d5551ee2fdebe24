package forkjoin_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

// Code that runs in a task checks with assert, never with require, whose
// runtime.Goexit would unwind the worker.

type (
	task   = forkjoin.Task
	future = forkjoin.Future[int]
)

var (
	bg = context.Background()

	errBoom  = errors.New("boom")
	errOther = errors.New("other")
)

// newPool starts a pool that is closed when the test ends.
func newPool(t *testing.T, cfg forkjoin.Config) *forkjoin.Pool {
	t.Helper()
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	return testenv.Start(t, forkjoin.New, cfg)
}

// eachConfig runs test for each number of workers, with and without spares,
// locked and unlocked. With no numbers, it takes 1, 2 and 8.
func eachConfig(t *testing.T, test func(*testing.T, forkjoin.Config), workers ...int) {
	if len(workers) == 0 {
		workers = []int{1, 2, 8}
	}
	for _, n := range workers {
		for _, spares := range []int{0, -1} {
			for _, unlocked := range []bool{false, true} {
				name := fmt.Sprintf("workers=%d,spares=%t,locked=%t", n, spares == 0, !unlocked)
				cfg := forkjoin.Config{Name: "test", Workers: n, MaxSpares: spares}
				cfg.Threads.Unlocked = unlocked
				t.Run(name, func(t *testing.T) { test(t, cfg) })
			}
		}
	}
}

// eachPool is eachConfig for a test that needs only the pool.
func eachPool(t *testing.T, test func(*testing.T, *forkjoin.Pool), workers ...int) {
	eachConfig(t, func(t *testing.T, cfg forkjoin.Config) { test(t, newPool(t, cfg)) }, workers...)
}

// eachBubble is eachPool in a synctest bubble, where synctest.Wait tells when
// every worker sleeps, and a hang fails at once.
func eachBubble(t *testing.T, test func(*testing.T, *forkjoin.Pool), workers ...int) {
	eachConfig(t, func(t *testing.T, cfg forkjoin.Config) {
		synctest.Test(t, func(t *testing.T) { test(t, newPool(t, cfg)) })
	}, workers...)
}

// eachLocking runs test with locked workers and with unlocked ones.
func eachLocking(t *testing.T, test func(*testing.T, forkjoin.Threads)) {
	t.Run("locked", func(t *testing.T) { test(t, forkjoin.Threads{}) })
	t.Run("unlocked", func(t *testing.T) { test(t, forkjoin.Threads{Unlocked: true}) })
}

// occupy keeps n of p's workers busy until the gate that it returns is opened.
func occupy(p *forkjoin.Pool, n int) *testenv.Gate {
	release := testenv.NewGate()
	for range n {
		started := testenv.NewGate()
		spawn(p, func(*task) error {
			started.Open()
			release.Wait()
			return nil
		})
		started.Wait()
	}
	return release
}

// spawn is Async for a function with no value.
func spawn(p *forkjoin.Pool, fn func(*task) error) *future {
	return forkjoin.Async(bg, p, func(w *task) (int, error) { return 0, fn(w) })
}

// bothStolen is Do, with b forced onto another worker. It needs an idle one.
func bothStolen(w *task, a, b func(*task)) {
	started := testenv.NewGate()
	forkjoin.Do(w,
		func(w *task) { forkjoin.Blocking(started.Wait); a(w) },
		func(w *task) { started.Open(); b(w) })
}

// forkStolen is Fork, but returns once another worker has started fn.
func forkStolen(w *task, fn func(*task) (int, error)) *future {
	started := testenv.NewGate()
	f := forkjoin.Fork(w, func(w *task) (int, error) {
		started.Open()
		return fn(w)
	})
	started.Wait()
	return f
}

func returns(v int) func(*task) (int, error) {
	return func(*task) (int, error) { return v, nil }
}

func fails(err error) func(*task) (int, error) {
	return func(*task) (int, error) { return 0, err }
}

// mustNotRun returns a task function that fails the test.
func mustNotRun(t *testing.T) func(*task) (int, error) {
	return func(*task) (int, error) {
		t.Error("a task ran that should not have")
		return 0, nil
	}
}

func resolved(v int) *future {
	p, f := forkjoin.NewPromise[int]()
	p.Resolve(v)
	return f
}

func rejected(err error) *future {
	p, f := forkjoin.NewPromise[int]()
	p.Reject(err)
	return f
}

func increment(_ context.Context, v int) (int, error) { return v + 1, nil }

// assertValue waits for f and checks that it succeeded with want.
func assertValue[T any](t *testing.T, want T, f *forkjoin.Future[T]) {
	t.Helper()
	got, err := f.Get(bg)
	assert.NoError(t, err)
	assert.Equal(t, want, got)
}

// recovered returns what fn panicked with, or nil.
func recovered(fn func()) (v any) {
	defer func() { v = recover() }()
	fn()
	return nil
}

func fib(w *task, n int) int {
	if n < 2 {
		return n
	}
	a, b := forkjoin.Split(w, fib, n-1, n-2)
	return a + b
}

func forkFib(w *task, n int) (int, error) {
	if n < 2 {
		return n, nil
	}
	f := forkjoin.Fork(w, func(w *task) (int, error) { return forkFib(w, n-1) })
	b, errB := forkFib(w, n-2)
	a, errA := f.Join(w)
	return a + b, errors.Join(errA, errB)
}

// forEach calls body for every i in [lo, hi), by halving the range.
func forEach(w *task, lo, hi int, body func(w *task, i int)) {
	if hi-lo == 1 {
		body(w, lo)
		return
	}
	mid := (lo + hi) / 2
	forkjoin.SplitDo(w, func(w *task, r [2]int) { forEach(w, r[0], r[1], body) }, [2]int{lo, mid}, [2]int{mid, hi})
}

// assertUsable checks that p still splits, forks and joins.
func assertUsable(t *testing.T, p *forkjoin.Pool) {
	t.Helper()
	assertValue(t, 55+21, forkjoin.Async(bg, p, func(w *task) (int, error) {
		v, err := forkFib(w, 8)
		return fib(w, 10) + v, err
	}))
}

// assertWidth checks that p can run n tasks at once, by having them meet.
func assertWidth(t *testing.T, p *forkjoin.Pool, n int) {
	t.Helper()
	var all sync.WaitGroup
	all.Add(n)
	fs := make([]*future, n)
	for i := range fs {
		fs[i] = spawn(p, func(*task) error {
			all.Done()
			all.Wait()
			return nil
		})
	}
	assert.NoError(t, testenv.ErrOf(forkjoin.All(fs...).Get(bg)))
}

// assertAtRest checks, in a bubble, that p comes to rest with n parked workers.
func assertAtRest(t *testing.T, p *forkjoin.Pool, n int) {
	t.Helper()
	time.Sleep(time.Hour)
	synctest.Wait()
	s := p.Stats()
	s.Steals, s.FailedSteals, s.Wakeups = 0, 0, 0
	assert.Equal(t, forkjoin.Stats{Workers: int64(n), Idle: int64(n)}, s)
}

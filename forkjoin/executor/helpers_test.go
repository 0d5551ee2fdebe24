package executor_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("runtime.handleEvent")) // Go's own, on WebAssembly
}

var (
	bg      = context.Background()
	errBoom = errors.New("boom")
)

type (
	future = forkjoin.Future[int]
	task   = func(context.Context) (int, error)
)

// bubble runs a subtest in which time is fake and a hang is a failure.
func bubble(t *testing.T, name string, fn func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, fn) })
}

// scaled returns n, or a twentieth of it under -short.
func scaled(n int) int {
	if testing.Short() {
		return max(n/20, 1)
	}
	return n
}

// start returns an executor. When the test ends it is closed, and its
// statistics must add up.
func start(t *testing.T, cfg executor.Config) *executor.Executor {
	t.Helper()
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	e, err := executor.New(cfg)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			e.ShutdownNow()
		}
		finish(t, e)
	})
	return e
}

// finish closes e and returns its last statistics.
func finish(t *testing.T, e *executor.Executor) executor.Stats {
	t.Helper()
	require.NoError(t, e.Close())
	s := e.Stats()
	assert.Equal(t, s.Accepted, s.Completed+s.Failed+s.Cancelled+s.Discarded, "%+v", s)
	assert.Equal(t, [4]int64{}, [4]int64{s.Workers, s.Active, s.Queued, s.Delayed})
	return s
}

func named(name string, cfg executor.Config) executor.Config {
	cfg.Name = name
	return cfg
}

func unlocked(cfg executor.Config) executor.Config {
	cfg.Threads.Unlocked = true
	return cfg
}

// atRest returns e's statistics once the bubble is quiet.
func atRest(e *executor.Executor) executor.Stats {
	synctest.Wait()
	return e.Stats()
}

// submit submits a task that must be accepted. Tasks may call it too.
func submit(t *testing.T, e *executor.Executor, fn task, opts ...executor.Option) *future {
	t.Helper()
	return submitIn(t, bg, e, fn, opts...)
}

func submitIn(t *testing.T, ctx context.Context, e *executor.Executor, fn task, opts ...executor.Option) *future {
	t.Helper()
	f, err := executor.Submit(ctx, e, fn, opts...)
	assert.NoError(t, err)
	return f
}

// call submits fn and waits for it.
func call(ctx context.Context, e *executor.Executor, fn task, opts ...executor.Option) (int, error) {
	f, err := executor.Submit(ctx, e, fn, opts...)
	if err != nil {
		return 0, err
	}
	return f.Get(ctx)
}

func value(v int) task { return func(context.Context) (int, error) { return v, nil } }

func nothing(context.Context) {}

// never returns a task that fails the test if it runs.
func never(t *testing.T) task {
	return func(context.Context) (int, error) {
		t.Error("a task ran that should not have")
		return 0, nil
	}
}

// get waits for a future that must succeed.
func get(t *testing.T, f *future) int {
	t.Helper()
	v, err := f.Get(bg)
	assert.NoError(t, err)
	return v
}

// errOf waits for a future's error.
func errOf[T any](f *forkjoin.Future[T]) error {
	_, err := f.Get(bg)
	return err
}

// A gate holds tasks up until it is opened, or the test ends.
type gate struct{ *testenv.Gate }

func newGate(t *testing.T) gate { return gate{testenv.GateFor(t)} }

// before returns a task that waits at the gate and then calls fn.
func (g gate) before(fn task) task {
	return func(ctx context.Context) (int, error) {
		g.Wait()
		return fn(ctx)
	}
}

// occupy keeps n workers of e busy until the gate that it returns is opened.
func occupy(t *testing.T, e *executor.Executor, n int) gate {
	t.Helper()
	g := newGate(t)
	var started sync.WaitGroup
	started.Add(n)
	for range n {
		require.NoError(t, e.Execute(bg, func(context.Context) {
			started.Done()
			g.Wait()
		}))
	}
	started.Wait()
	return g
}

// A journal records the order in which tasks run.
type journal[T any] struct{ testenv.Journal[T] }

// task returns a task that adds v.
func (j *journal[T]) task(v T) task {
	return func(context.Context) (int, error) {
		j.Add(v)
		return 0, nil
	}
}

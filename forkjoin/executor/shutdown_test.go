package executor_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShutdownRunsQueuedAndDelayedTasks(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		g := occupy(t, e, 1)
		queued := submit(t, e, value(1))
		delayed := after(t, e, time.Hour, value(2))
		series, err := e.AtFixedRate(bg, time.Minute, time.Minute, func(context.Context) error { return errBoom })
		require.NoError(t, err)
		assert.False(t, e.IsShutdown())

		e.Shutdown()
		assert.True(t, e.IsShutdown())
		assert.ErrorIs(t, errOf(series), executor.ErrShutdown)
		g.Open()
		assert.Equal(t, 1, get(t, queued))
		minute, cancel := context.WithTimeout(bg, time.Minute)
		defer cancel()
		assert.ErrorIs(t, e.AwaitTermination(minute), context.DeadlineExceeded)
		assert.False(t, e.IsTerminated())

		assert.NoError(t, e.AwaitTermination(bg))
		assert.True(t, e.IsTerminated())
		assert.NoError(t, e.AwaitTermination(minute), "an ended context does not hide termination")
		assert.Equal(t, 2, get(t, delayed))
	})
}

func TestEverySubmissionIsRefusedAfterShutdown(t *testing.T) {
	e := start(t, executor.Config{Core: 1, OnFull: executor.CallerRuns})
	e.Shutdown()
	for name, err := range submitEachWay(t.Context(), e, never(t)) {
		assert.ErrorIs(t, err, executor.ErrShutdown, name)
		assert.NotErrorIs(t, err, executor.ErrRejected, name)
	}
	assert.ErrorIs(t, e.Resize(2, 2), executor.ErrShutdown)
	assert.Empty(t, e.ShutdownNow())
	assert.EqualValues(t, 6, finish(t, e).Rejected)
}

// submitEachWay submits fn, which may be nil, by every route, and returns the errors.
func submitEachWay(ctx context.Context, e *executor.Executor, fn task) map[string]error {
	var plain func(context.Context)
	var periodic func(context.Context) error
	var stage func(context.Context, int) (int, error)
	if fn != nil {
		plain = func(ctx context.Context) { _, _ = fn(ctx) }
		periodic = func(ctx context.Context) error { plain(ctx); return nil }
		stage = func(ctx context.Context, _ int) (int, error) { return fn(ctx) }
	}
	errs := map[string]error{"Execute": e.Execute(ctx, plain), "Then": errOf(executor.Then(ctx, e, resolved(0), stage))}
	_, errs["Submit"] = executor.Submit(ctx, e, fn)
	_, errs["After"] = executor.After(ctx, e, 0, fn)
	_, errs["AtFixedRate"] = e.AtFixedRate(ctx, 0, time.Second, periodic)
	_, errs["WithFixedDelay"] = e.WithFixedDelay(ctx, 0, time.Second, periodic)
	return errs
}

func TestShutdownNowReturnsWhatCanRunElsewhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 1, Queue: executor.Priority(0)})
		g := occupy(t, e, 1)
		var ran journal[string]
		expired, cancel := context.WithCancel(bg)
		fs := []*future{
			after(t, e, time.Hour, ran.task("late"), executor.WithName("late")),
			submitIn(t, context.WithValue(bg, key{}, 1), e, ran.task("low"), executor.WithName("low"), executor.WithPriority(-1)),
			submit(t, e, ran.task("high"), executor.WithName("high"), executor.WithPriority(1)),
		}
		require.NoError(t, e.Execute(bg, func(context.Context) { ran.Add("plain") }))
		submitIn(t, expired, e, never(t))
		_, err := executor.After(expired, e, time.Hour, never(t))
		require.NoError(t, err)
		cancel()

		left := e.ShutdownNow()
		for _, f := range fs {
			assert.ErrorIs(t, errOf(f), executor.ErrShutdown)
		}
		g.Open()
		assert.EqualValues(t, 6, finish(t, e).Cancelled)
		assert.Empty(t, ran.All())
		require.Len(t, left, 4)
		assert.Equal(t, []any{"low", -1, 1}, []any{left[2].Name, left[2].Priority, left[2].Context.Value(key{})})

		other := start(t, executor.Single())
		for _, u := range left {
			_, err := u.SubmitTo(other)
			assert.NoError(t, err)
		}
		finish(t, other)
		assert.Equal(t, []string{"high", "plain", "low", "late"}, ran.All())
	})
}

func TestTasksSubmittedByATaskCanRunElsewhereAfterShutdownNow(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		for _, outer := range []context.Context{bg, context.WithValue(t.Context(), key{}, 1)} {
			e, other := start(t, cfg), start(t, cfg)
			var ran journal[any]
			child := func(ctx context.Context) { ran.Add(ctx.Value(key{})) }
			require.NoError(t, e.Execute(outer, func(ctx context.Context) {
				assert.NoError(t, e.Execute(ctx, child))
				assert.NoError(t, e.Execute(context.WithValue(ctx, key{}, 2), child))
				<-ctx.Done()
			}))
			synctest.Wait()
			for _, u := range e.ShutdownNow() {
				_, err := u.SubmitTo(other)
				assert.NoError(t, err)
			}
			finish(t, other)
			assert.ElementsMatch(t, []any{outer.Value(key{}), 2}, ran.All())
		}
	})
}

func TestTasksSubmittedByAFinishedRunCanRunElsewhereAfterShutdownNow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, other := start(t, executor.Fixed(1)), start(t, executor.Fixed(1))
		g := occupy(t, e, 1)
		var ran journal[error]
		note := func(ctx context.Context) { ran.Add(ctx.Err()) }
		_, err := forkjoin.Run(bg, nil, func(task *forkjoin.Task) (int, error) {
			assert.NoError(t, e.Execute(task.Context(), note))
			return 0, e.Execute(context.WithValue(task.Context(), key{}, 1), note)
		})
		require.NoError(t, err)
		for _, u := range e.ShutdownNow() {
			_, err := u.SubmitTo(other)
			assert.NoError(t, err)
		}
		g.Open()
		finish(t, other)
		assert.Equal(t, []error{nil, nil}, ran.All())
	})
}

func TestShutdownNowCancelsRunningTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 4, Queue: executor.Handoff(), OnFull: executor.CallerRuns})
		timed, cancel := context.WithTimeout(bg, time.Hour)
		defer cancel()
		causes := make(chan error)
		for _, ctx := range []context.Context{bg, context.WithoutCancel(timed), timed, context.WithValue(timed, key{}, 1), timed} {
			go func() {
				assert.NoError(t, e.Execute(ctx, func(ctx context.Context) {
					<-ctx.Done()
					causes <- context.Cause(ctx)
				}))
			}()
			synctest.Wait()
		}
		e.Shutdown()
		e.ShutdownNow()
		for range 5 {
			assert.Same(t, executor.ErrShutdown, <-causes)
		}
		assert.NoError(t, timed.Err())
		synctest.Wait()
	})
}

func TestShutdownWaitsForNoCancelledTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(1))
		began := time.Now()
		f := after(t, e, time.Hour, never(t))
		e.Shutdown()
		assert.True(t, f.Cancel())
		finish(t, e)
		assert.Zero(t, time.Since(began))
	})
}

func TestCloseReturnsAfterDroppedFuturesSettle(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		for range scaled(20) {
			e := start(t, executor.Fixed(1))
			ctx, cancel := context.WithCancel(bg)
			var last *future
			for range 1000 {
				last, _ = executor.After(ctx, e, time.Hour, never(t))
			}
			cancel()
			for e.Stats().Delayed > 0 {
				runtime.Gosched()
			}
			require.NoError(t, e.Close())
			require.True(t, testenv.Settled(last))
		}
	})
}

func TestTerminationWaitsForStopHooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stopped atomic.Int32
		e := start(t, executor.Config{Core: 2, Threads: forkjoin.Threads{OnStop: func(int) {
			time.Sleep(time.Second)
			stopped.Add(1)
		}}})
		occupy(t, e, 2).Open()
		e.Shutdown()
		synctest.Wait()
		assert.False(t, e.IsTerminated())
		finish(t, e)
		assert.EqualValues(t, 2, stopped.Load())
	})
}

package executor_test

import (
	"context"
	"runtime/pprof"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTaskContextHasItsOwnSubmittersValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(1))
		shared, cancel := context.WithTimeoutCause(bg, time.Minute, errBoom)
		defer cancel()
		for _, v := range []any{"first", []int{2}, nil} {
			ctx := shared
			if v != nil {
				ctx = pprof.WithLabels(context.WithValue(shared, key{}, v), pprof.Labels("k", "v"))
			}
			get(t, submitIn(t, ctx, e, func(inner context.Context) (int, error) {
				assert.Equal(t, v, inner.Value(key{}))
				_, labelled := pprof.Label(inner, "k")
				assert.Equal(t, v != nil, labelled)
				deadline, _ := inner.Deadline()
				assert.Equal(t, time.Minute, time.Until(deadline))
				return 0, nil
			}))
		}
		get(t, submitIn(t, shared, e, func(ctx context.Context) (int, error) {
			child, cancel := context.WithCancel(ctx)
			defer cancel()
			<-child.Done()
			assert.Equal(t, context.DeadlineExceeded, ctx.Err())
			assert.Same(t, errBoom, context.Cause(child))
			return 0, nil
		}))
	})
}

func TestTaskOutlivesTheTaskAndExecutorThatSubmittedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, ctx := range []context.Context{bg, t.Context()} {
			first, second := start(t, executor.Fixed(1)), start(t, executor.Fixed(1))
			g := occupy(t, second, 1)
			var child *future
			require.NoError(t, first.Execute(ctx, func(ctx context.Context) { child = submitIn(t, ctx, second, value(1)) }))
			finish(t, first)
			synctest.Wait()
			g.Open()
			assert.Equal(t, 1, get(t, child))
		}
	})
}

func TestEndedContextIsRefused(t *testing.T) {
	e := start(t, executor.Fixed(1))
	ctx, cancel := context.WithCancelCause(bg)
	cancel(errBoom)
	for name, err := range submitEachWay(ctx, e, never(t)) {
		assert.ErrorIs(t, err, context.Canceled, name)
		assert.ErrorIs(t, err, errBoom, name)
	}
	assert.Equal(t, 1, get(t, submitIn(t, context.WithoutCancel(ctx), e, value(1))))
}

func TestDroppedTaskWakesEveryWaiterWithNoWorkerFree(t *testing.T) {
	type scene struct {
		e      *executor.Executor
		f      *future
		cancel func()
	}
	for name, c := range map[string]struct {
		drop func(scene)
		want error
	}{
		"cancelled":   {func(s scene) { s.f.Cancel() }, context.Canceled},
		"its context": {func(s scene) { s.cancel() }, context.Canceled},
		"expired":     {func(scene) {}, context.DeadlineExceeded},
		"discarded":   {func(s scene) { _ = s.e.Execute(bg, nothing) }, executor.ErrDiscarded},
		"ShutdownNow": {func(s scene) { s.e.ShutdownNow() }, executor.ErrShutdown},
	} {
		bubble(t, name, func(t *testing.T) {
			e := start(t, executor.Config{Core: 1, Queue: executor.Bounded(1), OnFull: executor.DiscardOldest})
			other, p := start(t, executor.Fixed(1)), testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1})
			occupy(t, e, 1)
			ctx, cancel := context.WithTimeout(bg, time.Second)
			defer cancel()
			f := submitIn(t, ctx, e, never(t))
			waiters := []*future{
				f, submit(t, other, f.Get), forkjoin.Async(bg, p, f.Join), forkjoin.Any(f),
				executor.Then(bg, e, f, increment), forkjoin.Then(forkjoin.WithPool(bg, p), f, increment),
			}
			synctest.Wait()
			c.drop(scene{e, f, cancel})
			for i, w := range waiters {
				assert.ErrorIs(t, errOf(w), c.want, i)
			}
			assert.False(t, f.Cancel())
		})
	}
}

func TestTaskWhoseContextHasEndedNeverStarts(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
			e := start(t, cfg)
			for i := range 40 {
				var f *future
				get(t, submit(t, e, func(context.Context) (int, error) {
					ctx, cancel := context.WithCancel(bg)
					f = submitIn(t, ctx, e, never(t))
					cancel()
					if i%2 == 0 {
						assert.ErrorIs(t, errOf(f), context.Canceled)
					}
					return 0, nil
				}))
				assert.ErrorIs(t, errOf(f), context.Canceled)
			}
		})
	})
}

func TestEndedTaskGivesUpItsPlaceAtOnce(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 1, Queue: executor.Bounded(2)})
		occupy(t, e, 1)
		submitIn(t, t.Context(), e, value(0))
		for range 200 {
			ctx, cancel := context.WithCancel(bg)
			_, err := executor.Submit(ctx, e, never(t))
			cancel()
			require.NoError(t, err)
		}
	})
}

func TestCancelDoesNotTouchARunningTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(1))
		g := newGate(t)
		f := submit(t, e, g.before(func(ctx context.Context) (int, error) { return 1, ctx.Err() }))
		synctest.Wait()
		assert.False(t, f.Cancel())
		g.Open()
		assert.Equal(t, 1, get(t, f))
	})
}

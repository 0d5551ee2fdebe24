package executor_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

// invokers are InvokeAll and InvokeAny, less their values.
var invokers = map[string]func(context.Context, *executor.Executor, ...task) error{
	"All": func(ctx context.Context, e *executor.Executor, fns ...task) error {
		return testenv.ErrOf(executor.InvokeAll(ctx, e, fns...))
	},
	"Any": func(ctx context.Context, e *executor.Executor, fns ...task) error {
		return testenv.ErrOf(executor.InvokeAny(ctx, e, fns...))
	},
}

// loser runs until it is cancelled, and for a minute more.
func loser(ctx context.Context) (int, error) {
	<-ctx.Done()
	time.Sleep(time.Minute)
	return -1, ctx.Err()
}

func valueAfter(d time.Duration, v int) task {
	return func(context.Context) (int, error) {
		time.Sleep(d)
		return v, nil
	}
}

func TestInvokeAllKeepsArgumentOrder(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		vs, err := executor.InvokeAll(bg, e, valueAfter(9, 0), valueAfter(1, 1), value(2))
		assert.NoError(t, err)
		assert.Equal(t, []int{0, 1, 2}, vs)
		vs, err = executor.InvokeAll[int](bg, e)
		assert.NoError(t, err)
		assert.Empty(t, vs)
	})
}

func TestInvokeAllStopsAtTheFirstErrorToOccur(t *testing.T) {
	for want, fail := range map[string]task{
		"boom":   sleeper(time.Second, errBoom),
		"bang":   func(context.Context) (int, error) { time.Sleep(time.Second); panic("bang") },
		"Goexit": func(context.Context) (int, error) { time.Sleep(time.Second); runtime.Goexit(); return 0, nil },
	} {
		bubble(t, want, func(t *testing.T) {
			began := time.Now()
			vs, err := executor.InvokeAll(bg, start(t, executor.Fixed(2)), loser, fail, never(t))
			assert.Nil(t, vs)
			assert.ErrorContains(t, err, want)
			assert.Equal(t, time.Second+time.Minute, time.Since(began))
		})
	}
}

func TestInvokeAnyCancelsTheLosersAndWaitsForThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		v, err := executor.InvokeAny(bg, start(t, executor.Fixed(2)), loser, sleeper(1, errBoom), valueAfter(1, 7), never(t))
		assert.NoError(t, err)
		assert.Equal(t, 7, v)
		assert.Equal(t, 2+time.Minute, time.Since(began))
	})
}

func TestInvokeAnyJoinsTheErrorsIfAllFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := executor.InvokeAny(bg, start(t, executor.Fixed(2)), sleeper(2, errors.New("late")), sleeper(1, errBoom))
		assert.EqualError(t, err, "late\nboom")
		assert.ErrorIs(t, err, errBoom)
	})
}

func TestInvokeAnyStopsSubmittingAfterASuccess(t *testing.T) {
	e, _, _ := full(t, executor.CallerRuns)
	v, err := executor.InvokeAny(bg, e, sleeper(0, errBoom), value(7), never(t))
	assert.NoError(t, err)
	assert.Equal(t, 7, v)
}

func TestInvokeAllFailsWhenATaskIsDiscarded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 1, Queue: executor.Bounded(1), OnFull: executor.DiscardOldest})
		time.AfterFunc(time.Second, func() { submit(t, e, value(0)) })
		assert.ErrorIs(t, invokers["All"](bg, e, loser, never(t)), executor.ErrDiscarded)
	})
}

func TestInvokeEndsWithARefusalOrItsContext(t *testing.T) {
	for name, invoke := range invokers {
		bubble(t, name, func(t *testing.T) {
			e := start(t, executor.Config{Core: 1, Queue: executor.Bounded(1)})
			assert.ErrorIs(t, invoke(bg, e, loser, never(t), never(t)), executor.ErrRejected)
			s := e.Stats()
			assert.Equal(t, []int64{0, 0}, []int64{s.Active, s.Queued})

			ctx, cancel := context.WithTimeout(bg, time.Second)
			defer cancel()
			assert.ErrorIs(t, invoke(ctx, e, loser, never(t)), context.DeadlineExceeded)
			assert.ErrorIs(t, invoke(ctx, e, never(t)), context.DeadlineExceeded)

			time.AfterFunc(time.Second, func() { e.ShutdownNow() })
			assert.ErrorIs(t, invoke(bg, e, loser, never(t)), executor.ErrShutdown)
			assert.ErrorIs(t, invoke(bg, e, never(t)), executor.ErrShutdown)
		})
	}
}

func TestInvokeFromTheOnlyWorkerRunsInArgumentOrder(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		var ran journal[int]
		assert.Equal(t, 7, get(t, submit(t, e, func(ctx context.Context) (int, error) {
			ctx, cancel := context.WithTimeout(ctx, time.Hour)
			defer cancel()
			assert.NoError(t, invokers["All"](ctx, e, ran.task(0), ran.task(1), ran.task(2)))
			return executor.InvokeAny(ctx, e, sleeper(1, errBoom), value(7), never(t))
		})))
		assert.Equal(t, []int{0, 1, 2}, ran.All())
	})
}

func TestInvokeFromATaskOfAnOrderedExecutorIsADeadlock(t *testing.T) {
	for name, invoke := range invokers {
		for _, cfg := range []executor.Config{
			executor.Single(), unlocked(executor.Single()), {Core: 1, Ordered: true, Queue: executor.Handoff()},
		} {
			bubble(t, name, func(t *testing.T) {
				e := start(t, cfg)
				assert.NoError(t, invoke(bg, e, func(ctx context.Context) (int, error) {
					var d *forkjoin.DeadlockError
					assert.ErrorAs(t, invoke(ctx, e, never(t), never(t)), &d)
					return 0, nil
				}))
			})
		}
	}
}

func TestInvokeRefusesBadInput(t *testing.T) {
	e := start(t, executor.Fixed(1))
	for _, invoke := range invokers {
		assert.ErrorContains(t, invoke(bg, e, never(t), nil), "nil function at index 1")
		assert.ErrorContains(t, invoke(bg, nil, never(t)), "nil Executor")
		assert.ErrorContains(t, invoke(nil, e, never(t)), "nil context")
	}
	assert.ErrorContains(t, invokers["Any"](bg, e), "no functions")
	assert.Zero(t, e.Stats().Accepted)
}

func TestInvokeFromAFullOrderedExecutorIsADeadlock(t *testing.T) {
	for _, loose := range []bool{false, true} {
		cfg := executor.Single()
		cfg.Queue, cfg.Threads.Unlocked = executor.Bounded(1), loose
		e := start(t, cfg)
		get(t, submit(t, e, func(ctx context.Context) (int, error) {
			submit(t, e, value(0))
			assert.ErrorIs(t, testenv.ErrOf(executor.InvokeAll(ctx, e, never(t))), forkjoin.ErrDeadlock)
			assert.ErrorIs(t, testenv.ErrOf(executor.InvokeAny(ctx, e, never(t))), forkjoin.ErrDeadlock)
			return 0, nil
		}))
	}
}

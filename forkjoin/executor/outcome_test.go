package executor_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// logged runs test in a bubble, with an executor of two workers that logs to log.
func logged(t *testing.T, name string, test func(t *testing.T, e *executor.Executor, log *testenv.Log)) {
	bubble(t, name, func(t *testing.T) {
		cfg, log := executor.Fixed(2), new(testenv.Log)
		cfg.Logger = log.Logger()
		test(t, start(t, cfg), log)
	})
}

func TestAPanicInAFutureThatNobodyReadsIsLogged(t *testing.T) {
	bang := func(context.Context) (int, error) { panic("bang") }
	logged(t, "Submit", func(t *testing.T, e *executor.Executor, log *testenv.Log) {
		submit(t, e, bang)
		time.Sleep(time.Second)
		assert.Equal(t, 1, log.Count("panic: bang"))
	})
	logged(t, "After, at Close", func(t *testing.T, e *executor.Executor, log *testenv.Log) {
		_, err := executor.After(bg, e, time.Minute, bang)
		require.NoError(t, err)
		require.NoError(t, e.Close())
		assert.Equal(t, 1, log.Count("panic: bang"))
	})
}

func TestAnInvocationHidesNoErrorOrPanic(t *testing.T) {
	errFirst, errLate := errors.New("first"), errors.New("late")
	first := func(err error) task {
		return func(context.Context) (int, error) { time.Sleep(time.Second); return 1, err }
	}
	latePanic := func(ctx context.Context) (int, error) { <-ctx.Done(); panic(errLate) }
	logged(t, "a loser's panic", func(t *testing.T, e *executor.Executor, log *testenv.Log) {
		v, err := executor.InvokeAny(bg, e, first(nil), latePanic)
		assert.NoError(t, err)
		assert.Equal(t, 1, v)
		assert.Equal(t, 1, log.Count("panic: late"))
		time.Sleep(time.Second)
		assert.Equal(t, 1, log.Len())
	})
	logged(t, "a panic after an error", func(t *testing.T, e *executor.Executor, log *testenv.Log) {
		_, err := executor.InvokeAll(bg, e, first(errFirst), latePanic)
		assert.ErrorIs(t, err, errFirst)
		assert.ErrorIs(t, err, errLate)
		time.Sleep(time.Second)
		assert.Empty(t, log.All())
	})
	logged(t, "an error after a cancellation", func(t *testing.T, e *executor.Executor, _ *testenv.Log) {
		ctx, cancel := context.WithTimeout(bg, time.Millisecond)
		defer cancel()
		_, err := executor.InvokeAll(ctx, e, first(errLate), func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() })
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorIs(t, err, errLate)
	})
	logged(t, "a cancellation after an error", func(t *testing.T, e *executor.Executor, _ *testenv.Log) {
		_, err := executor.InvokeAll(bg, e, first(errFirst), func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() })
		assert.Same(t, errFirst, err)
	})
}

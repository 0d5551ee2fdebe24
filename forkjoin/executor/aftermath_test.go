package executor_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// leftBy returns the context of a task of e that has called use and finished.
func leftBy(t *testing.T, ctx context.Context, e *executor.Executor, use func(context.Context)) (left context.Context) {
	get(t, submitIn(t, ctx, e, func(ctx context.Context) (int, error) {
		left = ctx
		use(ctx)
		return 0, nil
	}))
	synctest.Wait()
	return left
}

func TestShutdownNowEndsWhatFinishedTasksLeftRunning(t *testing.T) {
	type key struct{}
	for name, parent := range map[string]func(*testing.T) context.Context{
		"background":  func(*testing.T) context.Context { return bg },
		"with value":  func(*testing.T) context.Context { return context.WithValue(bg, key{}, 1) },
		"cancellable": (*testing.T).Context,
	} {
		bubble(t, name, func(t *testing.T) {
			e, other := start(t, executor.Fixed(1)), start(t, executor.Fixed(1))
			occupy(t, other, 1)
			var done <-chan struct{}
			var early *future
			leftBy(t, parent(t), e, func(ctx context.Context) { done = ctx.Done() })
			leftBy(t, parent(t), e, func(ctx context.Context) { early = submitIn(t, ctx, other, never(t)) })
			late := submitIn(t, leftBy(t, parent(t), e, nothing), other, never(t))
			unused := leftBy(t, parent(t), e, nothing)
			require.NoError(t, unused.Err())

			e.ShutdownNow()
			<-done
			assert.ErrorIs(t, errOf(early), executor.ErrShutdown)
			assert.ErrorIs(t, errOf(late), executor.ErrShutdown)
			assert.Equal(t, executor.ErrShutdown, context.Cause(unused))
		})
	}
}

func TestShutdownNowAfterTerminationEndsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(1))
		left := leftBy(t, t.Context(), e, nothing)
		finish(t, e)
		e.ShutdownNow()
		assert.NoError(t, left.Err())
	})
}

func TestInvokeAnyKeepsTheValueOfATaskThatAFailingPolicyRan(t *testing.T) {
	runThenFail := func(ctx context.Context, r *executor.Rejection) error {
		assert.NoError(t, executor.CallerRuns(ctx, r))
		return errBoom
	}
	e := start(t, executor.Config{Core: 1, Queue: executor.Handoff(), OnFull: runThenFail})
	occupy(t, e, 1)
	v, err := executor.InvokeAny(bg, e, value(7))
	require.NoError(t, err)
	assert.Equal(t, 7, v)
}

package forkjointest_test

import (
	"context"
	"testing"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOutsiderMayWaitForACheckedTask(t *testing.T) {
	ordinary := forkjointest.Context(t)
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		started, gate, done := make(chan struct{}), make(chan struct{}), make(chan struct{})
		running := forkjoin.Async(ctx, nil, func(*forkjoin.Task) (int, error) {
			close(started)
			<-gate
			return 1, nil
		})
		stage := forkjoin.Then(ctx, running, func(_ context.Context, x int) (int, error) { return x + 1, nil })

		// Each wait lasts until its deadline, so it has time to fall asleep.
		outwait := func(ctx context.Context, f *forkjoin.Future[int]) error {
			ctx, cancel := context.WithTimeout(ctx, 2*time.Millisecond)
			defer cancel()
			_, err := f.Get(ctx)
			return err
		}
		go func() {
			defer close(done)
			defer close(gate)
			<-started
			assert.ErrorIs(t, outwait(ordinary, stage), context.DeadlineExceeded, "a plain goroutine")
			_, err := forkjoin.Run(ordinary, nil, func(t *forkjoin.Task) (int, error) {
				return 0, outwait(t.Context(), running)
			})
			assert.ErrorIs(t, err, context.DeadlineExceeded, "a task of an ordinary pool")
		}()
		got, err := stage.Get(ctx)
		<-done
		require.NoError(t, err)
		assert.Equal(t, 2, got)
	})
}

package executor_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStageWaitsItsTurnOnTheExecutor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(1))
		g := occupy(t, e, 1)
		p, in := forkjoin.NewPromise[int]()
		f := executor.Then(bg, e, in, increment)
		assert.Zero(t, atRest(e).Queued)
		p.Resolve(1)
		assert.EqualValues(t, 1, atRest(e).Queued)
		g.Open()
		assert.Equal(t, 2, get(t, f))
	})
}

func TestStageFailsBeforeItsInputSettles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(1))
		p, in := forkjoin.NewPromise[int]()
		ctx, cancel := context.WithCancelCause(bg)
		expired, cancelled, dropped := executor.Then(ctx, e, in, increment), executor.Then(bg, e, in, increment), executor.Then(bg, e, in, increment)
		cancel(errBoom)
		assert.ErrorIs(t, errOf(expired), errBoom)
		assert.True(t, cancelled.Cancel())
		assert.ErrorIs(t, errOf(cancelled), context.Canceled)
		assert.Zero(t, finish(t, e).Accepted)
		assert.ErrorIs(t, errOf(dropped), executor.ErrShutdown)
		assert.True(t, p.Resolve(1), "nothing cancels upstream")
	})
}

func TestStageMeetsAFullExecutor(t *testing.T) {
	for name, want := range map[string]error{
		"Abort": executor.ErrRejected, "Discard": executor.ErrDiscarded,
		"DiscardOldest": nil, "Block": nil, "CallerRuns": nil,
	} {
		bubble(t, name, func(t *testing.T) {
			e, g, _ := full(t, stockPolicies[name])
			p, in := forkjoin.NewPromise[int]()
			f := executor.Then(bg, e, in, increment)
			p.Resolve(1)
			synctest.Wait()
			assert.Equal(t, want != nil, testenv.Settled(f))
			g.Open()
			assert.ErrorIs(t, errOf(f), want)
		})
	}
}

func TestStageCanEndWhileItsPolicyRuns(t *testing.T) {
	for name, policy := range stockPolicies {
		bubble(t, name, func(t *testing.T) {
			slow := newGate(t)
			e, _, _ := full(t, func(ctx context.Context, r *executor.Rejection) error {
				slow.Wait()
				return policy(ctx, r)
			})
			ctx, cancel := context.WithCancel(bg)
			expired, cancelled := executor.Then(ctx, e, resolved(0), increment), executor.Then(bg, e, resolved(0), increment)
			cancel()
			assert.True(t, cancelled.Cancel())
			assert.ErrorIs(t, errOf(expired), context.Canceled)
			slow.Open()
			assert.EqualValues(t, 2, atRest(e).Accepted)
		})
	}
}

func TestLongChainNeedsNoDeepStack(t *testing.T) {
	n := scaled(100_000)
	for _, want := range []error{nil, errBoom} {
		e := start(t, executor.Fixed(2))
		p, f := forkjoin.NewPromise[int]()
		for range n {
			f = executor.Then(bg, e, f, increment)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if want == nil {
			p.Resolve(0)
			assert.Equal(t, n, get(t, f))
		} else {
			p.Reject(want)
			require.ErrorIs(t, errOf(f), want)
		}
		runtime.ReadMemStats(&after)
		assert.Less(t, after.StackInuse, before.StackInuse+1<<20)
	}
}

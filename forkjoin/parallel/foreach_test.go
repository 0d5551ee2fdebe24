package parallel_test

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

func TestForEachVisitsEveryElementOnceWithTheCallersValues(t *testing.T) {
	type key struct{}
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		for _, n := range []int{0, 1, 2, 9, 1000} {
			visits := make([]int, n)
			require.NoError(t, parallel.ForEach(context.WithValue(ctx, key{}, 7), seeded(n).Perm(n), func(ctx context.Context, x int) error {
				visits[x] += ctx.Value(key{}).(int)
				return ctx.Err()
			}))
			require.Equal(t, slices.Repeat([]int{7}, n), visits)
		}
	})
}

func TestTheFirstErrorOfForEachStopsWaitsAndNestedCalls(t *testing.T) {
	for _, fail := range []func() error{func() error { return errBoom }, func() error { panic(errBoom) }} {
		arrive := meet(3)
		var started atomic.Int64
		ctx := parallel.WithLimit(poolContext(t, forkjoin.Config{Workers: 3}), 3)
		err := parallel.ForEach(ctx, make([]int, 100), func(ctx context.Context, _ int) error {
			turn := started.Add(1)
			assert.NoError(t, arrive())
			switch turn {
			case 1:
				assert.NoError(t, pass(ctx.Done()))
				assert.ErrorIs(t, context.Cause(ctx), errBoom)
				return ctx.Err()
			case 2:
				return parallel.For(ctx, math.MaxInt, func(int) error { return nil })
			}
			return fail()
		})
		assert.ErrorIs(t, err, errBoom)
		assert.NotErrorIs(t, err, context.Canceled)
		assert.EqualValues(t, 3, started.Load())
	}
}

func TestTheContextOfForEachHasNoLimitAndEndsWithTheCall(t *testing.T) {
	var kept context.Context
	limited := parallel.WithLimit(poolContext(t, forkjoin.Config{Workers: 3}), 1)
	require.NoError(t, parallel.ForEach(limited, testenv.UpTo(1), func(ctx context.Context, _ int) error {
		kept = ctx
		arrive := meet(3)
		return parallel.For(ctx, 3, func(int) error { return arrive() })
	}))
	assert.NoError(t, pass(kept.Done()))
}

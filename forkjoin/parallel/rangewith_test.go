package parallel_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

func TestRangeWithGivesEveryIndexToOneState(t *testing.T) {
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		for _, n := range lengths {
			var made atomic.Int64
			states, err := parallel.RangeWith(ctx, n, func() *[]int { made.Add(1); return new([]int) },
				func(seen *[]int, lo, hi int) error {
					for i := lo; i < hi; i++ {
						*seen = append(*seen, i)
					}
					return nil
				})
			assert.NoError(t, err)
			assert.Len(t, states, int(made.Load()))
			assert.LessOrEqual(t, len(states), 64)
			var all []int
			for _, seen := range states {
				assert.NotEmpty(t, *seen)
				all = append(all, *seen...)
			}
			slices.Sort(all)
			assert.True(t, slices.Equal(testenv.UpTo(n), all), "%d elements", n)
		}
	})
}

func TestRangeWithMakesAStateForEachWorkerThatJoins(t *testing.T) {
	for _, workers := range []int{1, 2, 5} {
		ctx := poolContext(t, forkjoin.Config{Workers: workers})
		arrive := meet(workers)
		states, err := parallel.RangeWith(ctx, 100_000, arrive, func(err error, _, _ int) error { return err })
		require.NoError(t, err)
		assert.Len(t, states, workers)
	}
}

func TestAStateStaysWithItsBodyAcrossNestedCalls(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		_, err := parallel.RangeWith(ctx, 200, func() *gauge { return new(gauge) }, func(g *gauge, _, _ int) (err error) {
			g.during(func() { err = parallel.For(ctx, 50, func(int) error { return nil }) })
			assert.EqualValues(t, 1, g.peak.Load())
			return err
		})
		require.NoError(t, err)
	})
}

func TestRangeWithReturnsItsStatesBesideAFailure(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for _, fail := range []func() error{func() error { return errBoom }, func() error { panic(errBoom) }} {
			var made atomic.Int64
			states, err := parallel.RangeWith(ctx, 1000, func() int64 { return made.Add(1) }, func(int64, int, int) error { return fail() })
			assert.ErrorIs(t, err, errBoom)
			assert.Len(t, states, int(made.Load()))
		}
		states, err := parallel.RangeWith(ctx, 1000, func() int { panic(errBoom) }, func(_, _, _ int) error { return nil })
		requirePanicked(t, err, errBoom)
		assert.Empty(t, states)
	})
}

package parallel_test

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

func findErr[R any](_ R, _ bool, err error) error { return err }

func TestFindGivesASuccessIfThereIsOne(t *testing.T) {
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		for _, n := range lengths {
			in := seeded(n).Perm(n)
			for _, below := range []int{0, 1, 5} {
				tries := make([]int, n)
				got, ok, err := parallel.Find(ctx, n, func(_ context.Context, i int) (int, bool, error) {
					tries[i]++
					return -1 - i, in[i] < below, nil
				})
				assert.NoError(t, err)
				if assert.Equal(t, n > 0 && below > 0, ok) && ok {
					assert.Less(t, in[-1-got], below)
					assert.Equal(t, 1, slices.Max(tries))
				} else {
					assert.Zero(t, got)
					assert.True(t, slices.Equal(slices.Repeat([]int{1}, n), tries))
				}
			}
		}
	})
}

func TestFindStartsItsTriesInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers = 3
		ctx, start := poolContext(t, forkjoin.Config{Workers: workers, MaxSpares: -1}), time.Now()
		got, ok, err := parallel.Find(ctx, math.MaxInt, func(_ context.Context, i int) (int, bool, error) {
			assert.EqualValues(t, i/workers, time.Since(start)/time.Hour)
			time.Sleep(time.Hour)
			return i, i == 40, nil
		})
		require.NoError(t, err)
		assert.True(t, ok)
		assert.Equal(t, 40, got)
	})
}

func TestTheFirstOutcomeOfFindCancelsTheOtherTries(t *testing.T) {
	ctx := poolContext(t, forkjoin.Config{Workers: 4})
	for _, want := range []error{nil, errBoom} {
		arrive := meet(4)
		var cancelled atomic.Int64
		got, ok, err := parallel.Find(ctx, 1000, func(ctx context.Context, i int) (int, bool, error) {
			assert.NoError(t, arrive())
			if i == 2 {
				return 42, true, want
			}
			assert.NoError(t, pass(ctx.Done()))
			cancelled.Add(1)
			if i == 0 {
				return 0, false, ctx.Err()
			}
			return i, true, nil // too late
		})
		assert.Equal(t, want, err)
		assert.Equal(t, want == nil, ok)
		assert.Equal(t, ok, got == 42)
		assert.EqualValues(t, 3, cancelled.Load())
	}
}

func TestAnInnerFindDoesNotTakeAnOuterSuccessForItsOwn(t *testing.T) {
	ctx := poolContext(t, forkjoin.Config{Workers: 2})
	inside := testenv.NewGate()
	_, ok, err := parallel.Find(ctx, 2, func(outer context.Context, i int) (int, bool, error) {
		if i == 0 {
			return 1, true, pass(inside.Done())
		}
		_, ok, err := parallel.Find(ctx, 1, func(context.Context, int) (int, bool, error) {
			inside.Open()
			<-outer.Done()
			return 0, false, context.Cause(outer)
		})
		assert.False(t, ok)
		assert.Error(t, err)
		return 0, false, err
	})
	require.NoError(t, err)
	assert.True(t, ok)
}

func TestASlowTryAfterManyQuickOnesHoldsUpNoOther(t *testing.T) {
	ctx := poolContext(t, forkjoin.Config{Workers: 2, MaxSpares: -1})
	for slow := 20_000; slow < 20_004; slow++ {
		got, ok, err := parallel.Find(ctx, math.MaxInt, func(ctx context.Context, i int) (int, bool, error) {
			if i == slow {
				return 0, false, pass(ctx.Done())
			}
			return i, i == slow+1, nil
		})
		require.NoError(t, err)
		assert.True(t, ok)
		assert.Equal(t, slow+1, got)
	}
}

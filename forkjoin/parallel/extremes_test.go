package parallel_test

import (
	"context"
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/magpie/magpie/forkjoin/parallel"
)

func TestABlockedTryHoldsUpNoOtherOnACheckingPool(t *testing.T) {
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		for _, c := range []struct{ n, limit int }{{3, 2}, {200, 4}} {
			got, ok, err := parallel.Find(parallel.WithLimit(ctx, c.limit), c.n, func(ctx context.Context, i int) (int, bool, error) {
				if i == 0 {
					return 0, false, pass(ctx.Done())
				}
				return i, i == c.n-1, nil
			})
			require.NoError(t, err)
			assert.True(t, ok)
			assert.Equal(t, c.n-1, got)
		}
	})
}

func TestAStreamKeepsNothingForALimitThatItCannotReach(t *testing.T) {
	const n = 20000
	objects := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapObjects)
	}
	ctx := parallel.WithLimit(poolContext(t, forkjoin.Config{Workers: 1}), math.MaxInt)
	endless := func(yield func(int) bool) {
		for i := 0; yield(i); i++ {
		}
	}
	before := objects()
	for i, err := range parallel.MapSeq(ctx, endless, func(i int) (int, error) { return i, nil }) {
		require.NoError(t, err)
		if i == n {
			assert.Less(t, objects()-before, n/4)
			break
		}
	}
}

func TestFlatMapAllocatesLargeResultsByTheBlockToo(t *testing.T) {
	type large [512]byte
	ctx, s := poolContext(t, forkjoin.Config{Workers: 1}), make([]int, 1000)
	allocs := testing.AllocsPerRun(2, func() {
		out, err := parallel.FlatMap(ctx, s, func(dst []large, _ int) ([]large, error) { return append(dst, large{}), nil })
		require.NoError(t, err)
		require.Len(t, out, len(s))
	})
	assert.Less(t, allocs, float64(len(s)/10))
}

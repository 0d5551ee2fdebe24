package parallel_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

func TestFlatMapAgreesWithASerialLoop(t *testing.T) {
	shared := []int{7, 8, 9}
	fns := map[string]func(dst []int, x int) []int{
		"none":     func(dst []int, _ int) []int { return dst },
		"a few":    func(dst []int, x int) []int { return append(dst, slices.Repeat([]int{x}, x%4)...) },
		"bursts":   func(dst []int, x int) []int { return append(dst, testenv.UpTo(max(x%997-990, 0)*500)...) },
		"resliced": func(dst []int, x int) []int { return append(dst, -1, x, x+1)[1:] },
		"not dst":  func(_ []int, x int) []int { return shared[:x%4] },
	}
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		for name, fn := range fns {
			for _, n := range lengths {
				in := seeded(n).Perm(min(n, 9000))
				var want []int
				for _, x := range in {
					want = append(want, fn(nil, x)...)
				}
				got, err := parallel.FlatMap(ctx, in, func(dst []int, x int) ([]int, error) { return fn(dst, x), nil })
				assert.NoError(t, err)
				assert.True(t, slices.Equal(want, got), "%s, %d elements", name, n)
			}
		}
	})
	assert.Equal(t, []int{7, 8, 9}, shared)
}

func TestFlatMapTakesResultsOfAnySize(t *testing.T) {
	empty, err := parallel.FlatMap(t.Context(), testenv.UpTo(5000), func(dst []struct{}, _ int) ([]struct{}, error) {
		return append(dst, struct{}{}, struct{}{}), nil
	})
	require.NoError(t, err)
	assert.Len(t, empty, 10_000)

	type page [100_000]byte
	pages, err := parallel.FlatMap(t.Context(), []byte{1, 2, 3, 4}, func(dst []page, b byte) ([]page, error) {
		return append(dst, page{b}), nil
	})
	require.NoError(t, err)
	assert.True(t, slices.Equal([]page{{1}, {2}, {3}, {4}}, pages))
}

func TestFlatMapAllocatesByTheBlock(t *testing.T) {
	ctx, in := poolContext(t, forkjoin.Config{Workers: 1}), testenv.UpTo(100_000)
	assert.Less(t, testing.AllocsPerRun(1, func() {
		parallel.FlatMap(ctx, in, func(dst []int, x int) ([]int, error) { return append(dst, x, x), nil })
	}), 200.0)
}

func TestFlatMapGivesNoResultsBesideAnError(t *testing.T) {
	got, err := parallel.FlatMap(t.Context(), testenv.UpTo(1000), func(dst []int, x int) ([]int, error) {
		if x == 500 {
			return append(dst, x), errBoom
		}
		return append(dst, x), nil
	})
	assert.Equal(t, errBoom, err)
	assert.Nil(t, got)
}

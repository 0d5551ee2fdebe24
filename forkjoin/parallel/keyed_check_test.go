package parallel_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// sortsAndTotals returns the results that a checking pool could disturb, since it
// takes other paths: the order of equal elements, and the rounding of sums.
func sortsAndTotals(t *testing.T, ctx context.Context, n int) (sorted []record, sums []float64) {
	in := generate(random, n, func(v uint64, i int) record { return record{v % uint64(n/4+1), i} })
	for _, sort := range []func([]record) error{
		func(s []record) error { return parallel.SortFunc(ctx, s, byKey) },
		func(s []record) error { return parallel.SortStableFunc(ctx, s, byKey) },
		func(s []record) error { return parallel.SortBy(ctx, s, func(r record) uint64 { return r.key }) },
		func(s []record) error {
			return parallel.SortBy(ctx, s, func(r record) string { return strconv.Itoa(int(r.key)) })
		},
		func(s []record) error {
			_, groups, err := parallel.GroupBy(ctx, s, func(r record) uint64 { return r.key })
			copy(s, slices.Concat(groups...))
			return err
		},
	} {
		s := slices.Clone(in)
		require.NoError(t, sort(s))
		sorted = append(sorted, s...)
	}
	_, sums, err := parallel.ReduceBy(ctx, in,
		func(r record) (uint64, float64) { return r.key % 7, 1 / float64(r.id+1) },
		func(a, b float64) float64 { return a + b })
	require.NoError(t, err)
	return sorted, sums
}

func TestACheckingPoolChangesNoSortOrTotal(t *testing.T) {
	lengths := []int{0, 1, 2, 3, 5, 20, 50, 64, 100, 300, 1100, 8200}
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		// Each seed takes one length.
		seed, err := strconv.Atoi(t.Name()[strings.LastIndex(t.Name(), "=")+1:])
		require.NoError(t, err)
		n := lengths[seed%len(lengths)]
		wantSorted, wantSums := sortsAndTotals(t, context.Background(), n)
		sorted, sums := sortsAndTotals(t, ctx, n)
		require.True(t, slices.Equal(wantSorted, sorted), "%d elements", n)
		require.True(t, slices.Equal(wantSums, sums), "%d elements", n)
	})
}

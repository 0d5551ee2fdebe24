package parallel_test

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

func stablySorted(s []record) []record { return slices.SortedStableFunc(slices.Values(s), byKey) }

func requireSelected(t *testing.T, in, out []record, n int) {
	t.Helper()
	requireSameRecords(t, in, out)
	for i, r := range out {
		if c := byKey(r, out[n]); i < n && c > 0 || i > n && c < 0 {
			t.Fatalf("of %d elements, the one at %d is on the wrong side of %d", len(in), i, n)
		}
	}
}

// checkSelections compares TopFunc, NthFunc and MergeFunc with a stable sort.
func checkSelections(t *testing.T, ctx context.Context, name string, in []record) {
	t.Helper()
	s, want := slices.Clone(in), stablySorted(in)
	for _, k := range []int{0, 1, 7, len(in) / 3, len(in), math.MaxInt} {
		top, err := parallel.TopFunc(ctx, s, k, byKey)
		require.NoError(t, err)
		require.True(t, slices.Equal(want[:min(k, len(in))], top), "%s: top %d of %d", name, k, len(in))
		require.True(t, slices.Equal(in, s), "TopFunc changed its input")
	}
	for _, n := range []int{0, len(in) / 3, len(in) - 1}[:min(3, len(in))] {
		copy(s, in)
		require.NoError(t, parallel.NthFunc(ctx, s, n, byKey))
		requireSelected(t, in, s, n)

		merged, err := parallel.MergeFunc(ctx, stablySorted(in[:n]), stablySorted(in[n:]), byKey)
		require.NoError(t, err)
		require.True(t, slices.Equal(want, merged), "%s: merge of %d and %d", name, n, len(in)-n)
	}
}

func TestSelectionsAndMergeAgreeWithAStableSort(t *testing.T) {
	for name, sh := range shapes {
		for _, n := range []int{0, 1, 2, 17, 300} {
			checkSelections(t, t.Context(), name, generate(sh, n, newRecord))
		}
	}
	onPools(t, func(t *testing.T, ctx context.Context) {
		for _, name := range []string{"random", "reversed", "fifty values"} {
			checkSelections(t, ctx, name, generate(shapes[name], 17_001, newRecord))
		}
	})
}

func TestSelectionsAndMergeAreRightOnACheckingPool(t *testing.T) {
	n := 0
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		n += 1 + n/8
		checkSelections(t, ctx, "checked", generate(random, n, func(v uint64, i int) record { return record{v % 16, i} }))
	})
}

func TestTopAndMergeKeepTheSlicesTypeAndShareNothingWithIt(t *testing.T) {
	type ranks []int
	in := ranks{1, 2}
	var top, merged ranks
	top, err := parallel.TopFunc(t.Context(), in, 2, cmp.Compare)
	require.NoError(t, err)
	merged, err = parallel.MergeFunc(t.Context(), in, nil, cmp.Compare)
	require.NoError(t, err)
	clear(in)
	assert.Equal(t, ranks{1, 2}, top)
	assert.Equal(t, ranks{1, 2}, merged)
}

func TestSelectionsNameBadArguments(t *testing.T) {
	ctx, s := t.Context(), []int{1}
	for want, err := range map[string]error{
		"TopFunc: k is negative (-1)":                   testenv.ErrOf(parallel.TopFunc(ctx, s, -1, cmp.Compare)),
		"TopFunc: cmp is nil":                           testenv.ErrOf(parallel.TopFunc(ctx, s, 0, nil)),
		"NthFunc: n is -1, outside a slice of length 1": parallel.NthFunc(ctx, s, -1, cmp.Compare),
		"NthFunc: n is 1, outside a slice of length 1":  parallel.NthFunc(ctx, s, 1, cmp.Compare),
		"NthFunc: n is 0, outside a slice of length 0":  parallel.NthFunc(ctx, s[:0], 0, cmp.Compare),
		"NthFunc: cmp is nil":                           parallel.NthFunc(ctx, s, 0, nil),
		"MergeFunc: cmp is nil":                         testenv.ErrOf(parallel.MergeFunc(ctx, s, s, nil)),
	} {
		assert.EqualError(t, err, "parallel."+want)
	}
}

// linearCalls rearrange s or a copy, and return what should hold the same records.
var linearCalls = map[string]func(context.Context, []record, func(a, b record) int) ([]record, error){
	"NthFunc": func(ctx context.Context, s []record, cmp func(a, b record) int) ([]record, error) {
		return s, parallel.NthFunc(ctx, s, len(s)/2, cmp)
	},
	"TopFunc": func(ctx context.Context, s []record, cmp func(a, b record) int) ([]record, error) {
		return s, testenv.ErrOf(parallel.TopFunc(ctx, s, 20, cmp))
	},
	"MergeFunc": func(ctx context.Context, s []record, cmp func(a, b record) int) ([]record, error) {
		if merged, err := parallel.MergeFunc(ctx, s[:len(s)/3], s[len(s)/3:], cmp); err != nil {
			return s, err
		} else {
			return merged, nil
		}
	},
}

func TestSelectionsAndMergeKeepEveryElementWhenTheComparisonFails(t *testing.T) {
	pool := poolContext(t, forkjoin.Config{Workers: 2})
	for name, call := range linearCalls {
		for _, n := range []int{40, 17_000} {
			in := generate(random, n, newRecord)
			for _, at := range []int{1, n / 8, n - 1, n + n/2} {
				for _, panics := range []bool{false, true} {
					ctx, cancel := context.WithCancel(pool)
					var calls atomic.Int64
					out, err := call(ctx, slices.Clone(in), func(a, b record) int {
						if calls.Add(1) == int64(at) {
							if panics {
								panic(errBoom)
							}
							cancel()
						}
						return byKey(a, b)
					})
					cancel()
					require.Equal(t, calls.Load() >= int64(at), err != nil, "%s, n %d, call %d: %v", name, n, at, err)
					requireSameRecords(t, in, out)
				}
			}
		}
	}
}

func TestSelectionsAndMergeStayLinearUnderAnInconsistentComparison(t *testing.T) {
	const n = 17_000
	ctx, in := poolContext(t, forkjoin.Config{Workers: 2}), generate(random, n, newRecord)
	for name, call := range linearCalls {
		for i, answer := range inconsistent {
			var calls atomic.Int64
			out, err := call(ctx, slices.Clone(in), func(_, _ record) int { return answer(uint64(calls.Add(1))) })
			require.NoError(t, err)
			require.Len(t, out, n)
			requireSameRecords(t, in, out)
			assert.Less(t, calls.Load(), int64(40*n), "%s, answer %d", name, i)
		}
	}
}

func TestSelectionsStayLinearAgainstAnAdversary(t *testing.T) {
	ctx := poolContext(t, forkjoin.Config{Workers: 1})
	for _, name := range []string{"NthFunc", "TopFunc"} {
		var each [2]float64
		for i, n := range []int{5000, 80_000} {
			adv, in := newAdversary(n), generate(random, n, newRecord)
			s, err := linearCalls[name](ctx, slices.Clone(in), adv.compare)
			require.NoError(t, err)
			each[i] = float64(adv.calls) / float64(n)
			if name == "NthFunc" {
				for i := range s {
					in[i].key, s[i].key = uint64(adv.keys[i]), uint64(adv.keys[s[i].id])
				}
				requireSelected(t, in, s, n/2)
			}
		}
		assert.Less(t, each[1], min(1.15*each[0], 25), name)
	}
}

func TestTopTakesAboutOneComparisonForEachElement(t *testing.T) {
	const n = 200_000
	ctx := poolContext(t, forkjoin.Config{Workers: 1})
	for _, name := range []string{"random", "sorted", "reversed", "equal"} {
		calls := 0
		_, err := parallel.TopFunc(ctx, generate(shapes[name], n, newRecord), 10, func(a, b record) int { calls++; return byKey(a, b) })
		require.NoError(t, err)
		assert.Less(t, calls, 2*n, name)
	}
}

package parallel_test

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

// The race detector sees here whether the algorithms themselves keep their
// branches apart.
func TestEveryFunctionIsRightOnACheckingPool(t *testing.T) {
	const n = 14
	shuffled, sorted := seeded(n).Perm(n), testenv.UpTo(n)
	same := func(x int) int { return x }
	keep := func(x int) (int, error) { return x, nil }
	sorts := func(sort func(context.Context, []int) error) func(context.Context) ([]int, error) {
		return func(ctx context.Context) ([]int, error) {
			s := slices.Clone(shuffled)
			return s, sort(ctx, s)
		}
	}
	fills := func(fill func(ctx context.Context, out []int) error) func(context.Context) ([]int, error) {
		return func(ctx context.Context) ([]int, error) {
			out := make([]int, n)
			return out, fill(ctx, out)
		}
	}
	join := func(a, b []int) []int { return append(a, b...) }

	// Each gives the numbers below n, in order.
	for name, call := range map[string]func(context.Context) ([]int, error){
		"For": fills(func(ctx context.Context, out []int) error {
			return parallel.For(ctx, n, func(i int) error { out[i] += i; return nil })
		}),
		"ForEach": fills(func(ctx context.Context, out []int) error {
			return parallel.ForEach(ctx, shuffled, func(_ context.Context, x int) error { out[x] += x; return nil })
		}),
		"Range": fills(func(ctx context.Context, out []int) error {
			return parallel.Range(ctx, n, func(lo, hi int) error { copy(out[lo:hi], sorted[lo:]); return nil })
		}),
		"RangeWith": func(ctx context.Context) (all []int, _ error) {
			states, err := parallel.RangeWith(ctx, n, func() *[]int { return new([]int) }, func(s *[]int, lo, hi int) error {
				*s = append(*s, sorted[lo:hi]...)
				return nil
			})
			for _, s := range states {
				all = append(all, *s...)
			}
			slices.Sort(all)
			return all, err
		},
		"Map": func(ctx context.Context) ([]int, error) { return parallel.Map(ctx, sorted, keep) },
		"FlatMap": func(ctx context.Context) ([]int, error) {
			return parallel.FlatMap(ctx, sorted[:n/2], func(dst []int, x int) ([]int, error) { return append(dst, 2*x, 2*x+1), nil })
		},
		"Filter": func(ctx context.Context) ([]int, error) {
			return parallel.Filter(ctx, slices.Insert(slices.Clone(sorted), 3, -1, -1), func(x int) bool { return x >= 0 })
		},
		"Reduce": func(ctx context.Context) ([]int, error) { return parallel.Reduce(ctx, sorted, slices.Clone, join) },
		"ReduceRange": func(ctx context.Context) ([]int, error) {
			return parallel.ReduceRange(ctx, n, func(lo, hi int) []int { return slices.Clone(sorted[lo:hi]) }, join)
		},
		"Scan": func(ctx context.Context) ([]int, error) {
			s := append([]int{0}, slices.Repeat([]int{1}, n-1)...)
			return s, parallel.Scan(ctx, s, func(a, b int) int { return a + b })
		},
		"IndexFunc": func(ctx context.Context) ([]int, error) {
			i, err := parallel.IndexFunc(ctx, testenv.UpTo(n+5), func(x int) bool { return x >= n })
			return testenv.UpTo(i), err
		},
		"Find": func(ctx context.Context) ([]int, error) {
			found, _, err := parallel.Find(ctx, n, func(_ context.Context, i int) ([]int, bool, error) {
				return testenv.UpTo(2 * i), 2*i == n, nil
			})
			return found, err
		},
		"Sort":           sorts(parallel.Sort[[]int]),
		"SortFunc":       sorts(func(ctx context.Context, s []int) error { return parallel.SortFunc(ctx, s, cmp.Compare) }),
		"SortStableFunc": sorts(func(ctx context.Context, s []int) error { return parallel.SortStableFunc(ctx, s, cmp.Compare) }),
		"SortBy":         sorts(func(ctx context.Context, s []int) error { return parallel.SortBy(ctx, s, same) }),
		"GroupBy": func(ctx context.Context) ([]int, error) {
			_, groups, err := parallel.GroupBy(ctx, sorted, func(x int) int { return x / 3 })
			return slices.Concat(groups...), err
		},
		"ReduceBy": func(ctx context.Context) ([]int, error) {
			_, values, err := parallel.ReduceBy(ctx, sorted, func(x int) (int, []int) { return x / 3, []int{x} }, join)
			return slices.Concat(values...), err
		},
		"Walk": fills(func(ctx context.Context, out []int) error {
			return parallel.Walk(ctx, []int{1}, func(x int, add func(int)) error {
				if out[x] += x; 2*x < n {
					add(2 * x)
					add(2*x + 1)
				}
				return nil
			})
		}),
		"MapSeq": func(ctx context.Context) (all []int, err error) {
			for x, failure := range parallel.MapSeq(ctx, slices.Values(sorted), keep) {
				all, err = append(all, x), failure
			}
			return all, err
		},
		"Pipe": func(ctx context.Context) (all []int, _ error) {
			src := func(yield func(int, error) bool) {
				for i := 0; i < n && yield(i, nil); i++ {
				}
			}
			err := parallel.Pipe(ctx, src, func(_ context.Context, x int) (int, error) { return x, nil }, func(x int) error {
				all = append(all, x)
				return nil
			})
			return all, err
		},
	} {
		t.Run(name, func(t *testing.T) {
			forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
				if strings.HasSuffix(t.Name(), "3") {
					ctx = parallel.WithLimit(ctx, 3)
				}
				got, err := call(ctx)
				require.NoError(t, err)
				assert.Equal(t, sorted, got)
			})
		})
	}
}

func TestSomeSeedsTreatAShortLoopAsALongOne(t *testing.T) {
	var longRange, reusedState, roomyDst atomic.Bool
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		_, err := parallel.RangeWith(ctx, 10, func() *int { return new(int) }, func(calls *int, lo, hi int) error {
			*calls++
			longRange.CompareAndSwap(false, hi-lo > 1)
			reusedState.CompareAndSwap(false, *calls > 1)
			return nil
		})
		require.NoError(t, err)
		_, err = parallel.FlatMap(ctx, testenv.UpTo(10), func(dst []int, x int) ([]int, error) {
			roomyDst.CompareAndSwap(false, cap(dst) > 0)
			return append(dst, x), nil
		})
		require.NoError(t, err)
	})
	assert.True(t, longRange.Load())
	assert.True(t, reusedState.Load())
	assert.True(t, roomyDst.Load())
}

func TestLongCheckedLoopDoesEachIterationOnce(t *testing.T) {
	if testenv.Race {
		t.Skip("takes seconds, and shares no memory")
	}
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		counts := make([]atomic.Int32, 1001)
		require.NoError(t, parallel.For(ctx, len(counts), func(i int) error { counts[i].Add(1); return nil }))
		for i := range counts {
			require.EqualValues(t, 1, counts[i].Load(), "iteration %d", i)
		}
	})
}

// A checking pool partitions pieces that any other would sort by insertion.
func TestAnInconsistentComparisonEndsOnACheckingPool(t *testing.T) {
	const n = 7
	alwaysLess := func(a, b int) int { return -1 }
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		s := testenv.UpTo(n)
		top, err := parallel.TopFunc(ctx, s, n, alwaysLess)
		require.NoError(t, err)
		assert.ElementsMatch(t, s, top)
		require.NoError(t, parallel.SortFunc(ctx, s, alwaysLess))
		assert.ElementsMatch(t, testenv.UpTo(n), s)
	})
}

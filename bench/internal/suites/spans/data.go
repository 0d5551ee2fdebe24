package spans

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// top is how many elements TopFunc is asked for.
const top = 100

// dataRows are the functions whose course depends on the values of the input.
func dataRows[K cmp.Ordered](in input[K]) []row {
	compare, same := cmp.Compare[K], func(k K) K { return k }
	digest := sync.OnceValue(func() []uint64 { return jobs.Digests(in.keys(), len(in.keys())) })
	sorted := func(s []K) error { return jobs.CheckSorted(s, digest(), compare) }
	sorts := func(sort func(context.Context, []K) error) func() trial {
		return func() trial {
			s := slices.Clone(in.keys())
			return trial{func(ctx context.Context) error { return sort(ctx, s) }, func() error { return sorted(s) }}
		}
	}
	all := []row{
		{"Sort", usual, sorts(parallel.Sort[[]K])},
		{"SortFunc", usual, sorts(func(ctx context.Context, s []K) error { return parallel.SortFunc(ctx, s, compare) })},
		{"SortStableFunc", usual, sorts(func(ctx context.Context, s []K) error { return parallel.SortStableFunc(ctx, s, compare) })},
		{"SortBy", usual, sorts(func(ctx context.Context, s []K) error { return parallel.SortBy(ctx, s, same) })},
		{"NthFunc", usual, func() trial {
			s := slices.Clone(in.keys())
			n := len(s) / 2
			return trial{
				func(ctx context.Context) error { return parallel.NthFunc(ctx, s, n, compare) },
				func() error {
					return errors.Join(harness.Expect(slices.Max(s[:n+1]), s[n]), harness.Expect(slices.Min(s[n:]), s[n]),
						harness.Expect(jobs.Digests(s, len(s))[0], digest()[0]))
				}}
		}},
		{"TopFunc", usual, func() trial {
			s, first := in.keys(), []K(nil)
			return trial{
				func(ctx context.Context) (err error) { first, err = parallel.TopFunc(ctx, s, top, compare); return err },
				func() error {
					less := slices.DeleteFunc(slices.Clone(s), func(k K) bool { return k >= first[top-1] })
					slices.Sort(less)
					return harness.Expect(len(less) < top && slices.Equal(less, first[:len(less)]) && first[len(less)] == first[top-1], true)
				}}
		}},
		{"MergeFunc", zeroed, func() trial {
			s, merged := slices.Clone(in.keys()), []K(nil)
			a, b := s[:len(s)/2], s[len(s)/2:]
			err := errors.Join(parallel.Sort(context.Background(), a), parallel.Sort(context.Background(), b))
			return trial{
				func(ctx context.Context) (err error) {
					merged, err = parallel.MergeFunc(ctx, a, b, compare)
					return err
				},
				func() error { return errors.Join(err, sorted(merged)) }}
		}},
		{"GroupBy", zeroed, func() trial {
			s, keys, groups := in.keys(), []K(nil), [][]K(nil)
			return trial{
				func(ctx context.Context) (err error) { keys, groups, err = parallel.GroupBy(ctx, s, same); return err },
				func() error {
					for i, group := range groups {
						if slices.ContainsFunc(group, func(k K) bool { return k != keys[i] }) {
							return errors.New("wrong result: a group has another key")
						}
					}
					return harness.Expect(jobs.Digests(slices.Concat(groups...), len(s))[0], digest()[0])
				}}
		}},
		{"ReduceBy", usual, func() trial {
			s, keys, counts := in.keys(), []K(nil), []int(nil)
			return trial{
				func(ctx context.Context) (err error) {
					keys, counts, err = parallel.ReduceBy(ctx, s, func(k K) (K, int) { return k, 1 }, add[int])
					return err
				},
				func() error {
					again := make([]K, 0, len(s))
					for i, k := range keys {
						for range counts[i] {
							again = append(again, k)
						}
					}
					return harness.Expect(jobs.Digests(again, len(s))[0], digest()[0])
				}}
		}},
	}
	for i := range all {
		all[i].name += ", " + in.name
	}
	return all
}

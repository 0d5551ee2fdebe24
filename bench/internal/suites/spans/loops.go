package spans

import (
	"context"
	"slices"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// A stream reads its source on one goroutine, so it is worth using only for dear
// elements. It gets one of 10 µs for every streamShare that the others get.
const streamShare = 1000

func add[N int | uint64](a, b N) N { return a + b }

func sum(s []uint64) (total uint64) {
	for _, x := range s {
		total += x
	}
	return total
}

// loopRows are the functions to which all values are alike.
func loopRows(n int) []row {
	keys := shapes[0].integers(n).keys
	// sums makes a trial of a call whose result should add up to what its input does.
	sums := func(call func(ctx context.Context, s, out []uint64) ([]uint64, error)) func() trial {
		return func() trial {
			s, out := slices.Clone(keys()), make([]uint64, n)
			clear(out) // its page faults are not the call's
			return trial{
				func(ctx context.Context) (err error) { out, err = call(ctx, s, out); return err },
				func() error { return harness.Expect(sum(out), sum(keys())) }}
		}
	}
	one := func(x uint64, err error) ([]uint64, error) { return []uint64{x}, err }
	streams := func(call func(ctx context.Context, chunks [][]uint64, sink func(uint64)) error) func() trial {
		return sums(func(ctx context.Context, s, _ []uint64) (out []uint64, err error) {
			err = call(ctx, slices.Collect(slices.Chunk(s, streamShare)), func(x uint64) { out = append(out, x) })
			return out, err
		})
	}
	slowSum := func(chunk []uint64) (uint64, error) { jobs.Spend(1); return sum(chunk), nil }
	type slice = []uint64
	return []row{
		{"For", usual, sums(func(ctx context.Context, s, out slice) (slice, error) {
			return out, parallel.For(ctx, n, func(i int) error { out[i] = s[i]; return nil })
		})},
		{"ForEach", usual, func() trial {
			s, seen := make([]int, n), make([]bool, n)
			for i := range s {
				s[i], seen[i] = i, false
			}
			return trial{
				func(ctx context.Context) error {
					return parallel.ForEach(ctx, s, func(_ context.Context, i int) error { seen[i] = true; return nil })
				},
				func() error { return harness.Expect(slices.Index(seen, false), -1) }}
		}},
		{"Range", usual, sums(func(ctx context.Context, s, out slice) (slice, error) {
			return out, parallel.Range(ctx, n, func(lo, hi int) error { copy(out[lo:hi], s[lo:]); return nil })
		})},
		{"RangeWith", usual, sums(func(ctx context.Context, s, _ slice) (out slice, err error) {
			totals, err := parallel.RangeWith(ctx, n, func() *uint64 { return new(uint64) },
				func(total *uint64, lo, hi int) error { *total += sum(s[lo:hi]); return nil })
			for _, total := range totals {
				out = append(out, *total)
			}
			return out, err
		})},
		{"Map", zeroed, sums(func(ctx context.Context, s, _ slice) (slice, error) {
			return parallel.Map(ctx, s, func(x uint64) (uint64, error) { return x, nil })
		})},
		{"FlatMap", zeroed, sums(func(ctx context.Context, s, _ slice) (slice, error) {
			return parallel.FlatMap(ctx, s, func(dst slice, x uint64) (slice, error) { return append(dst, x), nil })
		})},
		{"Filter", zeroed, func() trial {
			s, odd := keys(), slice(nil)
			return trial{
				func(ctx context.Context) (err error) {
					odd, err = parallel.Filter(ctx, s, func(x uint64) bool { return x%2 == 1 })
					return err
				},
				func() error {
					return harness.Expect(slices.Equal(odd, slices.DeleteFunc(slices.Clone(s), func(x uint64) bool { return x%2 == 0 })), true)
				}}
		}},
		{"IndexFunc", usual, func() trial {
			s, at := keys(), 0
			return trial{
				func(ctx context.Context) (err error) {
					at, err = parallel.IndexFunc(ctx, s, func(x uint64) bool { return x == s[n-1] })
					return err
				},
				func() error { return harness.Expect(at, n-1) }}
		}},
		{"Find", usual, func() trial {
			s, found := keys(), true
			return trial{
				func(ctx context.Context) (err error) {
					_, found, err = parallel.Find(ctx, n, func(_ context.Context, i int) (int, bool, error) { return i, s[i] == 0, nil })
					return err
				},
				func() error { return harness.Expect(found, slices.Contains(s, 0)) }}
		}},
		{"Reduce", usual, sums(func(ctx context.Context, s, _ slice) (slice, error) {
			return one(parallel.Reduce(ctx, s, sum, add))
		})},
		{"ReduceRange", usual, sums(func(ctx context.Context, s, _ slice) (slice, error) {
			return one(parallel.ReduceRange(ctx, n, func(lo, hi int) uint64 { return sum(s[lo:hi]) }, add))
		})},
		{"Scan", usual, sums(func(ctx context.Context, s, _ slice) (slice, error) {
			return s[n-1:], parallel.Scan(ctx, s, add)
		})},
		{"Walk", usual, sums(func(ctx context.Context, s, out slice) (slice, error) {
			return out, parallel.Walk(ctx, []int{0}, func(i int, visit func(int)) error {
				out[i] = s[i]
				for child := 2*i + 1; child <= 2*i+2 && child < n; child++ {
					visit(child)
				}
				return nil
			})
		})},
		{"MapSeq", usual, streams(func(ctx context.Context, chunks []slice, sink func(uint64)) error {
			for x, err := range parallel.MapSeq(ctx, slices.Values(chunks), slowSum) {
				if err != nil {
					return err
				}
				sink(x)
			}
			return nil
		})},
		{"Pipe", usual, streams(func(ctx context.Context, chunks []slice, sink func(uint64)) error {
			src := func(yield func(slice, error) bool) {
				for i := 0; i < len(chunks) && yield(chunks[i], nil); i++ {
				}
			}
			return parallel.Pipe(ctx, src, func(_ context.Context, chunk slice) (uint64, error) { return slowSum(chunk) },
				func(x uint64) error { sink(x); return nil })
		})},
	}
}

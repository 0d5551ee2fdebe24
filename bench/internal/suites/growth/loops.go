package growth

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// A loop passes each element of s to see, and returns how many its result stands for.
type loop func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error)

// over makes an operation of a loop. Its peak is taken at the middle element.
func over(name string, n int, l loop) operation {
	return operation{name: "elements, " + name, n: n, run: func(t *trial, n int) error {
		s := jobs.Random(n)
		middle, peak := s[n/2], sync.OnceFunc(t.peak)
		got, err := l(t.ctx, s, func(x uint64) uint64 {
			if x == middle {
				peak()
			}
			return x
		})
		return cmp.Or(err, harness.Expect(got, n))
	}}
}

// ones counts the marks that a loop has left in s.
func ones(s []uint64, err error) (n int, _ error) {
	for _, x := range s {
		if x == 1 {
			n++
		}
	}
	return n, err
}

func seeAll(s []uint64, see func(uint64) uint64) int {
	for _, x := range s {
		see(x)
	}
	return len(s)
}

func length[E any](s []E, err error) (int, error) { return len(s), err }

// inOrder is the length of s, if s is sorted.
func inOrder(s []uint64, err error) (int, error) {
	return len(s), cmp.Or(err, harness.Expect(slices.IsSorted(s), true))
}

var loopOperations = []operation{
	over("For", 50_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		return ones(s, parallel.For(ctx, len(s), func(i int) error { see(s[i]); s[i] = 1; return nil }))
	}),
	over("Range", 50_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		return ones(s, parallel.Range(ctx, len(s), func(lo, hi int) error {
			for i := lo; i < hi; i++ {
				see(s[i])
				s[i] = 1
			}
			return nil
		}))
	}),
	over("RangeWith", 50_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (n int, _ error) {
		counts, err := parallel.RangeWith(ctx, len(s), func() *int { return new(int) }, func(count *int, lo, hi int) error {
			*count += seeAll(s[lo:hi], see)
			return nil
		})
		for _, count := range counts {
			n += *count
		}
		return n, err
	}),
	over("Map", 50_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		return length(parallel.Map(ctx, s, func(x uint64) (uint64, error) { return see(x), nil }))
	}),
	over("Filter", 50_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		return length(parallel.Filter(ctx, s, func(x uint64) bool { return see(x) == x }))
	}),
	over("Reduce", 50_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		return parallel.Reduce(ctx, s, func(s []uint64) int { return seeAll(s, see) }, func(a, b int) int { return a + b })
	}),
	over("Scan", 50_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		return inOrder(s, parallel.Scan(ctx, s, func(a, b uint64) uint64 { return max(a, see(b)) }))
	}),
	over("IndexFunc", 50_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		i, err := parallel.IndexFunc(ctx, s, func(x uint64) bool { return see(x) == s[len(s)-1] })
		return i + 1, err
	}),
	over("Sort", 50_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		defer see(s[len(s)/2]) // it calls nothing of ours, so this is what it leaves behind
		return inOrder(s, parallel.Sort(ctx, s))
	}),
	over("SortFunc", 20_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		return inOrder(s, parallel.SortFunc(ctx, s, func(a, b uint64) int { return cmp.Compare(see(a), see(b)) }))
	}),
	over("SortStableFunc", 20_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		return inOrder(s, parallel.SortStableFunc(ctx, s, func(a, b uint64) int { return cmp.Compare(see(a), see(b)) }))
	}),
	over("SortBy", 20_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		return inOrder(s, parallel.SortBy(ctx, s, see))
	}),
	over("GroupBy", 20_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		keys, _, err := parallel.GroupBy(ctx, s, see)
		return len(keys), err
	}),
	over("ReduceBy", 20_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		keys, _, err := parallel.ReduceBy(ctx, s, func(x uint64) (uint64, uint64) { return see(x), x }, func(a, b uint64) uint64 { return a + b })
		return len(keys), err
	}),
	over("FlatMap", 50_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		return length(parallel.FlatMap(ctx, s, func(dst []uint64, x uint64) ([]uint64, error) { return append(dst, see(x)), nil }))
	}),
	over("Find", 20_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		i, _, err := parallel.Find(ctx, len(s), func(_ context.Context, i int) (int, bool, error) { return i, see(s[i]) == s[len(s)-1], nil })
		return i + 1, err
	}),
	over("Walk", 20_000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		return ones(s, parallel.Walk(ctx, []int{0}, func(i int, add func(int)) error {
			see(s[i])
			s[i] = 1
			for child := 2*i + 1; child < min(2*i+3, len(s)); child++ {
				add(child)
			}
			return nil
		}))
	}),
	over("Pipe", 2000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (int, error) {
		src := func(yield func(uint64, error) bool) {
			for i := 0; i < len(s) && yield(s[i], nil); i++ {
			}
		}
		n := 0
		err := parallel.Pipe(ctx, src, func(_ context.Context, x uint64) (uint64, error) { return see(x), nil }, func(uint64) error { n++; return nil })
		return n, err
	}),
	over("MapSeq", 2000, func(ctx context.Context, s []uint64, see func(uint64) uint64) (n int, _ error) {
		for _, err := range parallel.MapSeq(ctx, slices.Values(s), func(x uint64) (uint64, error) { return see(x), nil }) {
			if err != nil {
				return n, err
			}
			n++
		}
		return n, nil
	}),
}

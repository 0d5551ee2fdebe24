package main

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/parallel"
)

const handChunked = "hand-chunked goroutines"

func init() {
	keepsUp := func(workload string) target {
		return atMost(1.05, workload+" on 2 workers, time relative to "+handChunked,
			ratio(median(workload, "magpie", 2), median(workload, handChunked, 2)))
	}
	register(suite{
		name:      "loops",
		about:     "parallel loops with no grain size, against one goroutine for each CPU",
		workloads: loopWorkloads,
		targets: []target{
			keepsUp("Range"), keepsUp("Reduce"),
			atMost(0.65, "skewed For on 2 workers, time relative to serial Go",
				ratio(median("skewed For", "magpie", 2), median("skewed For", serialGo, 1))),
		},
	})
}

// scramble is pure computation that takes time in proportion to rounds.
// Every contender must run one copy of it: inlined copies differ by a tenth.
//
//go:noinline
func scramble(x uint64, rounds int) uint64 {
	for range rounds {
		x = (x ^ x>>29 + 1) * 0xbf58476d1ce4e5b9
	}
	return x
}

// A loopJob adds up a number for each index below n.
type loopJob struct {
	name, about string
	n           int
	sum         func(lo, hi int) uint64
	magpie      func(context.Context) (uint64, error)
}

func (j loopJob) workload() workload {
	want := sync.OnceValue(func() uint64 { return j.sum(0, j.n) })
	checked := func(fn func() (uint64, error)) sample {
		want := want()
		return timed(func() error {
			got, err := fn()
			if err != nil {
				return err
			}
			return expect(got, want)
		})
	}
	return workload{name: j.name, about: j.about, contenders: []contender{
		onContext(func(ctx context.Context) sample {
			return checked(func() (uint64, error) { return j.magpie(ctx) })
		}),
		seriallyAs(serialGo, func() sample {
			return checked(func() (uint64, error) { return j.sum(0, j.n), nil })
		}),
		{name: handChunked, start: func(e *env) (sample, error) {
			return e.limited(checked(func() (uint64, error) {
				var total atomic.Uint64
				var wg sync.WaitGroup
				for w := range e.workers {
					wg.Go(func() { total.Add(j.sum(j.n*w/e.workers, j.n*(w+1)/e.workers)) })
				}
				wg.Wait()
				return total.Load(), nil
			})), nil
		}},
	}}
}

// forJob is a loopJob that magpie does with For.
func forJob(name, about string, n int, term func(i int) uint64) loopJob {
	return loopJob{name, about, n,
		func(lo, hi int) (sum uint64) {
			for i := lo; i < hi; i++ {
				sum += term(i)
			}
			return sum
		},
		func(ctx context.Context) (uint64, error) {
			var total atomic.Uint64
			err := parallel.For(ctx, n, func(i int) error {
				if v := term(i); v != 0 {
					total.Add(v)
				}
				return nil
			})
			return total.Load(), err
		}}
}

func loopWorkloads(small bool) []workload {
	n := size(small, 1_000_000, 1000)
	input := sync.OnceValue(func() []uint64 { return splitmix64(n) })
	leaf := func(s []uint64) (sum uint64) {
		for _, x := range s {
			sum += scramble(x, 50)
		}
		return sum
	}
	sum := func(lo, hi int) uint64 { return leaf(input()[lo:hi]) }
	even := fmt.Sprintf("%d elements of equal cost", n)

	iterations, rounds := size(small, 100_000, 1000), size(small, 400_000, 100)
	costlyFrom := func(first int) func(int) uint64 {
		return func(i int) uint64 {
			if i < first || i >= first+64 {
				return 0
			}
			return scramble(uint64(i), rounds)
		}
	}
	skewed := fmt.Sprintf("%d iterations with all the cost in ", iterations)

	return []workload{
		loopJob{"Range", even, n, sum, func(ctx context.Context) (uint64, error) {
			var total atomic.Uint64
			err := parallel.Range(ctx, n, func(lo, hi int) error {
				total.Add(sum(lo, hi))
				return nil
			})
			return total.Load(), err
		}}.workload(),
		loopJob{"Reduce", even, n, sum, func(ctx context.Context) (uint64, error) {
			return parallel.Reduce(ctx, input(), leaf, func(a, b uint64) uint64 { return a + b })
		}}.workload(),
		forJob("skewed For", skewed+"the last 64", iterations, costlyFrom(iterations-64)).workload(),
		forJob("lumpy For", skewed+"64 a third of the way", iterations, costlyFrom(iterations/3)).workload(),
		forJob("empty For", fmt.Sprintf("%d iterations that do nothing", n), n, costlyFrom(n)).workload(),
	}
}

// Package loops measures package parallel's loops.
package loops

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/bench/internal/peers"
	"github.com/magpie/magpie/forkjoin/parallel"
)

const handChunked = "hand-chunked goroutines"

func Suite() harness.Suite {
	keepsUp := func(workload string) harness.Target {
		return harness.AtMost(1.05, workload+" on 2 workers, time relative to "+handChunked,
			harness.Ratio(harness.Median(workload, "magpie", 2), harness.Median(workload, handChunked, 2)))
	}
	return harness.Suite{
		Name:      "loops",
		About:     "parallel loops with no grain size, against one goroutine for each CPU",
		Workloads: loopWorkloads,
		Targets: []harness.Target{
			keepsUp("Range"), keepsUp("Reduce"),
			harness.AtMost(0.65, "skewed For on 2 workers, time relative to serial Go",
				harness.Ratio(harness.Median("skewed For", "magpie", 2), harness.Median("skewed For", jobs.SerialGo, 1))),
		},
	}
}

// A loopJob adds up a number for each index below n.
type loopJob struct {
	name, about string
	n           int
	sum         func(lo, hi int) uint64
	magpie      func(context.Context) (uint64, error)
}

// workload enters OpenMP too, with the peer's name for the job and its arguments.
func (j loopJob) workload(job string, args ...int) harness.Workload {
	want := sync.OnceValue(func() uint64 { return j.sum(0, j.n) })
	checked := func(fn func() (uint64, error)) harness.Sample {
		want := want()
		return harness.Timed(func() error {
			got, err := fn()
			if err != nil {
				return err
			}
			return harness.Expect(got, want)
		})
	}
	return harness.Workload{Name: j.name, About: j.about, Contenders: []harness.Contender{
		harness.OnContext(func(ctx context.Context) harness.Sample {
			return checked(func() (uint64, error) { return j.magpie(ctx) })
		}),
		harness.Serial(jobs.SerialGo, func() harness.Sample {
			return checked(func() (uint64, error) { return j.sum(0, j.n), nil })
		}),
		{Name: handChunked, Start: func(e *harness.Env) (harness.Sample, error) {
			return e.Limited(checked(func() (uint64, error) {
				var total atomic.Uint64
				var wg sync.WaitGroup
				for w := range e.Workers {
					wg.Go(func() { total.Add(j.sum(j.n*w/e.Workers, j.n*(w+1)/e.Workers)) })
				}
				wg.Wait()
				return total.Load(), nil
			})), nil
		}},
		peers.OpenMP.Contender(job, j.n, want, args...),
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

func loopWorkloads(scale harness.Scale) []harness.Workload {
	n := harness.Size(scale, 1_000_000, 1000)
	input := sync.OnceValue(func() []uint64 { return jobs.Random(n) })
	leaf := func(s []uint64) (sum uint64) {
		for _, x := range s {
			sum += jobs.Scramble(x, 50)
		}
		return sum
	}
	sum := func(lo, hi int) uint64 { return leaf(input()[lo:hi]) }
	even := fmt.Sprintf("%d elements of equal cost", n)

	iterations, rounds := harness.Size(scale, 100_000, 1000), harness.Size(scale, 400_000, 100)
	costlyFrom := func(first int) func(int) uint64 {
		return func(i int) uint64 {
			if i < first || i >= first+64 {
				return 0
			}
			return jobs.Scramble(uint64(i), rounds)
		}
	}
	skewed := fmt.Sprintf("%d iterations with all the cost in ", iterations)

	return []harness.Workload{
		loopJob{"Range", even, n, sum, func(ctx context.Context) (uint64, error) {
			var total atomic.Uint64
			err := parallel.Range(ctx, n, func(lo, hi int) error {
				total.Add(sum(lo, hi))
				return nil
			})
			return total.Load(), err
		}}.workload("even"),
		loopJob{"Reduce", even, n, sum, func(ctx context.Context) (uint64, error) {
			return parallel.Reduce(ctx, input(), leaf, func(a, b uint64) uint64 { return a + b })
		}}.workload("even"),
		forJob("skewed For", skewed+"the last 64", iterations, costlyFrom(iterations-64)).workload("uneven", iterations-64, rounds),
		forJob("lumpy For", skewed+"64 a third of the way", iterations, costlyFrom(iterations/3)).workload("uneven", iterations/3, rounds),
		forJob("empty For", fmt.Sprintf("%d iterations that do nothing", n), n, costlyFrom(n)).workload("uneven", n, rounds),
		quick("empty Find", fmt.Sprintf("%d tries that fail at once", n), func(ctx context.Context) error {
			i, _, err := parallel.Find(ctx, n, func(_ context.Context, i int) (int, bool, error) { return i, i == n-1, nil })
			return cmp.Or(err, harness.Expect(i, n-1))
		}),
		quick("empty Walk", fmt.Sprintf("a binary tree of %d visits that only add", n), func(ctx context.Context) error {
			reached := false
			err := parallel.Walk(ctx, []int{1}, func(v int, add func(int)) error {
				for child := 2 * v; child <= min(2*v+1, n); child++ {
					add(child)
				}
				if v == n {
					reached = true
				}
				return nil
			})
			return cmp.Or(err, harness.Expect(reached, true))
		}),
	}
}

// quick times a call whose function does next to nothing, which shows what its
// workers contend for.
func quick(name, about string, call func(context.Context) error) harness.Workload {
	return harness.Workload{Name: name, About: about, Contenders: []harness.Contender{
		harness.OnContext(func(ctx context.Context) harness.Sample { return harness.Timed(func() error { return call(ctx) }) }),
	}}
}

// Package calls measures the smallest calls: Both, and a Run with little to do.
package calls

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
)

const (
	startAndWait = "a goroutine's start and wait"
	inOneRun     = "magpie, one run on one worker"
)

var closures = forms.Of([]forms.Func{forms.Closure}, forms.Background, forms.Cancellable, forms.Request)

func Suite() harness.Suite {
	return harness.Suite{
		Name:  "calls",
		About: "Both, and small runs from one caller and from many, in every form",
		Workloads: func(scale harness.Scale) []harness.Workload {
			return slices.Concat(both(scale), trivialRuns(scale), []harness.Workload{smallRun(scale), manyCallers(scale)})
		},
		Targets: append(trivialTargets(),
			harness.AtMost(0.15, "Both on 1 worker, worst form, in goroutines", jobs.InGoroutines("both", closures.Worst("both", 1))),
			harness.AtMost(1, "Both, allocations with the caller's closures", harness.Hundredths(closures.Worst("both-allocs", 1))),
			harness.AtMost(1, "Run of fib(5), worst form, time over "+startAndWait,
				harness.Ratio(forms.All.Worst("run", 2), harness.Median("run", startAndWait, 1))),
			harness.AtMost(0.75, "64 callers on 2 workers, worst form, time over the same work in one run on one worker",
				harness.Ratio(forms.All.Worst("callers", 2), harness.Median("callers", inOneRun, 1))),
		),
	}
}

func fibBoth(t *forkjoin.Task, n int) int {
	if n < 2 {
		return n
	}
	a, b := forkjoin.Both(t,
		func(t *forkjoin.Task) int { return fibBoth(t, n-1) },
		func(t *forkjoin.Task) int { return fibBoth(t, n-2) })
	return a + b
}

func both(scale harness.Scale) []harness.Workload {
	n := harness.Size(scale, 27, 10)
	by := func(meter harness.Meter) []harness.Contender {
		return closures.OnPool(func(ctx context.Context, p *forkjoin.Pool, _ forms.Func) harness.Sample {
			return harness.Per(jobs.FibForks(n), meter(func() error {
				return harness.RunExpecting(ctx, p, jobs.Fibonacci(n), func(t *forkjoin.Task) (int, error) { return fibBoth(t, n), nil })
			}))
		})
	}
	return []harness.Workload{
		{Name: "both", About: fmt.Sprintf("time a Both of closures that capture, in fib(%d)", n), Contenders: append(by(harness.Timed), jobs.GoroutineCost(scale))},
		{Name: "both-allocs", About: "allocations a Both", Unit: harness.Allocs, Workers: []int{1}, MaxRounds: 3, Contenders: by(harness.Allocations)},
	}
}

// The arguments of fib in a run from one caller, and in those from many.
const tiny, small = 5, 12

func fibTiny(t *forkjoin.Task) (int, error)  { return jobs.FibSplit(t, tiny), nil }
func fibSmall(t *forkjoin.Task) (int, error) { return jobs.FibSplit(t, small), nil }

type fibOf struct{ n int }

func (f fibOf) run(t *forkjoin.Task) (int, error) { return jobs.FibSplit(t, f.n), nil }

// runFib runs fib(n), which top also computes. It makes the closure or the
// method value anew, as a caller would.
func runFib(ctx context.Context, p *forkjoin.Pool, f forms.Func, n int, top func(*forkjoin.Task) (int, error)) error {
	root := top
	switch f {
	case forms.Closure:
		root = func(t *forkjoin.Task) (int, error) { return jobs.FibSplit(t, n), nil }
	case forms.Method:
		root = fibOf{n}.run
	}
	return harness.RunExpecting(ctx, p, jobs.Fibonacci(n), root)
}

func smallRun(scale harness.Scale) harness.Workload {
	n := harness.Size(scale, 10_000, 10)
	ours := forms.All.OnPool(func(ctx context.Context, p *forkjoin.Pool, f forms.Func) harness.Sample {
		return harness.Per(n, harness.Timed(harness.Repeat(n, func() error { return runFib(ctx, p, f, tiny, fibTiny) })))
	})
	return harness.Workload{
		Name: "run", About: fmt.Sprintf("fib(%d), from outside an idle pool, call after call", tiny), Workers: []int{2},
		Contenders: append(ours, harness.Serial(startAndWait, func() harness.Sample {
			return harness.Per(n, harness.Timed(harness.Repeat(n, jobs.FibOnGoroutine(tiny))))
		})),
	}
}

func manyCallers(scale harness.Scale) harness.Workload {
	const callers = 64
	each := harness.Size(scale, 200, 2)
	ours := forms.All.Contenders(func(e *harness.Env, f forms.Form) (harness.Sample, error) {
		p, err := e.Pool()
		ctxs := f.Context.ForCallers(e, callers)
		return harness.Per(callers*each, harness.Timed(func() error {
			var g errgroup.Group
			for _, ctx := range ctxs {
				g.Go(harness.Repeat(each, func() error { return runFib(ctx, p, f.Func, small, fibSmall) }))
			}
			return g.Wait()
		})), err
	})
	alone := harness.OnPool(inOneRun, func(p *forkjoin.Pool) harness.Sample {
		return harness.Per(callers*each, harness.Timed(harness.CheckedRun(p, callers*each*jobs.Fibonacci(small), func(t *forkjoin.Task) (sum int, _ error) {
			for range callers * each {
				sum += jobs.FibSplit(t, small)
			}
			return sum, nil
		})))
	})
	alone.Serial = true
	return harness.Workload{
		Name: "callers", About: fmt.Sprintf("time a run of fib(%d) by Split, from %d callers at once", small, callers), Workers: []int{2},
		Contenders: append(ours, alone),
	}
}

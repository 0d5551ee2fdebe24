// Package futures measures Fork, Join and chains of futures.
package futures

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
)

func Suite() harness.Suite {
	return harness.Suite{
		Name:      "futures",
		About:     "Fork, Join and chains, with deadlock detection",
		Workloads: futureWorkloads,
		Targets: []harness.Target{
			harness.AtMost(1.05, "Split under a chain of waiting joins, time over Split alone",
				harness.Ratio(harness.Median("split", "magpie, under joins", 2), harness.Median("split", "magpie, alone", 2))),
			againstPerFork(1), againstPerFork(2),
			harness.AtMost(2, "Fork, allocations with the caller's closure, to two places", harness.Hundredths(harness.Median("fork-allocs", "magpie", 2))),
			linear("siblings"), linear("siblings-memory"), linear("then"), linear("then-memory"),
		},
	}
}

func againstPerFork(workers int) harness.Target {
	return harness.AtLeast(6, fmt.Sprintf("Fork and Join on %s, speed-up over a goroutine per fork", harness.Plural(workers, "worker")),
		harness.Ratio(harness.Median("fork-fib", jobs.PerFork, workers), harness.Median("fork-fib", "magpie", workers)))
}

const whole, tenth = "magpie, whole", "magpie, a tenth"

func linear(workload string) harness.Target {
	return harness.AtMost(15, workload+", cost over that of a tenth the size",
		harness.Ratio(harness.Median(workload, whole, 2), harness.Median(workload, tenth, 2)))
}

func futureWorkloads(scale harness.Scale) []harness.Workload {
	n := harness.Size(scale, 30, 10)
	forkFib := func(p *forkjoin.Pool) func() error {
		return harness.CheckedRun(p, jobs.Fibonacci(n), jobs.FibTask(n))
	}
	goroutines := jobs.Fib(n).GoroutinePerFork()
	goroutines.MaxRounds = 3

	workloads := []harness.Workload{
		splitUnderJoins(harness.Size(scale, 35, 10)),
		{
			Name: "fork-fib", About: fmt.Sprintf("fib(%d), with Fork and Join at every level", n),
			Contenders: []harness.Contender{harness.OnPool("magpie", func(p *forkjoin.Pool) harness.Sample { return harness.Timed(forkFib(p)) }), goroutines},
		},
		{
			Name: "fork-allocs", About: "allocations a fork, of which one is the caller's closure", Unit: harness.Allocs,
			Contenders: []harness.Contender{harness.OnPool("magpie", func(p *forkjoin.Pool) harness.Sample {
				return harness.Per(jobs.FibForks(n), harness.Allocations(forkFib(p)))
			})},
		},
	}
	workloads = append(workloads, growth("siblings", "siblings, each joining the one before", harness.Size(scale, 100_000, 100), siblingChain)...)
	return append(workloads, growth("then", "Then stages", harness.Size(scale, 1_000_000, 100), thenChain)...)
}

// splitUnderJoins stands in for a comparison with Split before there was a
// detector, which cannot be switched off: it gives the detector waits to track.
func splitUnderJoins(n int) harness.Workload {
	const joins = 100
	under := harness.OnPool("magpie, under joins", func(p *forkjoin.Pool) harness.Sample {
		return harness.Timed(harness.CheckedRun(p, jobs.Fibonacci(n)+joins, func(t *forkjoin.Task) (int, error) {
			return jobs.Siblings(t, joins, func(t *forkjoin.Task) (int, error) { return jobs.FibSplit(t, n), nil })
		}))
	})
	alone := jobs.Fib(n).Magpie()
	alone.Name = "magpie, alone"
	return harness.Workload{
		Name: "split", About: fmt.Sprintf("fib(%d) by Split, alone and with %d siblings waiting for it", n, joins),
		Contenders: []harness.Contender{alone, under},
	}
}

// growth measures the time and the memory of a job of size n, and of n/10.
func growth(name, about string, n int, job func(p *forkjoin.Pool, n int) func() error) []harness.Workload {
	about = fmt.Sprint(n, " ", about)
	times := harness.Workload{Name: name, About: about, Workers: []int{2}}
	memory := harness.Workload{Name: name + "-memory", About: "heap and stack for " + about, Unit: harness.Bytes, Workers: []int{2}, MaxRounds: 3}
	add := func(label string, n int) {
		sized := func(p *forkjoin.Pool) func() error { return job(p, n) }
		c := harness.OnPool(label, func(p *forkjoin.Pool) harness.Sample { return harness.Timed(sized(p)) })
		times.Contenders = append(times.Contenders, c)
		memory.Contenders = append(memory.Contenders, harness.Footprint(label, sized))
	}
	add(tenth, n/10)
	add(whole, n)
	return []harness.Workload{times, memory}
}

func siblingChain(p *forkjoin.Pool, n int) func() error {
	return harness.CheckedRun(p, n, func(t *forkjoin.Task) (int, error) {
		return jobs.Siblings(t, n, func(*forkjoin.Task) (int, error) { return 0, nil })
	})
}

func thenChain(p *forkjoin.Pool, n int) func() error {
	return func() error { return jobs.ThenChain(forkjoin.WithPool(context.Background(), p), n) }
}

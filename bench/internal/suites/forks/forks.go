// Package forks prices a fork, and a stage of a chain, in goroutines.
package forks

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
)

const closureAlone = "the closure alone"

func Suite() harness.Suite {
	ours := func(workload string, workers int) harness.Figure { return harness.Median(workload, "magpie", workers) }
	besideClosure := func(workload string) harness.Figure {
		return harness.Hundredths(harness.Minus(ours(workload, 1), harness.Median(workload, closureAlone, 1)))
	}
	return harness.Suite{
		Name:      "forks",
		About:     "Fork, Go and Then, with a request's context and closures that capture",
		Workloads: workloads,
		Targets: []harness.Target{
			harness.AtMost(0.4, "Fork and Join on 1 worker, in goroutines", jobs.InGoroutines("fork", ours("fork", 1))),
			harness.AtMost(0.6, "Fork and Join on 2 workers, time over that on 1", harness.Ratio(ours("fork", 2), ours("fork", 1))),
			harness.AtMost(96, "Fork, bytes beside the caller's closure", besideClosure("fork-bytes")),
			harness.AtMost(1, "Fork, allocations beside the caller's closure", besideClosure("fork-allocs")),
			harness.AtMost(0.5, "Task.Go in a batch on 1 worker, in goroutines", jobs.InGoroutines("go", ours("go", 1))),
			harness.AtMost(0.5, "Task.Go in a batch on 2 workers, in goroutines", jobs.InGoroutines("go", ours("go", 2))),
			harness.AtMost(2, "a Then stage on 2 workers, in goroutines", jobs.InGoroutines("then", ours("then", 2))),
			harness.AtMost(256, "a Then stage, bytes", ours("then-bytes", 2)),
		},
	}
}

// A job is n operations on a pool.
type job struct {
	n   int
	run func(context.Context, *forkjoin.Pool) error
}

// by enters the job, with meter's figure for one operation.
func (j job) by(meter harness.Meter) harness.Contender {
	c := forms.Family{{Func: forms.Closure, Context: forms.Request}}.OnPool(func(ctx context.Context, p *forkjoin.Pool, _ forms.Func) harness.Sample {
		return harness.Per(j.n, meter(func() error { return j.run(ctx, p) }))
	})[0]
	c.Name = "magpie"
	return c
}

func workloads(scale harness.Scale) []harness.Workload {
	n, stages := harness.Size(scale, 27, 10), harness.Size(scale, 50_000, 10)
	fib := job{jobs.FibForks(n), func(ctx context.Context, p *forkjoin.Pool) error {
		return harness.RunExpecting(ctx, p, jobs.Fibonacci(n), jobs.FibTask(n))
	}}
	chain := job{stages, func(ctx context.Context, p *forkjoin.Pool) error {
		return jobs.ThenChain(forkjoin.WithPool(ctx, p), stages)
	}}

	timed := func(name, about string, j job) harness.Workload {
		return harness.Workload{Name: name, About: about, Workers: []int{1, 2}, Contenders: []harness.Contender{j.by(harness.Timed), jobs.GoroutineCost(scale)}}
	}
	memory := func(name, about string, unit harness.Unit, meter harness.Meter) harness.Workload {
		return harness.Workload{Name: name, About: about, Unit: unit, Workers: []int{1}, MaxRounds: 3, Contenders: []harness.Contender{
			fib.by(meter),
			harness.Serial(closureAlone, func() harness.Sample {
				var kept atomic.Value // puts it on the heap, as Fork does
				return harness.Per(fib.n, meter(harness.Repeat(fib.n, func() error { kept.Store(jobs.FibTask(n)); return nil })))
			}),
		}}
	}
	return []harness.Workload{
		timed("fork", fmt.Sprintf("time a Fork and Join, in fib(%d)", n), fib),
		memory("fork-bytes", "memory allocated a fork", harness.Bytes, harness.Allocated),
		memory("fork-allocs", "allocations a fork", harness.Allocs, harness.Allocations),
		timed("go", fmt.Sprintf("time a Task.Go, with a Wait after every %d", jobs.Batch), goBatches(harness.Size(scale, 1000, 2))),
		timed("then", fmt.Sprintf("time to make and run a stage, in a chain of %d", stages), chain),
		{Name: "then-bytes", About: "memory allocated a stage", Unit: harness.Bytes, Workers: []int{2}, MaxRounds: 3, Contenders: []harness.Contender{chain.by(harness.Allocated)}},
	}
}

func goBatches(batches int) job {
	return job{batches * jobs.Batch, func(ctx context.Context, p *forkjoin.Pool) error {
		return p.Do(ctx, func(t *forkjoin.Task) error {
			var counts jobs.Counts
			for range batches {
				for i := range jobs.Batch {
					t.Go(func(*forkjoin.Task) error { counts[i]++; return nil })
				}
				if err := t.Wait(); err != nil {
					return err
				}
			}
			return counts.Expect(batches)
		})
	}}
}

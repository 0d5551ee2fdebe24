// Package profiling measures the cost of measuring work and span.
package profiling

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/profile"
)

func Suite() harness.Suite {
	cost := func(workload string, workers int) harness.Figure {
		return harness.Ratio(harness.Median(workload, "magpie Measure", workers), harness.Median(workload, "magpie", workers))
	}
	return harness.Suite{
		Name:  "profile",
		About: "what measuring work and span costs",
		Workloads: func(scale harness.Scale) []harness.Workload {
			return []harness.Workload{
				measuredTasks(scale, "splits", "by binary Split", splitLeaves),
				measuredTasks(scale, "forks", "by Task.Go in a loop", forkLeaves),
				unmeasuredSplit(scale),
			}
		},
		Targets: []harness.Target{
			harness.AtMost(1.1, "Measure of 10 µs branches on 1 worker, time over a plain run", cost("splits", 1)),
			harness.AtMost(1.1, "Measure of 10 µs branches on 2 workers, time over a plain run", cost("splits", 2)),
			harness.AtMost(1.1, "Measure of 10 µs forks on 1 worker, time over a plain run", cost("forks", 1)),
			harness.AtMost(1.1, "Measure of 10 µs forks on 2 workers, time over a plain run", cost("forks", 2)),
			harness.AtMost(1.03, "Split on a pool that has been measured, time over one that has not",
				harness.Ratio(harness.Median("unmeasured", "magpie, after Measure", 1), harness.Median("unmeasured", "magpie", 1))),
		},
	}
}

func splitLeaves(t *forkjoin.Task, n int, leaf func(int)) { jobs.Visit(t, jobs.Leaves(n, leaf)) }

func forkLeaves(t *forkjoin.Task, n int, leaf func(int)) {
	for i := range n {
		t.Go(func(*forkjoin.Task) error {
			leaf(i)
			return nil
		})
	}
}

func measuredTasks(scale harness.Scale, name, how string, start func(*forkjoin.Task, int, func(int))) harness.Workload {
	n := harness.Size(scale, 1<<14, 1<<4)
	contend := func(name string, run func(*forkjoin.Pool, func(*forkjoin.Task) error) error) harness.Contender {
		return harness.OnPool(name, func(p *forkjoin.Pool) harness.Sample {
			steps, results := jobs.TenMicroseconds(), make([]uint64, n)
			want := slices.Repeat([]uint64{jobs.Grind(steps)}, n)
			return harness.Per(n, harness.Timed(func() error {
				clear(results)
				err := run(p, func(t *forkjoin.Task) error {
					start(t, n, func(i int) { results[i] = jobs.Grind(steps) })
					return nil
				})
				return errors.Join(err, harness.Expect(slices.Equal(results, want), true))
			}))
		})
	}
	return harness.Workload{
		Name: name, About: fmt.Sprintf("time a leaf, for %d leaves of 10 µs %s", n, how), Workers: []int{1, 2},
		Contenders: []harness.Contender{
			contend("magpie", func(p *forkjoin.Pool, fn func(*forkjoin.Task) error) error { return p.Do(context.Background(), fn) }),
			contend("magpie Measure", measure),
		},
	}
}

func measure(p *forkjoin.Pool, fn func(*forkjoin.Task) error) error {
	r, err := profile.Measure(context.Background(), p, fn)
	if err == nil && r.Forks == 0 {
		err = errors.New("the report shows no forks")
	}
	return err
}

// unmeasuredSplit shows that a measurement leaves nothing behind in the frames
// that it used, and what a split costs during one.
func unmeasuredSplit(scale harness.Scale) harness.Workload {
	n, measuredN := harness.Size(scale, 35, 10), harness.Size(scale, 25, 10)
	measureFib := func(p *forkjoin.Pool) error {
		return measure(p, func(t *forkjoin.Task) error {
			return harness.Expect(jobs.FibSplit(t, measuredN), jobs.Fibonacci(measuredN))
		})
	}
	plain := func(p *forkjoin.Pool) harness.Sample {
		return harness.Per(jobs.FibForks(n), harness.Timed(jobs.Fib(n).On(p)))
	}
	return harness.Workload{
		Name: "unmeasured", About: "time a Split, in fib with no cutoff", Workers: []int{1},
		Contenders: []harness.Contender{
			harness.OnPool("magpie", plain),
			harness.OnPool("magpie, after Measure", func(p *forkjoin.Pool) harness.Sample {
				return func() (float64, error) {
					if err := measureFib(p); err != nil {
						return 0, err
					}
					return plain(p)()
				}
			}),
			harness.OnPool("magpie Measure", func(p *forkjoin.Pool) harness.Sample {
				return harness.Per(jobs.FibForks(measuredN), harness.Timed(func() error { return measureFib(p) }))
			}),
		},
	}
}

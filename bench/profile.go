package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/profile"
)

func init() {
	cost := func(workload string, workers int) figure {
		return ratio(median(workload, "magpie Measure", workers), median(workload, "magpie", workers))
	}
	register(suite{
		name:  "profile",
		about: "what measuring work and span costs",
		workloads: func(small bool) []workload {
			return []workload{
				measuredTasks(small, "splits", "by binary Split", splitLeaves),
				measuredTasks(small, "forks", "by Task.Go in a loop", forkLeaves),
				unmeasuredSplit(small),
			}
		},
		targets: []target{
			atMost(1.1, "Measure of 10 µs branches on 1 worker, time over a plain run", cost("splits", 1)),
			atMost(1.1, "Measure of 10 µs branches on 2 workers, time over a plain run", cost("splits", 2)),
			atMost(1.1, "Measure of 10 µs forks on 1 worker, time over a plain run", cost("forks", 1)),
			atMost(1.1, "Measure of 10 µs forks on 2 workers, time over a plain run", cost("forks", 2)),
			atMost(1.03, "Split on a pool that has been measured, time over one that has not",
				ratio(median("unmeasured", "magpie, after Measure", 1), median("unmeasured", "magpie", 1))),
		},
	})
}

// grind is arithmetic that takes time in proportion to steps.
//
//go:noinline
func grind(steps int) uint64 {
	x := uint64(steps)
	for range steps {
		x = x*6364136223846793005 + 1442695040888963407
	}
	return x
}

// tenMicroseconds is the number of steps that grind does in that time. A leaf
// that watched the clock instead would hide a slower processor or a cold cache.
var tenMicroseconds = sync.OnceValue(func() int {
	const steps = 100_000
	times := make([]float64, 51)
	for i := range times {
		times[i] = stopwatch(func() { runtime.KeepAlive(grind(steps)) })
	}
	return int(steps * float64(10*time.Microsecond) / max(slices.Min(times), float64(10*time.Microsecond)))
})

func splitLeaves(t *forkjoin.Task, n int, leaf func(int)) { visit(t, span{0, n, leaf}) }

func forkLeaves(t *forkjoin.Task, n int, leaf func(int)) {
	for i := range n {
		t.Go(func(*forkjoin.Task) error {
			leaf(i)
			return nil
		})
	}
}

func measuredTasks(small bool, name, how string, start func(*forkjoin.Task, int, func(int))) workload {
	n := size(small, 1<<14, 1<<4)
	contend := func(name string, run func(*forkjoin.Pool, func(*forkjoin.Task) error) error) contender {
		return onPool(name, func(p *forkjoin.Pool) sample {
			steps, results := tenMicroseconds(), make([]uint64, n)
			want := slices.Repeat([]uint64{grind(steps)}, n)
			return per(n, timed(func() error {
				clear(results)
				err := run(p, func(t *forkjoin.Task) error {
					start(t, n, func(i int) { results[i] = grind(steps) })
					return nil
				})
				return errors.Join(err, expect(slices.Equal(results, want), true))
			}))
		})
	}
	return workload{
		name: name, about: fmt.Sprintf("time a leaf, for %d leaves of 10 µs %s", n, how), workers: []int{1, 2},
		contenders: []contender{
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
func unmeasuredSplit(small bool) workload {
	n, measuredN := size(small, 35, 10), size(small, 25, 10)
	measureFib := func(p *forkjoin.Pool) error {
		return measure(p, func(t *forkjoin.Task) error { return expect(fibSplit(t, measuredN), fibonacci(measuredN)) })
	}
	plain := func(p *forkjoin.Pool) sample { return per(fibForks(n), timed(fibJob(n).on(p))) }
	return workload{
		name: "unmeasured", about: "time a Split, in fib with no cutoff", workers: []int{1},
		contenders: []contender{
			onPool("magpie", plain),
			onPool("magpie, after Measure", func(p *forkjoin.Pool) sample {
				return func() (float64, error) {
					if err := measureFib(p); err != nil {
						return 0, err
					}
					return plain(p)()
				}
			}),
			onPool("magpie Measure", func(p *forkjoin.Pool) sample {
				return per(fibForks(measuredN), timed(func() error { return measureFib(p) }))
			}),
		},
	}
}

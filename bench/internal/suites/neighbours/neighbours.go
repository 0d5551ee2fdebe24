// Package neighbours measures what a pool does to the rest of the program.
package neighbours

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin"
)

func Suite() harness.Suite {
	return harness.Suite{
		Name:  "neighbours",
		About: "what a pool does to the rest of the program, and how that grows with the pool",
		Workloads: func(scale harness.Scale) []harness.Workload {
			return []harness.Workload{
				events(scale, "wakeups", "wake-ups a task", func(s forkjoin.Stats) int64 { return s.Wakeups }),
				events(scale, "failed-steals", "failed steals a task", func(s forkjoin.Stats) int64 { return s.FailedSteals }),
				trickleCPU(scale),
				lateness(scale, "delay-median", "median", 0.5),
				lateness(scale, "delay-worst", "worst", 1),
			}
		},
		Targets: []harness.Target{
			harness.AtMost(1.5, "wake-ups under a task a millisecond, on 64 workers over on 2",
				harness.Ratio(harness.Median("wakeups", trickling, 64), harness.Median("wakeups", trickling, 2))),
		},
	}
}

const trickling = "magpie, a task a millisecond"

// asyncPool hands each task to a pool's workers. Run would do it on the caller.
var asyncPool = taskpool.Pool{Name: "magpie, forkjoin.Async", Open: func(e *harness.Env, task func()) (func() error, error) {
	p, err := e.Pool()
	return submitAsync(p, task), err
}}

func submitAsync(p *forkjoin.Pool, task func()) func() error {
	fn := func(*forkjoin.Task) (struct{}, error) { task(); return struct{}{}, nil }
	return harness.Infallible(func() { forkjoin.Async(context.Background(), p, fn) })
}

// trickle submits c's task once a millisecond, n times, and waits for them.
func trickle(c *taskpool.Countdown, n int, submit func() error) func() error {
	return func() error {
		ticker := time.NewTicker(time.Millisecond)
		defer ticker.Stop()
		return c.Await(n, harness.Repeat(n, func() error { <-ticker.C; return submit() }))
	}
}

// events measures one of a pool's counters under fine, coarse and sparse work.
func events(scale harness.Scale, name, about string, counter func(forkjoin.Stats) int64) harness.Workload {
	counting := func(name string, tasks int, job func(*forkjoin.Pool) func() error) harness.Contender {
		return harness.OnPool(name, func(p *forkjoin.Pool) harness.Sample {
			run := job(p)
			return harness.Per(tasks, func() (float64, error) {
				before := counter(p.Stats())
				err := run()
				return float64(counter(p.Stats()) - before), err
			})
		})
	}
	n, leaves, sparse := harness.Size(scale, 32, 10), harness.Size(scale, 2048, 8), harness.Size(scale, 100, 2)
	return harness.Workload{
		Name: name, About: about, Unit: harness.Count, Workers: []int{2, 8, 64},
		Contenders: []harness.Contender{
			counting("magpie, fib by Split", jobs.FibForks(n), jobs.Fib(n).On),
			counting("magpie, leaves of fib(18)", leaves, func(p *forkjoin.Pool) func() error {
				return jobs.VisitAll(p, leaves, func(int) { jobs.Burn(18) })
			}),
			counting(trickling, sparse, func(p *forkjoin.Pool) func() error {
				c := taskpool.NewCountdown()
				return trickle(c, sparse, submitAsync(p, c.Task))
			}),
		},
	}
}

func trickleCPU(scale harness.Scale) harness.Workload {
	job := taskpool.Job(func() (func(), taskpool.Sample) {
		c := taskpool.NewCountdown()
		return c.Task, func(submit func() error) (float64, error) {
			return harness.CPUPerSecond(trickle(c, harness.Size(scale, 200, 2), submit))()
		}
	})
	executor := taskpool.Fixed.Pool("magpie, executor")
	unlocked := taskpool.Fixed.Unlocked().Pool("magpie, executor, Unlocked")
	return harness.Workload{
		Name: "trickle", About: "CPU time a second under an empty task a millisecond, with the ticker's",
		Workers: []int{2, 64}, MaxRounds: 3,
		Contenders: job.Contenders(asyncPool, executor, unlocked, taskpool.Pond, taskpool.Go),
	}
}

// lateness measures how late an ordinary goroutine wakes from sleeps of 1 ms
// while every CPU is busy.
func lateness(scale harness.Scale, name, which string, q float64) harness.Workload {
	// load must keep the CPUs busy until stop is set.
	probe := func(load func(stop *atomic.Bool) error) harness.Sample {
		return func() (float64, error) {
			var stop atomic.Bool
			done := make(chan error)
			go func() { done <- load(&stop) }()
			var delays []float64
			for end := time.Now().Add(harness.Size(scale, 400*time.Millisecond, time.Millisecond)); delays == nil || time.Now().Before(end); {
				delays = append(delays, harness.Stopwatch(func() { time.Sleep(time.Millisecond) })-float64(time.Millisecond))
			}
			stop.Store(true)
			return harness.Quantile(delays, q), <-done
		}
	}
	return harness.Workload{
		Name: name, About: which + " lateness of a goroutine's 1 ms sleeps, with every CPU busy",
		Workers: []int{runtime.GOMAXPROCS(0)}, MaxRounds: 3,
		Contenders: []harness.Contender{
			harness.OnPool("magpie", func(p *forkjoin.Pool) harness.Sample {
				return probe(func(stop *atomic.Bool) error {
					return p.Do(context.Background(), func(t *forkjoin.Task) error {
						churn(t, endless{stop, 60})
						return nil
					})
				})
			}),
			{Name: "busy goroutines", Start: func(e *harness.Env) (harness.Sample, error) {
				return probe(func(stop *atomic.Bool) error {
					var wg sync.WaitGroup
					for range e.Workers {
						wg.Go(func() {
							for !stop.Load() {
								jobs.Burn(15)
							}
						})
					}
					wg.Wait()
					return nil
				}), nil
			}},
		},
	}
}

// An endless is a tree of work too large to finish before stop is set.
type endless struct {
	stop   *atomic.Bool
	levels int
}

func churn(t *forkjoin.Task, w endless) {
	switch {
	case w.stop.Load():
	case w.levels == 0:
		jobs.Burn(15)
	default:
		w.levels--
		forkjoin.SplitDo(t, churn, w, w)
	}
}

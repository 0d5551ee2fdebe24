package main

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

func init() {
	register(suite{
		name:  "neighbours",
		about: "what a pool does to the rest of the program, and how that grows with the pool",
		workloads: func(small bool) []workload {
			return []workload{
				events(small, "wakeups", "wake-ups a task", func(s forkjoin.Stats) int64 { return s.Wakeups }),
				events(small, "failed-steals", "failed steals a task", func(s forkjoin.Stats) int64 { return s.FailedSteals }),
				trickleCPU(small),
				lateness(small, "delay-median", "median", 0.5),
				lateness(small, "delay-worst", "worst", 1),
			}
		},
		targets: []target{
			atMost(1.5, "wake-ups under a task a millisecond, on 64 workers over on 2",
				ratio(median("wakeups", trickling, 64), median("wakeups", trickling, 2))),
		},
	})
}

const trickling = "magpie, a task a millisecond"

// asyncPool hands each task to a pool's workers. Run would do it on the caller.
var asyncPool = taskPool{"magpie, forkjoin.Async", func(e *env, task func()) (func() error, error) {
	p, err := e.pool()
	return submitAsync(p, task), err
}}

func submitAsync(p *forkjoin.Pool, task func()) func() error {
	fn := func(*forkjoin.Task) (struct{}, error) { task(); return struct{}{}, nil }
	return infallible(func() { forkjoin.Async(context.Background(), p, fn) })
}

// trickle submits c's task once a millisecond, n times, and waits for them.
func trickle(c *countdown, n int, submit func() error) func() error {
	return func() error {
		ticker := time.NewTicker(time.Millisecond)
		defer ticker.Stop()
		return c.await(n, repeat(n, func() error { <-ticker.C; return submit() }))
	}
}

// events measures one of a pool's counters under fine, coarse and sparse work.
func events(small bool, name, about string, counter func(forkjoin.Stats) int64) workload {
	counting := func(name string, tasks int, job func(*forkjoin.Pool) func() error) contender {
		return onPool(name, func(p *forkjoin.Pool) sample {
			run := job(p)
			return per(tasks, func() (float64, error) {
				before := counter(p.Stats())
				err := run()
				return float64(counter(p.Stats()) - before), err
			})
		})
	}
	n, leaves, sparse := size(small, 32, 10), size(small, 2048, 8), size(small, 100, 2)
	return workload{
		name: name, about: about, unit: unitCount, workers: []int{2, 8, 64},
		contenders: []contender{
			counting("magpie, fib by Split", fibForks(n), fibJob(n).on),
			counting("magpie, leaves of fib(18)", leaves, func(p *forkjoin.Pool) func() error {
				return visitAll(p, leaves, func(int) { burn(18) })
			}),
			counting(trickling, sparse, func(p *forkjoin.Pool) func() error {
				c := newCountdown()
				return trickle(c, sparse, submitAsync(p, c.task))
			}),
		},
	}
}

func trickleCPU(small bool) workload {
	job := poolJob(func() (func(), poolSample) {
		c := newCountdown()
		return c.task, func(submit func() error) (float64, error) {
			return cpuPerSecond(trickle(c, size(small, 200, 2), submit))()
		}
	})
	executor := taskPool{"magpie, executor", magpieFixed.open}
	unlocked := taskPool{"magpie, executor, Unlocked", magpieUnlocked.open}
	return workload{
		name: "trickle", about: "CPU time a second under an empty task a millisecond, with the ticker's",
		workers: []int{2, 64}, maxRounds: 3,
		contenders: job.contenders(asyncPool, executor, unlocked, pondPool, bareGo),
	}
}

// lateness measures how late an ordinary goroutine wakes from sleeps of 1 ms
// while every CPU is busy.
func lateness(small bool, name, which string, q float64) workload {
	// load must keep the CPUs busy until stop is set.
	probe := func(load func(stop *atomic.Bool) error) sample {
		return func() (float64, error) {
			var stop atomic.Bool
			done := make(chan error)
			go func() { done <- load(&stop) }()
			var delays []float64
			for end := time.Now().Add(size(small, 400*time.Millisecond, time.Millisecond)); delays == nil || time.Now().Before(end); {
				delays = append(delays, stopwatch(func() { time.Sleep(time.Millisecond) })-float64(time.Millisecond))
			}
			stop.Store(true)
			return quantile(delays, q), <-done
		}
	}
	return workload{
		name: name, about: which + " lateness of a goroutine's 1 ms sleeps, with every CPU busy",
		workers: []int{runtime.GOMAXPROCS(0)}, maxRounds: 3,
		contenders: []contender{
			onPool("magpie", func(p *forkjoin.Pool) sample {
				return probe(func(stop *atomic.Bool) error {
					return p.Do(context.Background(), func(t *forkjoin.Task) error {
						churn(t, endless{stop, 60})
						return nil
					})
				})
			}),
			{name: "busy goroutines", start: func(e *env) (sample, error) {
				return probe(func(stop *atomic.Bool) error {
					var wg sync.WaitGroup
					for range e.workers {
						wg.Go(func() {
							for !stop.Load() {
								burn(15)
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
		burn(15)
	default:
		w.levels--
		forkjoin.SplitDo(t, churn, w, w)
	}
}

// burn keeps a CPU busy for as long as fib(n) takes.
func burn(n int) { runtime.KeepAlive(fibSerial(n)) }

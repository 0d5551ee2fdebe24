package main

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alitto/pond/v2"
	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/forkjoin/executor"
)

func init() {
	register(suite{
		name:      "executor",
		about:     "independent tasks on Fixed(2), beside Go's pool libraries",
		workloads: executorWorkloads,
		targets: []target{
			againstLibraries("burst-1", "1 submitter"), againstLibraries("burst-8", "8 submitters"),
			atMost(1, "Submit then Get, time over pond's",
				ratio(median("submit-get", "magpie", 2), median("submit-get", "pond", 2))),
			atMost(0, "Execute, allocations a task, to two places", hundredths(median("execute-allocs", "magpie", 2))),
			atMost(15, "queue memory, over that of a tenth the backlog",
				ratio(median("backlog", "magpie", 2), median("backlog-tenth", "magpie", 2))),
			atMost(0.05, "queue memory, the fraction kept after the backlog",
				ratio(median("backlog-after", "magpie", 2), median("backlog", "magpie", 2))),
		},
	})
}

func againstLibraries(workload, from string) target {
	var times []figure
	for _, p := range libraryPools {
		times = append(times, median(workload, p.name, 2))
	}
	return atMost(0.67, "a burst from "+from+", time over the fastest library's",
		ratio(median(workload, "magpie", 2), least(times...)))
}

func executorWorkloads(small bool) []workload {
	n := size(small, 500_000, 800)
	workloads := []workload{
		{name: "burst-1", about: fmt.Sprintf("%d tiny tasks from 1 submitter, time a task", n), contenders: burst(n, 1).contenders(taskPools...)},
		{name: "burst-8", about: fmt.Sprintf("%d tiny tasks from 8 submitters, time a task", n), contenders: burst(n, 8).contenders(taskPools...)},
		{name: "submit-get", about: "submit a task and wait for its result, in a loop", contenders: roundTrips(size(small, 20_000, 10))},
		{name: "wake", about: "from submitting to an idle pool until the task starts", contenders: wake(size(small, 40, 2)).contenders(taskPools...)},
		{name: "execute-allocs", about: "allocations a task, in batches of 100", unit: unitAllocs, contenders: steadyAllocs(size(small, 500, 2)).contenders(taskPools...)},
		backlog("backlog-tenth", n/10, false), backlog("backlog", n, false), backlog("backlog-after", n, true),
	}
	for i := range workloads {
		workloads[i].workers = []int{2}
	}
	return workloads
}

// A countdown is a tiny task that tells when it has run often enough.
type countdown struct {
	left atomic.Int64
	done chan struct{}
}

func newCountdown() *countdown { return &countdown{done: make(chan struct{}, 1)} }

func (c *countdown) task() {
	if c.left.Add(-1) == 0 {
		c.done <- struct{}{}
	}
}

// await calls submitAll, which must submit the task n times, and waits for them.
func (c *countdown) await(n int, submitAll func() error) error {
	if err := expect(c.left.Swap(int64(n)), 0); err != nil {
		return fmt.Errorf("a task ran twice: %w", err)
	}
	if err := submitAll(); err != nil {
		return err
	}
	<-c.done
	return nil
}

func burst(n, submitters int) poolJob {
	return func() (func(), poolSample) {
		c := newCountdown()
		return c.task, func(submit func() error) (float64, error) {
			submitAll := func() error {
				var g errgroup.Group
				for range submitters {
					g.Go(repeat(n/submitters, submit))
				}
				return g.Wait()
			}
			return per(n, timed(func() error { return c.await(n, submitAll) }))()
		}
	}
}

func steadyAllocs(batches int) poolJob {
	const batch = 100
	return func() (func(), poolSample) {
		c := newCountdown()
		return c.task, func(submit func() error) (float64, error) {
			submitAll := repeat(batch, submit)
			return per(batches*batch, allocations(repeat(batches, func() error { return c.await(batch, submitAll) })))()
		}
	}
}

// roundTrips uses futures where a pool has them, and a channel elsewhere.
func roundTrips(n int) []contender {
	const answer = 42
	loop := func(get func() (int, error)) sample {
		return per(n, timed(repeat(n, func() error {
			got, err := get()
			if err != nil {
				return err
			}
			return expect(got, answer)
		})))
	}
	magpie := func(p taskPool, unlocked bool) contender {
		return contender{name: p.name, start: func(e *env) (sample, error) {
			x, err := e.executor(unlocked)
			return loop(func() (int, error) {
				f, err := executor.Submit(context.Background(), x, func(context.Context) (int, error) { return answer, nil })
				if err != nil {
					return 0, err
				}
				return f.Get(context.Background())
			}), err
		}}
	}
	cs := []contender{magpie(magpieFixed, false), magpie(magpieUnlocked, true), {name: pondPool.name, start: func(e *env) (sample, error) {
		p := pond.NewResultPool[int](e.workers)
		e.cleanup(infallible(p.StopAndWait))
		return loop(func() (int, error) { return p.Submit(func() int { return answer }).Wait() }), nil
	}}}

	byChannel := poolJob(func() (func(), poolSample) {
		reply := make(chan int, 1)
		return func() { reply <- answer }, func(submit func() error) (float64, error) {
			return loop(func() (int, error) {
				if err := submit(); err != nil {
					return 0, err
				}
				return <-reply, nil
			})()
		}
	})
	return append(cs, byChannel.contenders(antsPool, concPool, errgroupPool, channelPool, bareGo)...)
}

// wake takes the median of n delays, each after a pause in which any worker
// stops spinning and falls asleep.
func wake(n int) poolJob {
	return func() (func(), poolSample) {
		started := make(chan time.Time, 1)
		return func() { started <- time.Now() }, func(submit func() error) (float64, error) {
			delays := make([]float64, n)
			for i := range delays {
				time.Sleep(2 * time.Millisecond)
				sent := time.Now()
				if err := submit(); err != nil {
					return 0, err
				}
				delays[i] = float64((<-started).Sub(sent))
			}
			return quantile(delays, 0.5), nil
		}
	}
}

// backlog measures the live heap with n tasks queued behind blocked workers, or
// else after they have run. Of the libraries, only pond has such a queue.
func backlog(name string, n int, drained bool) workload {
	job := poolJob(func() (func(), poolSample) {
		var gate sync.RWMutex
		c := newCountdown()
		task := func() {
			gate.RLock()
			defer gate.RUnlock()
			c.task()
		}
		return task, func(submit func() error) (heap float64, err error) {
			before := liveHeap()
			err = c.await(n, func() error {
				gate.Lock()
				defer gate.Unlock()
				err := repeat(n, submit)()
				heap = liveHeap()
				return err
			})
			if drained {
				time.Sleep(10 * time.Millisecond) // for the workers to find the queue empty
				heap = liveHeap()
			}
			return heap - before, err
		}
	})
	w := workload{name: name, about: fmt.Sprintf("heap held with %d tasks queued", n), unit: unitBytes, maxRounds: 3}
	if drained {
		w.about = fmt.Sprintf("heap still held after those %d have run", n)
	}
	for _, c := range job.contenders(magpieFixed, pondPool) {
		c.isolated = true
		w.contenders = append(w.contenders, c)
	}
	return w
}

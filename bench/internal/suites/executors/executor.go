// Package executors measures independent tasks beside Go's pool libraries.
package executors

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/alitto/pond/v2"
	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin/executor"
)

func Suite() harness.Suite {
	return harness.Suite{
		Name:      "executor",
		About:     "independent tasks on Fixed(2), beside Go's pool libraries",
		Workloads: executorWorkloads,
		Targets: []harness.Target{
			againstLibraries("burst-1", "1 submitter"), againstLibraries("burst-8", "8 submitters"),
			harness.AtMost(1, "Submit then Get, time over pond's",
				harness.Ratio(harness.Median("submit-get", "magpie", 2), harness.Median("submit-get", "pond", 2))),
			harness.AtMost(0, "Execute, allocations a task, to two places", harness.Hundredths(harness.Median("execute-allocs", "magpie", 2))),
			harness.AtMost(15, "queue memory, over that of a tenth the backlog",
				harness.Ratio(harness.Median("backlog", "magpie", 2), harness.Median("backlog-tenth", "magpie", 2))),
			harness.AtMost(0.05, "queue memory, the fraction kept after the backlog",
				harness.Ratio(harness.Median("backlog-after", "magpie", 2), harness.Median("backlog", "magpie", 2))),
		},
	}
}

func againstLibraries(workload, from string) harness.Target {
	var times []harness.Figure
	for _, p := range taskpool.Libraries {
		times = append(times, harness.Median(workload, p.Name, 2))
	}
	return harness.AtMost(0.67, "a burst from "+from+", time over the fastest library's",
		harness.Ratio(harness.Median(workload, "magpie", 2), harness.Least(times...)))
}

func executorWorkloads(scale harness.Scale) []harness.Workload {
	n := harness.Size(scale, 500_000, 800)
	workloads := []harness.Workload{
		{Name: "burst-1", About: fmt.Sprintf("%d tiny tasks from 1 submitter, time a task", n), Contenders: burst(n, 1).Contenders(taskpool.All...)},
		{Name: "burst-8", About: fmt.Sprintf("%d tiny tasks from 8 submitters, time a task", n), Contenders: burst(n, 8).Contenders(taskpool.All...)},
		{Name: "submit-get", About: "submit a task and wait for its result, in a loop", Contenders: roundTrips(harness.Size(scale, 20_000, 10))},
		{Name: "wake", About: "from submitting to an idle pool until the task starts", Contenders: wake(harness.Size(scale, 40, 2)).Contenders(taskpool.All...)},
		{Name: "execute-allocs", About: "allocations a task, in batches of 100", Unit: harness.Allocs, Contenders: steadyAllocs(harness.Size(scale, 500, 2)).Contenders(taskpool.All...)},
		backlog("backlog-tenth", n/10, false), backlog("backlog", n, false), backlog("backlog-after", n, true),
	}
	for i := range workloads {
		workloads[i].Workers = []int{2}
	}
	return workloads
}

func burst(n, submitters int) taskpool.Job {
	return func() (func(), taskpool.Sample) {
		c := taskpool.NewCountdown()
		return c.Task, func(submit func() error) (float64, error) {
			submitAll := func() error {
				var g errgroup.Group
				for range submitters {
					g.Go(harness.Repeat(n/submitters, submit))
				}
				return g.Wait()
			}
			return harness.Per(n, harness.Timed(func() error { return c.Await(n, submitAll) }))()
		}
	}
}

func steadyAllocs(batches int) taskpool.Job {
	const batch = 100
	return func() (func(), taskpool.Sample) {
		c := taskpool.NewCountdown()
		return c.Task, func(submit func() error) (float64, error) {
			submitAll := harness.Repeat(batch, submit)
			return harness.Per(batches*batch, harness.Allocations(harness.Repeat(batches, func() error { return c.Await(batch, submitAll) })))()
		}
	}
}

// roundTrips uses futures where a pool has them, and a channel elsewhere.
func roundTrips(n int) []harness.Contender {
	const answer = 42
	loop := func(get func() (int, error)) harness.Sample {
		return harness.Per(n, harness.Timed(harness.Repeat(n, func() error {
			got, err := get()
			if err != nil {
				return err
			}
			return harness.Expect(got, answer)
		})))
	}
	magpie := func(p taskpool.Pool, unlocked bool) harness.Contender {
		return harness.Contender{Name: p.Name, Start: func(e *harness.Env) (harness.Sample, error) {
			x, err := taskpool.Executor(e, unlocked)
			return loop(func() (int, error) {
				f, err := executor.Submit(context.Background(), x, func(context.Context) (int, error) { return answer, nil })
				if err != nil {
					return 0, err
				}
				return f.Get(context.Background())
			}), err
		}}
	}
	cs := []harness.Contender{magpie(taskpool.Magpie, false), magpie(taskpool.Unlocked, true), {Name: taskpool.Pond.Name, Start: func(e *harness.Env) (harness.Sample, error) {
		p := pond.NewResultPool[int](e.Workers)
		e.Cleanup(harness.Infallible(p.StopAndWait))
		return loop(func() (int, error) { return p.Submit(func() int { return answer }).Wait() }), nil
	}}}

	byChannel := taskpool.Job(func() (func(), taskpool.Sample) {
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
	return append(cs, byChannel.Contenders(taskpool.Ants, taskpool.Conc, taskpool.Errgroup, taskpool.Channel, taskpool.Go)...)
}

// wake takes the median of n delays, each after a pause in which any worker
// stops spinning and falls asleep.
func wake(n int) taskpool.Job {
	return func() (func(), taskpool.Sample) {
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
			return harness.Quantile(delays, 0.5), nil
		}
	}
}

// backlog measures the live heap with n tasks queued behind blocked workers, or
// else after they have run. Of the libraries, only pond has such a queue.
func backlog(name string, n int, drained bool) harness.Workload {
	job := taskpool.Job(func() (func(), taskpool.Sample) {
		var gate sync.RWMutex
		c := taskpool.NewCountdown()
		task := func() {
			gate.RLock()
			defer gate.RUnlock()
			c.Task()
		}
		return task, func(submit func() error) (heap float64, err error) {
			before := harness.LiveHeap()
			err = c.Await(n, func() error {
				gate.Lock()
				defer gate.Unlock()
				err := harness.Repeat(n, submit)()
				heap = harness.LiveHeap()
				return err
			})
			if drained {
				time.Sleep(10 * time.Millisecond) // for the workers to find the queue empty
				heap = harness.LiveHeap()
			}
			return heap - before, err
		}
	})
	w := harness.Workload{Name: name, About: fmt.Sprintf("heap held with %d tasks queued", n), Unit: harness.Bytes, MaxRounds: 3}
	if drained {
		w.About = fmt.Sprintf("heap still held after those %d have run", n)
	}
	for _, c := range job.Contenders(taskpool.Magpie, taskpool.Pond) {
		c.Isolated = true
		w.Contenders = append(w.Contenders, c)
	}
	return w
}

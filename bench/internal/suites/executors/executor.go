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
		About:     "independent tasks on 2 workers, each Go library beside an executor that is set up like it",
		Workloads: executorWorkloads,
		Targets: []harness.Target{
			againstPond(1), againstPond(8),
			roundTripTarget(taskpool.Magpie, 1), roundTripTarget(taskpool.Magpie, 8),
			roundTripTarget(taskpool.Unlocked, 1), roundTripTarget(taskpool.Unlocked, 8),
			harness.AtMost(0, "Execute, allocations a task, to two places", harness.Hundredths(harness.Median("execute-allocs", "magpie", 2))),
			harness.AtMost(15, "queue memory, over that of a tenth the backlog",
				harness.Ratio(harness.Median("backlog", "magpie", 2), harness.Median("backlog-tenth", "magpie", 2))),
			harness.AtMost(0.05, "queue memory, the fraction kept after the backlog",
				harness.Ratio(harness.Median("backlog-after", "magpie", 2), harness.Median("backlog", "magpie", 2))),
		},
	}
}

func againstPond(submitters int) harness.Target {
	name := numbered("burst", submitters)
	return harness.AtMost(0.67, fmt.Sprintf("a burst from %s, time over pond's (the further aim)", harness.Plural(submitters, "submitter")),
		harness.Ratio(harness.Median(name, "magpie", 2), harness.Median(name, taskpool.Pond.Name, 2)))
}

func roundTripTarget(p taskpool.Pool, submitters int) harness.Target {
	name := numbered("submit-get", submitters)
	return harness.AtMost(1.2, fmt.Sprintf("Submit then Get from %s, %s, time over pond's", harness.Plural(submitters, "submitter"), p.Name),
		harness.Ratio(harness.Median(name, p.Name, 2), harness.Median(name, taskpool.Pond.Name, 2)))
}

func executorWorkloads(scale harness.Scale) []harness.Workload {
	n, handed, trips := harness.Size(scale, 500_000, 800), harness.Size(scale, 20_000, 80), harness.Size(scale, 5000, 10)
	bursts := func(name string, n, submitters int, pools []taskpool.Pool) harness.Workload {
		return harness.Workload{
			Name:       numbered(name, submitters),
			About:      fmt.Sprintf("%d tiny tasks from %s, time a task", n, harness.Plural(submitters, "submitter")),
			Contenders: burst(n, submitters).Contenders(pools...),
		}
	}
	workloads := []harness.Workload{
		bursts("burst", n, 1, taskpool.Queueing), bursts("burst", n, 8, taskpool.Queueing),
		bursts("handoff", handed, 1, taskpool.Queueless), bursts("handoff", handed, 8, taskpool.Queueless),
		{Name: numbered("submit-get", 1), About: "submit a task and wait for its result, in a loop", Contenders: roundTrips(trips, 1)},
		{Name: numbered("submit-get", 8), About: "the same from 8 submitters, time a task", Contenders: roundTrips(trips, 8)},
		{Name: "wake", About: "from submitting to an idle pool until the task starts", Contenders: wake(harness.Size(scale, 20, 2)).Contenders(taskpool.All...)},
		{Name: "execute-allocs", About: "allocations a task, in batches of 100", Unit: harness.Allocs, Contenders: steadyAllocs(harness.Size(scale, 100, 2)).Contenders(taskpool.All...)},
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
			return timeBurst(c, n, submitters, func(int) error { return submit() })
		}
	}
}

// timeBurst shares the indices below n among the submitters, and returns the
// time a task. Each submission must run c's task once.
func timeBurst(c *taskpool.Countdown, n, submitters int, submit func(i int) error) (float64, error) {
	return harness.Per(n, harness.Timed(func() error {
		return c.Await(n, func() error { return share(n, submitters, submit) })
	}))()
}

// share calls fn for each index below n, with a stretch for each submitter.
func share(n, submitters int, fn func(i int) error) error {
	var g errgroup.Group
	for s := range submitters {
		g.Go(func() (err error) {
			for i, end := n*s/submitters, n*(s+1)/submitters; i < end && err == nil; i++ {
				err = fn(i)
			}
			return err
		})
	}
	return g.Wait()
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
func roundTrips(n, submitters int) []harness.Contender {
	const answer = 42
	loop := func(get func() (int, error)) harness.Sample {
		return harness.Per(n, harness.Timed(func() error {
			return share(n, submitters, func(int) error {
				got, err := get()
				if err != nil {
					return err
				}
				return harness.Expect(got, answer)
			})
		}))
	}
	magpie := func(name string, setup taskpool.Setup) harness.Contender {
		return harness.Contender{Name: name, Start: func(e *harness.Env) (harness.Sample, error) {
			x, err := setup.Start(e)
			return loop(func() (int, error) {
				f, err := executor.Submit(context.Background(), x, func(context.Context) (int, error) { return answer, nil })
				if err != nil {
					return 0, err
				}
				return f.Get(context.Background())
			}), err
		}}
	}
	cs := []harness.Contender{magpie(taskpool.Magpie.Name, taskpool.Fixed), magpie(taskpool.Unlocked.Name, taskpool.Fixed.Unlocked()), {Name: taskpool.Pond.Name, Start: func(e *harness.Env) (harness.Sample, error) {
		p := pond.NewResultPool[int](e.Workers)
		e.Cleanup(harness.Infallible(p.StopAndWait))
		return loop(func() (int, error) { return p.Submit(func() int { return answer }).Wait() }), nil
	}}}

	byChannel := taskpool.Job(func() (func(), taskpool.Sample) {
		reply := make(chan int, submitters)
		return func() { reply <- answer }, func(submit func() error) (float64, error) {
			return loop(func() (int, error) {
				if err := submit(); err != nil {
					return 0, err
				}
				return <-reply, nil
			})()
		}
	})
	return append(cs, byChannel.Contenders(taskpool.HandoffLocked, taskpool.HandoffUnlocked, taskpool.Ants, taskpool.Conc, taskpool.Errgroup, taskpool.Channel, taskpool.Go)...)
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

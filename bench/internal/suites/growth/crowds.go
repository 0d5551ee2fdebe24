package growth

import (
	"cmp"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
)

var crowdOperations = []operation{
	{name: "waiters, Get", n: 200, run: func(t *trial, n int) error {
		p, f := forkjoin.NewPromise[int]()
		wait := t.together(n, func() error { return t.expect(f, 1) })
		t.peak()
		p.Resolve(1)
		return wait()
	}},
	{name: "waiters, Then", n: 1000, run: func(t *trial, n int) error {
		p, f := forkjoin.NewPromise[int]()
		fs := make([]*forkjoin.Future[int], n)
		for i := range fs {
			fs[i] = forkjoin.Then(t.ctx, f, increment)
		}
		t.peak()
		p.Resolve(0)
		return t.expectEach(fs, 1)
	}},
	{name: "waiters, Join", n: 20, run: func(t *trial, n int) error {
		p, f := forkjoin.NewPromise[int]()
		var started sync.WaitGroup
		started.Add(n)
		run := forkjoin.Async(t.ctx, nil, func(task *forkjoin.Task) (int, error) {
			for range n {
				task.Go(func(task *forkjoin.Task) error {
					started.Done()
					_, err := f.Join(task)
					return err
				})
			}
			return 1, nil
		})
		started.Wait() // there are spares enough for every waiter
		t.peak()
		p.Resolve(1)
		return t.expect(run, 1)
	}},
	{name: "waiters, Block", n: 100, run: onExecutor(taskpool.Handoff, func(t *trial, x *executor.Executor, n int) error {
		wait := func() error { return nil }
		err := taskpool.WhileBusy(t.ctx, x, func() error {
			wait = t.together(n, func() error { return taskpool.SubmitAndGet(t.ctx, x) })
			t.peak()
			return nil
		})
		return cmp.Or(err, wait())
	})},
	{name: "callers, Run", n: 100, run: func(t *trial, n int) error {
		defer t.peak()
		return t.together(n, harness.Repeat(10, func() error { return harness.RunExpecting(t.ctx, nil, 5, jobs.FibTask(5)) }))()
	}},
	{name: "callers, Submit and Get", n: 100, run: onExecutor(taskpool.Fixed, func(t *trial, x *executor.Executor, n int) error {
		defer t.peak()
		return t.together(n, harness.Repeat(10, func() error { return taskpool.SubmitAndGet(t.ctx, x) }))()
	})},
}

// together calls fn on n goroutines, and returns once all have started.
func (t *trial) together(n int, fn func() error) (wait func() error) {
	var (
		g       errgroup.Group
		started sync.WaitGroup
	)
	started.Add(n)
	for range n {
		g.Go(func() error { started.Done(); return fn() })
	}
	started.Wait()
	if t.weigh {
		time.Sleep(10 * time.Millisecond) // for them all to get into fn
	}
	return g.Wait
}

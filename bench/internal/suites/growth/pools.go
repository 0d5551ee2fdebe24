package growth

import (
	"context"
	"errors"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin"
)

var poolOperations = []operation{
	{name: "workers, New and Close", n: 10, run: func(t *trial, n int) error { return usePool(t.ctx, n, t.peak) }},
	{name: "workers, executor.New and Close", n: 10, run: func(t *trial, n int) error {
		return briefly(n, func(e *harness.Env) error {
			x, err := taskpool.Fixed.Start(e)
			if err != nil {
				return err
			}
			return taskpool.WhileBusy(t.ctx, x, harness.Infallible(t.peak))
		})
	}},
	{name: "workers, Run", n: 10, run: func(t *trial, n int) error {
		return briefly(n, func(e *harness.Env) error {
			p, err := e.Pool()
			if err != nil {
				return err
			}
			return t.against(200, func() error { return harness.RunExpecting(t.ctx, p, 55, jobs.FibTask(10)) })
		})
	}},
	{name: "workers, Submit and Get", n: 10, run: func(t *trial, n int) error {
		return briefly(n, func(e *harness.Env) error {
			x, err := taskpool.Fixed.Start(e)
			if err != nil {
				return err
			}
			return errors.Join(taskpool.WhileBusy(t.ctx, x, func() error { return nil }), // starts every worker
				t.against(200, func() error { return taskpool.SubmitAndGet(t.ctx, x) }))
		})
	}},
	{name: "pools, made and closed", n: 100, keepsNothing: true, run: func(t *trial, n int) error {
		defer t.peak()
		return harness.Repeat(n, func() error { return usePool(t.ctx, 2, func() {}) })()
	}},
	{name: "pools, executors made and closed", n: 100, keepsNothing: true, run: func(t *trial, n int) error {
		defer t.peak()
		return harness.Repeat(n, func() error {
			return briefly(2, func(e *harness.Env) error {
				x, err := taskpool.Fixed.Start(e)
				if err != nil {
					return err
				}
				return taskpool.SubmitAndGet(t.ctx, x)
			})
		})()
	}},
}

// briefly closes whatever fn starts.
func briefly(workers int, fn func(*harness.Env) error) error {
	e := &harness.Env{Workers: workers}
	return errors.Join(fn(e), e.Close())
}

// usePool makes a pool, calls fn in a detached run on it, and closes it.
func usePool(ctx context.Context, workers int, fn func()) error {
	return briefly(workers, func(e *harness.Env) error {
		p, err := e.Pool()
		if err == nil {
			_, err = forkjoin.Async(ctx, p, func(*forkjoin.Task) (int, error) { fn(); return 0, nil }).Get(ctx)
		}
		return err
	})
}

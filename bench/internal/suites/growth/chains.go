package growth

import (
	"context"
	"errors"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
)

func increment(_ context.Context, v int) (int, error) { return v + 1, nil }

var chainOperations = []operation{
	{name: "chain, Then", n: 2000, run: func(t *trial, n int) error {
		return t.chain(n, func(f *forkjoin.Future[int]) *forkjoin.Future[int] { return forkjoin.Then(t.ctx, f, increment) })
	}},
	{name: "chain, Then that fails and Catch", n: 1000, run: func(t *trial, n int) error {
		return t.chain(n, func(f *forkjoin.Future[int]) *forkjoin.Future[int] {
			var passed int
			failed := forkjoin.Then(t.ctx, f, func(_ context.Context, v int) (int, error) { passed = v; return 0, errors.ErrUnsupported })
			return forkjoin.Catch(t.ctx, failed, func(context.Context, error) (int, error) { return passed + 1, nil })
		})
	}},
	{name: "chain, executor.Then", n: 1000, run: onExecutor(taskpool.Fixed, func(t *trial, x *executor.Executor, n int) error {
		return t.chain(n, func(f *forkjoin.Future[int]) *forkjoin.Future[int] { return executor.Then(t.ctx, x, f, increment) })
	})},
	{name: "chain, siblings that join", n: 2000, run: func(t *trial, n int) error {
		return harness.RunExpecting(t.ctx, nil, n, func(task *forkjoin.Task) (int, error) {
			return jobs.Siblings(task, n, func(*forkjoin.Task) (int, error) { t.peak(); return 0, nil })
		})
	}},
	successors("Async", startAsync),
	successors("Then", func(ctx context.Context, _ *executor.Executor, next func(context.Context)) error {
		p, f := forkjoin.NewPromise[int]()
		forkjoin.Then(ctx, f, func(ctx context.Context, _ int) (int, error) { next(ctx); return 0, nil })
		p.Resolve(0)
		return nil
	}),
	successors("Execute", func(ctx context.Context, x *executor.Executor, next func(context.Context)) error {
		return x.Execute(ctx, next)
	}),
	successors("After", func(ctx context.Context, x *executor.Executor, next func(context.Context)) error {
		_, err := executor.After(ctx, x, 1, func(ctx context.Context) (int, error) { next(ctx); return 0, nil })
		return err
	}),
	successors("Async from a nested Run", func(ctx context.Context, x *executor.Executor, next func(context.Context)) error {
		_, err := forkjoin.Run(ctx, nil, func(task *forkjoin.Task) (int, error) { return 0, startAsync(task.Context(), x, next) })
		return err
	}),
}

func startAsync(ctx context.Context, _ *executor.Executor, next func(context.Context)) error {
	forkjoin.Async(ctx, nil, func(task *forkjoin.Task) (int, error) { next(task.Context()); return 0, nil })
	return nil
}

// chain links n stages that each add 1, and then resolves the head.
func (t *trial) chain(n int, link func(*forkjoin.Future[int]) *forkjoin.Future[int]) error {
	head, last := forkjoin.NewPromise[int]()
	for range n {
		last = link(last)
	}
	t.peak()
	head.Resolve(0)
	return t.expect(last, n)
}

// successors is an operation whose every step starts the next, by start.
func successors(name string, start func(context.Context, *executor.Executor, func(context.Context)) error) operation {
	run := onExecutor(taskpool.Fixed, func(t *trial, x *executor.Executor, n int) error {
		return relay(t.ctx, n, t.peak, func(ctx context.Context, _ int, next func(context.Context)) error { return start(ctx, x, next) })
	})
	return operation{name: "successors, " + name, n: 500, run: run, keepsNothing: true}
}

// absent is a key that no context has, so that a look-up walks the whole chain.
type absent struct{}

// relay takes n steps, each started with the context that the one before was
// given. Each looks for a value in it, and the last calls atEnd.
func relay(ctx context.Context, n int, atEnd func(), start func(ctx context.Context, i int, next func(context.Context)) error) error {
	done := make(chan error, 1)
	var step func(ctx context.Context, i int)
	step = func(ctx context.Context, i int) {
		if err := harness.Expect(ctx.Value(absent{}), nil); err != nil || i == n {
			atEnd()
			done <- err
		} else if err := start(ctx, i, func(ctx context.Context) { step(ctx, i+1) }); err != nil {
			done <- err
		}
	}
	step(ctx, 0)
	select {
	case err := <-done:
		return err
	case <-time.After(time.Minute):
		return errors.New("a step never ran: its context may have ended")
	}
}

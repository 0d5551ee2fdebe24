package growth

import (
	"cmp"
	"context"
	"time"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
)

const usualBacklog = 1000

var queueOperations = []operation{
	drained("Unbounded", executor.Unbounded()),
	drained("Bounded", executor.Bounded(100*usualBacklog)),
	drained("LIFO", executor.LIFO(0)),
	drained("Priority", executor.Priority(0)),
	drained("Stealing", executor.Stealing()),
	behindBacklog("Cancel", func(t *trial, _ *executor.Executor, fs []*forkjoin.Future[int]) error {
		t.peak()
		return cancelEach(fs)
	}),
	behindBacklog("Stats", func(t *trial, x *executor.Executor, fs []*forkjoin.Future[int]) error {
		return t.against(100, func() error { return harness.Expect(x.Stats().Queued, int64(len(fs))) })
	}),
	behindBacklog("ShutdownNow", func(t *trial, x *executor.Executor, fs []*forkjoin.Future[int]) error {
		t.peak()
		return harness.Expect(len(x.ShutdownNow()), len(fs))
	}),
	{name: "queue, After and Cancel", n: usualBacklog, run: onExecutor(taskpool.Fixed, func(t *trial, x *executor.Executor, n int) (err error) {
		fs := make([]*forkjoin.Future[int], n)
		for i := range fs {
			if fs[i], err = executor.After(t.ctx, x, time.Hour+time.Duration(i%97)*time.Second, oneIn); err != nil {
				x.ShutdownNow()
				return err
			}
		}
		t.peak()
		return cancelEach(fs)
	})},
}

// onExecutor gives an operation an executor of its own.
func onExecutor(setup taskpool.Setup, run func(t *trial, x *executor.Executor, n int) error) func(*trial, int) error {
	return func(t *trial, n int) error {
		x, err := setup.Start(&t.Env)
		if err != nil {
			return err
		}
		return run(t, x, n)
	}
}

// fill submits n tasks, each with a context of its own that lasts as long as e.
func fill(e *harness.Env, x *executor.Executor, n int, opts func(i int) []executor.Option) (fs []*forkjoin.Future[int], err error) {
	fs = make([]*forkjoin.Future[int], n)
	for i := 0; i < n && err == nil; i++ {
		fs[i], err = executor.Submit(forms.Cancellable.New(e), x, oneIn, opts(i)...)
	}
	return fs, err
}

func noOptions(int) []executor.Option { return nil }

// drained queues n tasks behind busy workers, and then lets them run.
func drained(name string, q executor.Queue) operation {
	opts := noOptions
	if name == "Priority" {
		opts = func(i int) []executor.Option { return []executor.Option{executor.WithPriority(i % 97)} }
	}
	setup := func(workers int) executor.Config { return executor.Config{Core: workers, Queue: q} }
	return operation{name: "queue, " + name, n: usualBacklog, run: onExecutor(setup, func(t *trial, x *executor.Executor, n int) error {
		var fs []*forkjoin.Future[int]
		if err := taskpool.WhileBusy(t.ctx, x, func() (err error) {
			fs, err = fill(&t.Env, x, n, opts)
			t.peak()
			return err
		}); err != nil {
			return err
		}
		return t.expectEach(fs, 1)
	})}
}

// behindBacklog calls fn with n tasks queued behind busy workers.
func behindBacklog(name string, fn func(*trial, *executor.Executor, []*forkjoin.Future[int]) error) operation {
	return operation{name: "queue, " + name, n: usualBacklog, run: onExecutor(taskpool.Fixed, func(t *trial, x *executor.Executor, n int) error {
		return taskpool.WhileBusy(context.Background(), x, func() error {
			fs, err := fill(&t.Env, x, n, noOptions)
			if err != nil {
				return err
			}
			return fn(t, x, fs)
		})
	})}
}

// cancelEach works from the middle, which is the worst place in a queue.
func cancelEach(fs []*forkjoin.Future[int]) (err error) {
	for i := range fs {
		err = cmp.Or(err, harness.Expect(fs[(len(fs)/2+i)%len(fs)].Cancel(), true))
	}
	return err
}

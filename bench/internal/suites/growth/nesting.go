package growth

import (
	"cmp"
	"context"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// A level is the rest of a nest of calls. It returns their number.
type level[Scope any] = func(Scope) (int, error)

var nestingOperations = []operation{
	nestedTasks("Both", func(task *forkjoin.Task, inner level[*forkjoin.Task]) (depth int, err error) {
		forkjoin.Both(task,
			func(task *forkjoin.Task) int { depth, err = inner(task); return 0 },
			func(*forkjoin.Task) int { return 0 })
		return depth, err
	}),
	nestedTasks("Fork", func(task *forkjoin.Task, inner level[*forkjoin.Task]) (int, error) {
		return forkjoin.Fork(task, inner).Join(task)
	}),
	nestedTasks("Run", func(task *forkjoin.Task, inner level[*forkjoin.Task]) (int, error) {
		return forkjoin.Run(task.Context(), nil, inner)
	}),
	nestedCalls("For", func(ctx context.Context, _ *executor.Executor, inner level[context.Context]) (depth int, err error) {
		err = parallel.For(ctx, 2, func(i int) (err error) {
			if i == 0 {
				depth, err = inner(ctx)
			}
			return err
		})
		return depth, err
	}),
	nestedCalls("Then and Get", func(ctx context.Context, _ *executor.Executor, inner level[context.Context]) (int, error) {
		p, f := forkjoin.NewPromise[int]()
		p.Resolve(0)
		return forkjoin.Then(ctx, f, func(ctx context.Context, _ int) (int, error) { return inner(ctx) }).Get(ctx)
	}),
	nestedCalls("Submit and Get", func(ctx context.Context, x *executor.Executor, inner level[context.Context]) (int, error) {
		f, err := executor.Submit(ctx, x, inner)
		if err != nil {
			return 0, err
		}
		return f.Get(ctx)
	}),
}

const usualDepth = 500

// nest returns n levels, each entered through enter. The last calls bottom.
func nest[Scope any](n int, bottom func(), enter func(Scope, level[Scope]) (int, error)) level[Scope] {
	return func(s Scope) (int, error) {
		if n == 0 {
			bottom()
			return 0, nil
		}
		depth, err := enter(s, nest(n-1, bottom, enter))
		return depth + 1, err
	}
}

func nestedTasks(name string, enter func(*forkjoin.Task, level[*forkjoin.Task]) (int, error)) operation {
	return operation{name: "nesting, " + name, n: usualDepth, run: func(t *trial, n int) error {
		return onNewStack(n, func() (int, error) { return forkjoin.Run(t.ctx, nil, nest(n, t.peak, enter)) })
	}}
}

func nestedCalls(name string, enter func(context.Context, *executor.Executor, level[context.Context]) (int, error)) operation {
	return operation{name: "nesting, " + name, n: usualDepth, run: onExecutor(taskpool.Fixed, func(t *trial, x *executor.Executor, n int) error {
		outer := nest(n, t.peak, func(ctx context.Context, inner level[context.Context]) (int, error) { return enter(ctx, x, inner) })
		return onNewStack(n, func() (int, error) { return outer(t.ctx) })
	})}
}

// onNewStack checks a nest's depth on a goroutine whose stack no earlier trial has grown.
func onNewStack(want int, outer func() (int, error)) error {
	done := make(chan error)
	go func() {
		depth, err := outer()
		done <- cmp.Or(err, harness.Expect(depth, want))
	}()
	return <-done
}

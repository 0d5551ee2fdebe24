package growth

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
)

// A wait is a way for a parent to wait for all its children. It returns the sum of
// their values.
type wait func(ctx context.Context, children []*forkjoin.Future[int]) (int, error)

var waitOperations = []operation{
	parents("Get", getEach),
	parents("Get with a timeout", getEachInTime),
	parents("Any of each", each(func(ctx context.Context, f *forkjoin.Future[int]) (int, error) { return forkjoin.Any(f).Get(ctx) })),
	parents("All", func(ctx context.Context, fs []*forkjoin.Future[int]) (int, error) {
		return thenEach(ctx, forkjoin.All(fs...), fs)
	}),
	parents("All with a timeout", func(ctx context.Context, fs []*forkjoin.Future[int]) (int, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		return thenEach(ctx, forkjoin.All(fs...), fs)
	}),
	parents("Any of all", func(ctx context.Context, fs []*forkjoin.Future[int]) (int, error) {
		return thenEach(ctx, forkjoin.Any(fs...), fs)
	}),
	parents("Any of All", func(ctx context.Context, fs []*forkjoin.Future[int]) (int, error) {
		return thenEach(ctx, forkjoin.Any(forkjoin.All(fs...)), fs)
	}),
	parents("Completed", rangeCompleted),
	{name: "full executor, InvokeAll", n: usualChildren, run: onExecutor(taskpool.Fixed, func(t *trial, x *executor.Executor, n int) error {
		return fillWithParents(t.ctx, x, n, t.peak, func(ctx context.Context, fns []child) (int, error) {
			values, err := executor.InvokeAll(ctx, x, fns...)
			return len(values), err
		})
	})},
}

const usualChildren = 400

type child = func(context.Context) (int, error)

func each(get func(context.Context, *forkjoin.Future[int]) (int, error)) wait {
	return func(ctx context.Context, fs []*forkjoin.Future[int]) (sum int, err error) {
		for _, f := range fs {
			v, getErr := get(ctx, f)
			sum, err = sum+v, cmp.Or(err, getErr)
		}
		return sum, err
	}
}

var (
	getEach       = each(func(ctx context.Context, f *forkjoin.Future[int]) (int, error) { return f.Get(ctx) })
	getEachInTime = each(func(ctx context.Context, f *forkjoin.Future[int]) (int, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		return f.Get(ctx)
	})
)

// thenEach waits for first, and then for each of fs.
func thenEach[T any](ctx context.Context, first *forkjoin.Future[T], fs []*forkjoin.Future[int]) (int, error) {
	if _, err := first.Get(ctx); err != nil {
		return 0, err
	}
	return getEach(ctx, fs)
}

func rangeCompleted(ctx context.Context, fs []*forkjoin.Future[int]) (settled int, _ error) {
	for _, err := range forkjoin.Completed(ctx, fs...) {
		if err != nil {
			return 0, err
		}
		settled++
	}
	return settled, nil
}

// parents is an operation in which every worker waits for n queued children.
func parents(name string, w wait) operation {
	return operation{name: "full executor, " + name, n: usualChildren, run: onExecutor(taskpool.Fixed, func(t *trial, x *executor.Executor, n int) error {
		return fillWithParents(t.ctx, x, n, t.peak, w.afterSubmitting(x))
	})}
}

// afterSubmitting returns a parent that submits its children to x, and then waits.
func (w wait) afterSubmitting(x *executor.Executor) func(context.Context, []child) (int, error) {
	return func(ctx context.Context, fns []child) (_ int, err error) {
		fs := make([]*forkjoin.Future[int], len(fns))
		for i, fn := range fns {
			if fs[i], err = executor.Submit(ctx, x, fn); err != nil {
				return 0, err
			}
		}
		return w(ctx, fs)
	}
}

// fillWithParents has a task take each of x's workers, and call parent with its share
// of n children. One child, half way, calls midway.
func fillWithParents(ctx context.Context, x *executor.Executor, n int, midway func(), parent func(context.Context, []child) (int, error)) (err error) {
	fs := make([]*forkjoin.Future[int], x.Stats().Max)
	share := n / len(fs)
	var started sync.WaitGroup
	started.Add(len(fs))
	for i := range fs {
		fns := slices.Repeat([]child{oneIn}, share)
		if i == 0 {
			fns[share/2] = func(context.Context) (int, error) { midway(); return 1, nil }
		}
		var submitErr error
		if fs[i], submitErr = executor.Submit(ctx, x, func(ctx context.Context) (int, error) {
			started.Done()
			started.Wait()
			return parent(ctx, fns)
		}); submitErr != nil {
			started.Done()
			err = errors.Join(err, submitErr)
		}
	}
	if err != nil {
		return err
	}
	sum, err := getEach(ctx, fs)
	return cmp.Or(err, harness.Expect(sum, share*len(fs)))
}

// fullExecutor sets the waits that cannot run their tasks beside the one that can.
func fullExecutor(scale harness.Scale) harness.Workload {
	n := harness.Size(scale, 4000, 4)
	contender := func(name string, setup taskpool.Setup, w wait) harness.Contender {
		return harness.Contender{Name: name, Start: func(e *harness.Env) (harness.Sample, error) {
			x, err := setup.Start(e)
			return harness.Per(n, harness.Timed(func() error {
				return fillWithParents(context.Background(), x, n, func() {}, w.afterSubmitting(x))
			})), err
		}}
	}
	unlocked := taskpool.Fixed.Unlocked()
	return harness.Workload{
		Name: "full-executor", About: "time a child, as two parents that fill an executor wait for 4,000", Workers: []int{2},
		Contenders: []harness.Contender{
			contender(byGet, taskpool.Fixed, getEach),
			contender(byTimeout, taskpool.Fixed, getEachInTime),
			contender(byTimeout+", Unlocked", unlocked, getEachInTime),
			contender(byCompleted, taskpool.Fixed, rangeCompleted),
			contender(byCompleted+", Unlocked", unlocked, rangeCompleted),
			{Name: lockedHandoff, Start: func(*harness.Env) (harness.Sample, error) {
				return harness.Per(n, harness.Timed(func() error { handOff(n); return nil })), nil
			}},
		},
	}
}

const (
	byGet, byTimeout, byCompleted = "magpie, Get", "magpie, Get with a timeout", "magpie, Completed"
	lockedHandoff                 = "go statement, from a locked thread"
)

// handOff starts n goroutines in turn, and waits for each on a locked thread.
func handOff(n int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	done := make(chan struct{})
	for range n {
		go func() { done <- struct{}{} }()
		<-done
	}
}

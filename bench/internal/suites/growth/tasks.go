package growth

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
)

func one(*forkjoin.Task) (int, error) { return 1, nil }

func oneIn(context.Context) (int, error) { return 1, nil }

var taskOperations = []operation{
	{name: "tasks, Fork", n: 5000, run: func(t *trial, n int) error {
		return harness.RunExpecting(t.ctx, nil, n, func(task *forkjoin.Task) (sum int, err error) {
			fs := make([]*forkjoin.Future[int], n)
			for i := range fs {
				fs[i] = forkjoin.Fork(task, one)
			}
			t.peak()
			for _, f := range fs {
				v, joinErr := f.Join(task)
				sum, err = sum+v, cmp.Or(err, joinErr)
			}
			return sum, err
		})
	}},
	{name: "tasks, Task.Go", n: 5000, run: counted(func(t *trial, task *forkjoin.Task, n int, count func()) {
		gate := make(chan struct{}) // so that the peak has every fork
		defer close(gate)
		for range n {
			task.Go(func(*forkjoin.Task) error { <-gate; count(); return nil })
		}
		t.peak()
	})},
	{name: "tasks, Do", n: 5000, run: counted(func(t *trial, task *forkjoin.Task, n int, count func()) {
		peak := sync.OnceFunc(t.peak)
		forkjoin.Do(task, slices.Repeat([]func(*forkjoin.Task){func(*forkjoin.Task) { peak(); count() }}, n)...)
	})},
	{name: "tasks, Async", n: 1000, run: func(t *trial, n int) error {
		fs := make([]*forkjoin.Future[int], n)
		for i := range fs {
			fs[i] = forkjoin.Async(t.ctx, nil, one)
		}
		defer runtime.KeepAlive(fs)
		defer t.peak()
		return t.expectEach(fs, 1)
	}},
	{name: "tasks, All", n: 2000, run: func(t *trial, n int) error {
		fs, resolve := promises(n)
		all := forkjoin.All(fs...)
		t.peak()
		resolve()
		got, err := all.Get(t.ctx)
		return cmp.Or(err, harness.Expect(len(got), n))
	}},
	{name: "tasks, Any", n: 2000, run: func(t *trial, n int) error {
		fs, resolve := promises(n)
		first := forkjoin.Any(fs...)
		t.peak()
		resolve()
		return t.expect(first, 1)
	}},
	{name: "tasks, Completed", n: 2000, run: func(t *trial, n int) (err error) {
		fs, resolve := promises(n)
		go resolve()
		seen := 0
		for _, settled := range forkjoin.Completed(t.ctx, fs...) {
			if seen++; seen == 1 {
				t.peak()
			}
			err = cmp.Or(err, settled)
		}
		return cmp.Or(err, harness.Expect(seen, n))
	}},
	{name: "tasks, Local", n: 5000, run: counted(func(t *trial, task *forkjoin.Task, n int, count func()) {
		counts := forkjoin.NewLocal[int](nil)
		for range n {
			task.Go(func(task *forkjoin.Task) error { *counts.Get(task)++; return nil })
		}
		if task.Wait() != nil {
			return
		}
		t.peak()
		for _, c := range counts.All() {
			for range *c {
				count()
			}
		}
	})},
	{name: "tasks, Any beside one that never settles", n: 2000, keepsNothing: true, run: func(t *trial, n int) error {
		never, pending := forkjoin.NewPromise[int]()
		defer never.Resolve(0)
		defer t.peak()
		return harness.Repeat(n, func() error {
			p, f := forkjoin.NewPromise[int]()
			first := forkjoin.Any(pending, f)
			p.Resolve(1)
			return t.expect(first, 1)
		})()
	}},
	{name: "tasks, InvokeAny", n: 1000, run: onExecutor(taskpool.Fixed, func(t *trial, x *executor.Executor, n int) error {
		fns := slices.Repeat([]func(context.Context) (int, error){func(context.Context) (int, error) { return 0, errors.ErrUnsupported }}, n)
		fns[n-1] = func(context.Context) (int, error) { t.peak(); return 1, nil }
		got, err := executor.InvokeAny(t.ctx, x, fns...)
		return cmp.Or(err, harness.Expect(got, 1))
	})},
	{name: "tasks, InvokeAll", n: 1000, run: onExecutor(taskpool.Fixed, func(t *trial, x *executor.Executor, n int) error {
		fns := slices.Repeat([]func(context.Context) (int, error){oneIn}, n)
		fns[n-1] = func(context.Context) (int, error) { t.peak(); return 1, nil }
		got, err := executor.InvokeAll(t.ctx, x, fns...)
		return cmp.Or(err, harness.Expect(len(got), n))
	})},
}

// counted is an operation whose task has count called n times.
func counted(start func(t *trial, task *forkjoin.Task, n int, count func())) func(*trial, int) error {
	return func(t *trial, n int) error {
		var ran atomic.Int64
		_, err := forkjoin.Run(t.ctx, nil, func(task *forkjoin.Task) (int, error) {
			start(t, task, n, func() { ran.Add(1) })
			return 0, nil
		})
		return cmp.Or(err, harness.Expect(ran.Load(), int64(n)))
	}
}

// promises returns n futures, and a function that resolves each to 1.
func promises(n int) (fs []*forkjoin.Future[int], resolve func()) {
	ps := make([]*forkjoin.Promise[int], n)
	fs = make([]*forkjoin.Future[int], n)
	for i := range ps {
		ps[i], fs[i] = forkjoin.NewPromise[int]()
	}
	return fs, func() {
		for _, p := range ps {
			p.Resolve(1)
		}
	}
}

// Package outer uses tasks apart from their calls.
package outer

import (
	"context"
	"sync"
	"time"

	"example/lib"

	"github.com/magpie/magpie/forkjoin"
	fj "github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/forkjoin/profile"
)

type task = forkjoin.Task

func branches(t *task) {
	forkjoin.Split(t, func(_ *task, n int) int { return t.Worker() }, 0, 1) // want `outer \*Task t used in a branch, where only Context, Err and Fail are safe`
	fj.SplitDo[int](t, func(*task, int) { lib.Work(t) }, 0, 1)              // want `in a branch`
	forkjoin.Both(t,
		func(t *task) error { return t.Wait() },
		func(*task) bool { return t.ShouldSplit() }) // want `in a branch`
	forkjoin.Do(t, func(u *task) {
		forkjoin.Do(u, func(*task) {
			t.Wait() // want `t used in a branch`
			u.Wait() // want `u used in a branch`
		})
	})
}

func children(t *task) {
	forkjoin.SplitN(t, 8, func(_ *task, i int) { lib.Work(t) }) // want `in a branch`
	forkjoin.SplitN(t, 8, func(t *task, i int) { lib.Work(t) })
}

func keys(t *task) {
	var m *forkjoin.Memo[int, int]
	m = forkjoin.NewMemo(func(_ *task, key int) (int, error) { return m.Get(t, key-1) }) // want `in another task`
	m = forkjoin.NewMemo(func(t *task, key int) (int, error) { return m.Get(t, key-1) })
	m.GetAll(t, 1, 2)
}

func forks(t *task, f *forkjoin.Future[int]) {
	forkjoin.Fork(t, func(*task) (int, error) { return f.Join(t) }) // want `in a fork`
	t.Go(func(*task) error {
		defer t.Wait()                               // want `in a fork`
		forkjoin.Blocking(func() { t.SetName("x") }) // want `in a fork`
		return nil
	})
}

func runs(ctx context.Context, t *task, p *forkjoin.Pool, f *forkjoin.Future[int]) {
	p.Do(ctx, func(*task) error { return t.Wait() })                                       // want `in another run`
	forkjoin.Run(ctx, p, func(*task) (int, error) { return f.Join(t) })                    // want `in another run`
	forkjoin.Async(ctx, p, func(*task) (int, error) { return f.Join(t) })                  // want `in another run`
	profile.Measure(ctx, p, func(*task) error { return t.Wait() })                         // want `in another run`
	forkjoin.Then(ctx, f, func(context.Context, int) (int, error) { return f.Join(t) })    // want `in another task`
	forkjoin.Catch(ctx, f, func(context.Context, error) (int, error) { return f.Join(t) }) // want `in another task`
}

func bodies(ctx context.Context, t *task, s []int) {
	parallel.For(ctx, 9, func(int) error { return t.Wait() })           // want `in a parallel body`
	parallel.SortFunc(ctx, s, func(a, b int) int { return t.Worker() }) // want `in a parallel body`
	parallel.Reduce(ctx, s,
		func([]int) int { return t.Worker() },    // want `in a parallel body`
		func(a, b int) int { return t.Worker() }) // want `in a parallel body`
	parallel.MapSeq(ctx, nil, func(int) (int, error) { return 0, t.Wait() }) // want `in a parallel body`
}

func moreBodies(ctx context.Context, t *task, s []int) {
	parallel.RangeWith(ctx, 9,
		func() int { return t.Worker() },              // want `in a parallel body`
		func(_, lo, hi int) error { return t.Wait() }) // want `in a parallel body`
	parallel.Pipe(ctx,
		func(yield func(int, error) bool) { yield(t.Worker(), nil) },   // want `in a goroutine`
		func(context.Context, int) (int, error) { return 0, t.Wait() }, // want `in a parallel body`
		func(int) error { return t.Wait() })
	parallel.Find(ctx, 9, func(context.Context, int) (int, bool, error) { return 0, false, t.Wait() }) // want `in a parallel body`
	parallel.Walk(ctx, s, func(int, func(int)) error { return t.Wait() })                              // want `in a parallel body`
	parallel.FlatMap(ctx, s, func([]int, int) ([]int, error) { return nil, t.Wait() })                 // want `in a parallel body`
	parallel.ReduceRange(ctx, 9, func(lo, hi int) int { return t.Worker() }, nil)                      // want `in a parallel body`
	parallel.SortBy(ctx, s, func(int) int { return t.Worker() })                                       // want `in a parallel body`
	parallel.GroupBy(ctx, s, func(int) int { return t.Worker() })                                      // want `in a parallel body`
	parallel.ReduceBy(ctx, s, func(int) (int, int) { return 0, t.Worker() }, nil)                      // want `in a parallel body`

	sums := forkjoin.NewLocal(t.Worker)                                       // want `in another task`
	parallel.For(ctx, 9, func(i int) error { *sums.Get(t) += i; return nil }) // want `in a parallel body`
}

func executors(ctx context.Context, t *task, e *executor.Executor) {
	e.Execute(ctx, func(context.Context) { t.Wait() })                                 // want `in an executor's task`
	executor.Submit(ctx, e, func(context.Context) (int, error) { return 0, t.Wait() }) // want `in an executor's task`
	e.AtFixedRate(ctx, 0, 1, func(context.Context) error { return t.Wait() })          // want `in an executor's task`

	job := func(context.Context) (int, error) { return 0, t.Wait() } // want `in an executor's task`
	executor.InvokeAll(ctx, e, nil, job)
	jobs := make([]func(context.Context) (int, error), 1)
	jobs[0] = func(context.Context) (int, error) { return 0, t.Wait() } // want `in an executor's task`
	executor.InvokeAny(ctx, e, jobs...)
}

func ignores(*task) {}

func goroutines(t *task, f *forkjoin.Future[int], wg *sync.WaitGroup) {
	go func() { t.Wait() }()         // want `in a goroutine`
	go t.Wait()                      // want `in a goroutine`
	go f.Join(t)                     // want `in a goroutine`
	go lib.Work(t)                   // want `in a goroutine`
	go ignores(t)                    // want `in a goroutine`
	go func(t *task) { t.Wait() }(t) // want `in a goroutine`

	go forkjoin.Blocking(func() { t.Wait() })        // want `in a goroutine`
	wg.Go(func() { t.Wait() })                       // want `in a goroutine`
	time.AfterFunc(time.Second, func() { t.Wait() }) // want `in a goroutine`
}

func throughVariables(t *task) {
	var rec func(*task, int)
	rec = func(_ *task, n int) {
		forkjoin.SplitDo(t, rec, n-1, n-2) // want `in a branch`
	}
	rec(t, 9)

	helper := func() { t.Wait() } // want `in a fork`
	t.Go(func(*task) error { helper(); return nil })

	wait := t.Wait // want `in a goroutine`
	go wait()

	alias := t
	forkjoin.Do(t, func(*task) { alias.Wait() }) // want `alias used in a branch`
	forkjoin.Do(t, func(*task) {
		inner := t // want `t used in a branch`
		inner.Wait()
	})
}

func throughSlices(t *task) {
	all := []func(*task){func(*task) { t.Wait() }} // want `in a branch`
	all = append(all, func(*task) { t.Wait() })    // want `in a branch`
	forkjoin.Do(t, all...)

	for _, fn := range map[string]func(){"a": func() { t.Wait() }} { // want `in a goroutine`
		go fn()
	}
}

func spawn(t *task, fn func()) { t.Go(func(*task) error { fn(); return nil }) }

func throughFunctions(t *task) func(*task) error {
	spawn(t, func() { t.Wait() })                // want `in a fork`
	lib.Each(t, 0, 9, func(int) { t.Wait() })    // want `in a branch`
	return func(*task) error { return t.Wait() } // want `in a function that has its own`
}

type walker struct{ t *task }

func (w *walker) left(*task) { w.t.Wait() }

func (w *walker) walk() {
	forkjoin.Do(w.t, func(*task) { w.t.Wait() }) // want `w.t used in a branch`
	forkjoin.Do(w.t, w.left)                     // want `held by w used in a branch`
}

func throughStructs(t *task) {
	s := lib.Solver[int]{Task: t}
	go s.Step() // want `held by s used in a goroutine`

	embeds := struct{ *task }{t}
	go func() { embeds.Wait() }() // want `held by embeds used in a goroutine`
}

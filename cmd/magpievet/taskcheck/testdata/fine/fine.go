// Package fine makes no mistake.
package fine

import (
	"context"
	"slices"
	"sync"

	"example/lib"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
)

type task = forkjoin.Task

func ownTasks(t *task) {
	forkjoin.Do(t, func(t *task) { t.Wait() }, func(u *task) { lib.Work(u) })
	var rec func(*task, int)
	rec = func(t *task, n int) { forkjoin.SplitDo(t, rec, n-1, n-2) }
	rec(t, 9)
}

func failIf(t *task, err error) {
	if !lib.Stopped(t) {
		t.Fail(err)
	}
}

func safeMethods(t *task, f *forkjoin.Future[int], wg *sync.WaitGroup) {
	parallel.For(t.Context(), 9, func(int) error {
		f.Get(t.Context())
		(t).Fail(nil)
		failIf(t, nil)
		poll, same := t.Err, t
		if same.Err() != nil || t == nil {
			return poll()
		}
		return t.Err()
	})
	go t.Fail(nil)
	go failIf(t, t.Wait())
	go println(t.Worker())
	go func(t *task) { t.Fail(nil) }(t)
	stopped := func(t *task) bool { return t.Err() != nil }
	s := &lib.Solver[int]{Task: t}
	wg.Go(func() { println(stopped(t), s.Stopped(), s.Task.Err()) })
}

func withinTheCall(t *task, once *sync.Once, s []int) {
	forkjoin.Blocking(func() { t.SetName("blocked") })
	defer func() { t.Wait() }()
	defer t.Wait()
	func(*task) { t.Wait() }(t)
	helper := func(*task) { t.Wait() }
	helper(t)
	once.Do(func() { t.Wait() })
	slices.SortFunc(s, func(a, b int) int { return t.Worker() })
	lib.Twice(t, func(*task) { t.Wait() })
	for _, step := range []func(*task){helper, func(*task) { t.Wait() }} {
		step(t)
	}
	for range slices.Values(s) {
		t.Wait()
	}
	t.Go(func(t *task) error {
		helper := func() { t.Wait() }
		helper()
		return nil
	})
}

func streamOnTheCaller(ctx context.Context, t *task) {
	source := func(yield func(int) bool) { yield(t.Worker()) }
	for range parallel.MapSeq(ctx, source, func(n int) (int, error) { return n, nil }) {
		t.Wait()
	}
}

type scope struct {
	t     *task
	depth int
}

func (s *scope) init(t *task) { s.t = t }
func (s scope) wait()         { s.t.Wait() }

func (s scope) branch(t *task) {
	s.t = t
	s.wait()
}

func (s scope) with(t *task) scope { return scope{t, s.depth + 1} }

func localStructs(ctx context.Context, p *forkjoin.Pool) {
	p.Do(ctx, func(t *task) error {
		a, b := scope{t: t}, new(scope)
		b.t = t
		b.init(t)
		var list []*task
		list = append(list, t)
		var current *task
		set := func(t *task) { current = t }
		set(t)
		func() { current = t }()
		current.Wait()
		_ = t
		forkjoin.Do(t, a.branch, func(t *task) {
			c := a
			c.t = t
			c.wait()
			a.with(t).wait()
			println(a.depth, len(list))
		})
		forkjoin.SplitDo(t, func(t *task, s scope) { s.t = t; s.wait() }, a, *b)
		return nil
	})
}

// Task is not magpie's.
type Task struct{}

func (*Task) Wait() {}

var other *Task

func namesake(t *Task) {
	other = t
	go t.Wait()
}

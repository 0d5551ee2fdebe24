package chaos

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
)

func futureMoves() []move {
	return []move{
		{"join", 8, free, (*generator).join},
		{"ring", 3, func(g *generator, at place) bool { return g.p.cycles && at.task && !at.local }, (*generator).ring},
		{"Cancel", 2, func(g *generator, _ place) bool { return g.p.faults }, (*generator).cancel},
		{"promise", 2, free, (*generator).promise},
		{"Then", 4, free, (*generator).then},
		{"All", 2, free, (*generator).all},
		{"Any", 1, free, (*generator).any},
	}
}

// A future is a forkjoin.Future of any type.
type future interface {
	Done() <-chan struct{}
	cancel()

	// wait calls Join, or Get if t is nil, and checks the result.
	wait(t *forkjoin.Task, ctx context.Context) error

	// then makes a stage of fn, on e unless that is nil.
	then(ctx context.Context, e *executor.Executor, fn func(context.Context) (int, error)) *forkjoin.Future[int]
}

type typedFuture[T any] struct {
	*forkjoin.Future[T]
	u      *unit
	result func(T, error) // checks the outcome
}

// futureOf wraps the future of u's function.
func futureOf(u *unit, f *forkjoin.Future[int]) future { return &typedFuture[int]{f, u, u.result} }

func (f *typedFuture[T]) cancel() {
	if f.Cancel() && f.u.kind != "series" { // which may have run before, or be running
		f.u.cancelled.Store(true)
		f.u.seal()
	}
}

func (f *typedFuture[T]) wait(t *forkjoin.Task, ctx context.Context) (err error) {
	var v T
	if t != nil {
		v, err = f.Join(t)
	} else {
		v, err = f.Get(ctx)
	}
	// Otherwise the error may be the wait's, and not the future's.
	if err == nil || t == nil && ctx.Done() == nil && !errors.Is(err, forkjoin.ErrDeadlock) {
		f.result(v, err)
	} else {
		f.u.p.vet(f.u, err)
	}
	return err
}

func (f *typedFuture[T]) then(ctx context.Context, e *executor.Executor, fn func(context.Context) (int, error)) *forkjoin.Future[int] {
	stage := func(ctx context.Context, v T) (int, error) {
		f.result(v, nil)
		return fn(ctx)
	}
	if e != nil {
		return executor.Then(ctx, e, f.Future, stage)
	}
	return forkjoin.Then(ctx, f.Future, stage)
}

// future returns u's future, or nil if it has none yet.
func (u *unit) future() future {
	f, _ := u.published.Load().(future)
	return f
}

// offer lets later steps use the future of u, which has been filled in. The
// function that it returns publishes the future, and perhaps waits for it.
func (g *generator) offer(at place, u *unit) func(*frame, future) {
	g.p.futures = append(g.p.futures, u)
	var wait func(*frame, *unit)
	if at.local || g.oneIn(3) {
		g.detailf(at, "wait for %v", u)
		wait = g.waiter(at)
	}
	return func(f *frame, fut future) {
		u.published.Store(fut)
		if wait != nil {
			wait(f, u)
		}
	}
}

// waiter chooses a way to wait for a unit's future.
func (g *generator) waiter(at place) func(*frame, *unit) {
	join, ctx := at.task && !g.oneIn(3), contextMaker((*frame).context)
	if !join {
		ctx = g.context(at, true)
	}
	return func(f *frame, u *unit) {
		u.observed.Store(true)
		if join {
			u.future().wait(f.t, nil)
		} else {
			u.future().wait(nil, ctx(f))
		}
	}
}

// A target finds a unit that has a future by now, or nil.
type target func() *unit

// target aims at a recent future. Each unit comes after all that it contains,
// so waits for earlier ones make no cycle. In a program with cycles it also aims
// a little ahead, where the ancestors and younger siblings are.
func (g *generator) target(at place) target {
	from := len(g.p.futures) - 1 - pick(g, 0, 0, 1, 2, g.IntN(20))
	if g.p.cycles && g.oneIn(2) {
		from += 1 + g.IntN(6)
	}
	g.detailf(at, "the last future made, of the first %d", from+1)
	p := g.p
	return func() *unit {
		for i := min(from, len(p.futures)-1); i >= 0; i-- {
			if u := p.futures[i]; u.future() != nil {
				return u
			}
		}
		return nil
	}
}

func (g *generator) join(at place) step {
	find, wait := g.target(at), g.waiter(at)
	return func(f *frame) {
		if u := find(); u != nil {
			wait(f, u)
		}
	}
}

func (g *generator) cancel(at place) step {
	find := g.target(at)
	return func(*frame) {
		if u := find(); u != nil {
			u.future().cancel()
		}
	}
}

// ring forks siblings that each wait for the next. Unless one is skipped or
// interrupted, one of those waits must be refused.
func (g *generator) ring(at place) step {
	us := make([]*unit, pick(g, 1, 2, 3, 7))
	var unrefused atomic.Int32
	formed, gate := forkjoin.NewPromise[int]()
	for i := range us {
		us[i] = g.nest(at, "ring").unit
		us[i].steps = []step{func(f *frame) {
			gate.Get(context.Background())
			if us[(i+1)%len(us)].future().wait(f.t, nil) == nil && int(unrefused.Add(1)) == len(us) {
				f.p.errorf("every wait in the ring of %v succeeded", f.unit)
			}
		}}
	}
	g.p.futures = append(g.p.futures, us...)
	return func(f *frame) {
		for _, u := range us {
			f.owe(u)
			u.published.Store(futureOf(u, forkjoin.Fork(f.t, u.task)))
		}
		formed.Resolve(0)
	}
}

// promise has two goroutines race to settle a promise.
func (g *generator) promise(at place) step {
	u := g.detach(at, "promise").unit
	then, first, second, reject := g.offer(at, u), g.moment(), g.moment(), g.p.faults && g.oneIn(2)
	var winners atomic.Int32
	u.check = func() {
		if n := winners.Load(); u.future() != nil && n != 1 {
			u.p.errorf("%v was settled %d times", u, n)
		}
	}
	count := func(won bool) {
		if won {
			winners.Add(1)
		}
	}
	return func(f *frame) {
		promise, fut := forkjoin.NewPromise[int]()
		f.p.later(first, func() { count(promise.Resolve(u.id)) })
		f.p.later(second, func() { count(reject && promise.Reject(errInjected) || promise.Resolve(u.id)) })
		then(f, &typedFuture[int]{fut, u, func(v int, err error) {
			if u.p.vet(u, err); err == nil && v != u.id {
				u.p.errorf("%v has the value %d", u, v)
			}
		}})
	}
}

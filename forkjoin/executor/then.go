package executor

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// Then is [forkjoin.Then] with fn submitted to e when f succeeds. A refusal
// fails the returned future, and so does a shutdown before f has settled.
//
// There is no submitter to hold up by then. So if e is full, its policy runs on
// a goroutine of its own, and [Block] and [CallerRuns] queue the stage all the same.
func Then[T, U any](ctx context.Context, e *Executor, f *forkjoin.Future[T], fn func(context.Context, T) (U, error), opts ...Option) *forkjoin.Future[U] {
	in := (*engine.Cell[T])(f)
	j, err := newValueJob(ctx, e, func(ctx context.Context) (U, error) {
		v, _ := in.Result()
		return fn(ctx, v)
	}, engine.PC(fn), opts)
	if in.Node() == nil {
		err = engine.ErrNilFuture
	}
	if err == nil {
		err = e.follow(ctx, &j.task, in.Node())
	}
	if err != nil {
		return (*forkjoin.Future[U])(engine.Failed[U](err))
	}
	return (*forkjoin.Future[U])(&j.cell)
}

// follow sets the stage t aside until input settles.
func (e *Executor) follow(ctx context.Context, t *task, input *engine.Node) error {
	err := e.lockToHold(ctx, t)
	if err != nil {
		return err
	}
	t.stage, t.place = true, upstream
	e.stages.PushBack(&t.inList)
	e.unlock()
	t.node.Follow(t, []engine.Input{{Node: input}})
	return nil
}

// Notify submits a stage whose input has settled, or passes its error on.
func (t *task) Notify(input *engine.Node) *engine.Node {
	e := t.e
	e.lock()
	defer e.unlock()
	if t.place != upstream {
		return nil
	}
	e.move(t, offered)
	err := input.Err()
	if err == nil {
		err = e.admit(t.entry(), false)
		if r := e.refuse(t, err); r != nil {
			go func(ctx context.Context) { e.group.LogPanics(r.apply(ctx), t.name, t.pc) }(t.ctx.Base())
			return nil
		}
	}
	if err != nil {
		return e.drop(t, err)
	}
	return nil
}

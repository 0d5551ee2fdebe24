package executor

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// Execute submits fn, with no future. A nil error means that fn was accepted,
// or that the policy dealt with it. A panic in fn is logged.
//
// Once accepted, fn runs even if ctx has ended since. Only [Discard], [DiscardOldest]
// and [Executor.ShutdownNow] drop it. Its context has the values and deadline of
// ctx, and ends with it or at ShutdownNow.
//
// With no options, Execute allocates only that context, which it shares with the
// task before if that has the same ctx.
func (e *Executor) Execute(ctx context.Context, fn func(context.Context), opts ...Option) error {
	if e == nil || e.sched == nil {
		return errNilExecutor
	}
	w := e.submitter()
	if fn != nil && len(opts) == 0 && w == nil {
		if err := e.offerCall(ctx, fn); err != errFull {
			return err
		}
	}
	j := &voidJob{fn: fn}
	var node *engine.Node
	if w != nil {
		node = new(engine.Node) // a deque holds nodes
	}
	if err := j.task.prepare(ctx, e, j, engine.PC(fn), node, opts); err != nil {
		return err
	}
	j.task.silent = true
	return e.submit(ctx, &j.task, w)
}

// offerCall admits fn as a call, or returns errFull: a policy needs a task.
func (e *Executor) offerCall(ctx context.Context, fn func(context.Context)) error {
	if ctx == nil {
		return scope.ErrNil
	}
	// Hold the context before looking at it, so that no run's success ends it after.
	en := entry{fn: fn, ctx: e.contextFor(ctx)}
	err := scope.Error(ctx)
	e.lock()
	if err == nil {
		if e.joinQueue(en) {
			e.mu.Unlock()
			return nil
		}
		if e.pacer != nil {
			e.pace(ctx)
		}
		if err = e.admit(en, false); err == errFull && e.blocks {
			return e.block(ctx, en)
		}
	}
	if err != nil {
		e.countRefusal(err)
		en.ctx.Release()
	}
	e.unlock()
	return err
}

// Submit is [Executor.Execute] for a function with a result. If it returns an
// error, the future is nil. A panic in fn fails the future with a
// [*forkjoin.PanicError]. If ctx ends before fn starts, fn is dropped and the
// future fails.
func Submit[T any](ctx context.Context, e *Executor, fn func(context.Context) (T, error), opts ...Option) (*forkjoin.Future[T], error) {
	j, err := newValueJob(ctx, e, fn, engine.PC(fn), opts)
	if err == nil {
		err = e.submit(ctx, &j.task, e.submitter())
	}
	return j.future(err)
}

// submitter returns the caller's worker, if its deque is to take the task.
func (e *Executor) submitter() *engine.Worker {
	if e.cfg.Queue.kind != stealingKind {
		return nil
	}
	return e.group.Worker()
}

// submit admits t, to the deque of w if that is not nil, or applies the policy.
// Whatever it returns, the task's node will settle.
func (e *Executor) submit(ctx context.Context, t *task, w *engine.Worker) (err error) {
	t.ctx = e.contextFor(ctx)
	e.lock()
	if e.pacer != nil {
		e.pace(ctx)
	}
	if w != nil && e.workers >= e.core {
		err = e.admitLocal(t, w)
	} else {
		err = e.admit(t.entry(), false)
	}
	if err == errFull && e.blocks {
		return e.block(ctx, t.entry())
	}
	r := e.refuse(t, err)
	if r == nil && err != nil {
		e.settle(e.drop(t, err))
	}
	e.unlock()
	if r != nil {
		return r.apply(ctx)
	}
	return err
}

// lockToHold takes e.mu to set t aside for later, which no load can prevent. If it
// returns an error, it has not taken the lock.
func (e *Executor) lockToHold(ctx context.Context, t *task) error {
	t.ctx = e.contextFor(ctx)
	e.lock()
	err := e.admissible(t.ctx)
	if err != nil {
		e.countRefusal(err)
		t.ctx.Release()
		e.unlock()
		return err
	}
	t.follow()
	return nil
}

// A voidJob is a task from Execute.
type voidJob struct {
	task task
	fn   func(context.Context)
}

func (j *voidJob) run(ctx context.Context) error {
	j.fn(ctx)
	return nil
}

func (j *voidJob) detach() func(context.Context) error { return detach(j.fn) }
func (j *voidJob) release(error)                       { j.fn = nil }

func detach(fn func(context.Context)) func(context.Context) error {
	return func(ctx context.Context) error {
		fn(ctx)
		return nil
	}
}

// A valueJob is a task and its future in one allocation.
type valueJob[T any] struct {
	cell engine.Cell[T]
	task task
	fn   func(context.Context) (T, error)
}

func newValueJob[T any](ctx context.Context, e *Executor, fn func(context.Context) (T, error), pc uintptr, opts []Option) (*valueJob[T], error) {
	j := &valueJob[T]{fn: fn}
	return j, j.task.prepare(ctx, e, j, pc, j.cell.Blank(), opts)
}

func (j *valueJob[T]) run(ctx context.Context) error {
	v, err := j.fn(ctx)
	if j.task.series == nil { // the future of a series may be read during a run
		j.cell.Set(v)
	}
	return err
}

func (j *valueJob[T]) detach() func(context.Context) error {
	fn := j.fn
	return func(ctx context.Context) error {
		_, err := fn(ctx)
		return err
	}
}

func (j *valueJob[T]) release(error) { j.fn = nil }

// future returns the results of a submission that ended with err.
func (j *valueJob[T]) future(err error) (*forkjoin.Future[T], error) {
	if err != nil {
		return nil, err
	}
	return (*forkjoin.Future[T])(&j.cell), nil
}

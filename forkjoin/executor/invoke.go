package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/outcome"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// InvokeAll submits fns in argument order, and returns their values in that
// order. The first error to occur, be it a function's, a panic, a refusal or the
// reason why a task was dropped, cancels the rest and is returned with no values.
// Later panics are joined to it, and so is the first real error to follow a
// cancellation or a panic. Either way InvokeAll returns only when none is running,
// and their context then ends.
//
// Called from a task of e when no worker is free, it runs the accepted functions
// in turn, so none may wait for a later one. From a task of an Ordered executor
// it returns a [*forkjoin.DeadlockError].
func InvokeAll[T any](ctx context.Context, e *Executor, fns ...func(context.Context) (T, error)) ([]T, error) {
	inv := &invocation[T]{e: e}
	if err := inv.run(ctx, fns); err != nil {
		return nil, err
	}
	values := make([]T, len(fns))
	for i, f := range inv.futures {
		values[i], _ = f.Get(context.Background()) // it has succeeded
	}
	return values, nil
}

// InvokeAny is like [InvokeAll], but the first success cancels the rest and is
// the result. If all fail, it returns their errors joined, in argument order.
// A refusal that comes before any success is the call's error, and with no
// functions it fails. The panic of a loser is logged.
func InvokeAny[T any](ctx context.Context, e *Executor, fns ...func(context.Context) (T, error)) (v T, err error) {
	if len(fns) == 0 {
		return v, errors.New("executor: InvokeAny of no functions")
	}
	inv := &invocation[T]{e: e, race: true}
	if err := inv.run(ctx, fns); err != nil {
		return v, err
	}
	if !inv.decided {
		err = errors.Join(inv.errs...)
		outcome.Read(err)
		return v, err
	}
	for i, err := range inv.errs {
		e.group.LogPanics(err, "", engine.PC(fns[i]))
	}
	return inv.futures[inv.winner].Get(context.Background())
}

// An invocation is one call of InvokeAll or InvokeAny.
type invocation[T any] struct {
	e       *Executor
	race    bool // a success decides it, rather than an error
	cancel  context.CancelFunc
	futures []*forkjoin.Future[T] // the caller's alone

	// Guarded by e.mu until every task has finished.
	decided bool
	winner  int
	err     error
	errs    []error // the tasks': in a race by index, and else as they occur
}

// run submits fns and waits for them. If an error decided the invocation, it
// returns that, with whatever the tasks' errors add to it.
func (inv *invocation[T]) run(ctx context.Context, fns []func(context.Context) (T, error)) error {
	if inv.race {
		inv.errs = make([]error, len(fns))
	}
	err := inv.submit(ctx, fns)
	if err == nil {
		return nil
	}
	var all outcome.Set
	for _, late := range inv.errs {
		if late != nil {
			all.AddLate(scope.Error(ctx), err, late)
		}
	}
	err = cmp.Or(all.Err(), err)
	outcome.Read(err)
	return err
}

// submit is run, but returns only the error that decided the invocation.
func (inv *invocation[T]) submit(ctx context.Context, fns []func(context.Context) (T, error)) error {
	e := inv.e
	if e == nil || e.sched == nil {
		return errNilExecutor
	}
	if err := scope.Error(ctx); err != nil {
		return err
	}
	for i, fn := range fns {
		if fn == nil {
			return fmt.Errorf("%w at index %d", errNilFunc, i)
		}
	}
	// The wait below finds this too, but a full queue would refuse first.
	if e.cfg.Ordered && len(fns) > 0 && engine.Inside(&e.group) {
		return e.selfWait("a task that invokes " + engine.Site(engine.PC(fns[0])))
	}
	ctx, inv.cancel = context.WithCancel(ctx)
	defer inv.stop() // also when a function that ran here calls Goexit

	w := e.submitter()
	for i, fn := range fns {
		j := &invokeJob[T]{inv: inv, index: i}
		j.fn = fn
		err := j.task.prepare(ctx, e, j, engine.PC(fn), j.cell.Blank(), nil)
		if err == nil {
			// Even if it is refused: a policy may place a task and then fail.
			inv.futures = append(inv.futures, (*forkjoin.Future[T])(&j.cell))
			err = e.submit(ctx, &j.task, w)
		}
		if err != nil {
			e.group.LogUnreadPanics(err, "", engine.PC(fn)) // a policy's may be too late to decide
			return inv.abort(err)
		}
	}

	// The tasks see to ctx. A wait that had its deadline could not run them.
	all := forkjoin.All(inv.futures...)
	if _, err := all.Get(context.Background()); !scope.Closed(all.Done()) {
		return inv.abort(err) // the wait itself failed: it would close a cycle
	}
	return inv.err
}

// abort decides the invocation with err, unless it is decided already, and
// returns its error.
func (inv *invocation[T]) abort(err error) error {
	inv.e.lock()
	defer inv.e.unlock()
	inv.decide(0, err)
	return inv.err
}

// decide records the first outcome, and cancels the tasks. e.mu is held, so no
// worker starts another of them in between.
func (inv *invocation[T]) decide(index int, err error) {
	if !inv.decided {
		inv.decided, inv.winner, inv.err = true, index, err
		inv.cancel()
	}
}

// stop cancels the tasks, and waits for those that are running.
func (inv *invocation[T]) stop() {
	inv.cancel()
	for _, f := range inv.futures {
		if !f.Cancel() {
			_ = (*engine.Cell[T])(f).Node().Await(context.Background()) // Get would count a panic as read
		}
	}
}

// An invokeJob is a task that tells its invocation how it ended.
type invokeJob[T any] struct {
	valueJob[T]
	inv   *invocation[T]
	index int
}

func (j *invokeJob[T]) release(err error) {
	j.valueJob.release(err)
	switch inv := j.inv; {
	case inv.race && err != nil:
		inv.errs[j.index] = err
	case err != nil && inv.decided:
		inv.errs = append(inv.errs, err)
	case inv.race || err != nil:
		inv.decide(j.index, err)
	}
}

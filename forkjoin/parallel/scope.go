package parallel

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// A scope is where a piece of an algorithm executes: in a task or, if the job
// is too small to repay a run, directly on the caller.
//
// Work that finds its scope stopped just returns. A scope never restarts, so
// run and onCaller, which look last, turn every such return into an error.
type scope struct {
	t   *forkjoin.Task  // nil on the caller
	ctx context.Context // set only on the caller
}

// run calls fn in a run on the context's pool.
func run(ctx context.Context, fn func(scope)) error {
	_, err := forkjoin.Run(ctx, nil, func(t *forkjoin.Task) (struct{}, error) {
		fn(scope{t: t})
		return struct{}{}, t.Err()
	})
	return err
}

// onCaller calls fn without a run, but refuses and fails as a run would.
func onCaller(ctx context.Context, fn func(scope)) (err error) {
	if err := engine.Check(ctx); err != nil {
		return err
	}
	defer catch(&err)
	fn(scope{ctx: ctx})
	return engine.ContextError(ctx)
}

// catch, when deferred, turns a panic into an error.
func catch(err *error) {
	if v := recover(); v != nil {
		*err = engine.NewPanicError(v)
	}
}

// failUnless is deferred by every branch, which sets *returned as it returns.
// A panic or Goexit left to unwind would fail the run only at the root, after
// all the other branches had run to the end.
func failUnless(t *forkjoin.Task, returned *bool) {
	if !*returned {
		t.Fail(engine.NewPanicError(recover()))
	}
}

// stopped reports whether the rest of the work should be skipped.
func (sc scope) stopped() bool {
	if sc.t == nil {
		return sc.ctx.Err() != nil
	}
	return sc.t.Err() != nil
}

func (sc scope) measured() bool { return sc.t != nil && (*engine.Task)(sc.t).Measured() }

// width returns the number of workers to plan for.
func (sc scope) width() int {
	// A measured run reports the parallelism of the algorithm, so it plans
	// for a large machine, whichever one it is on.
	const measuredWidth = 64
	switch t := (*engine.Task)(sc.t); {
	case t == nil:
		return 1
	case sc.measured():
		return max(measuredWidth, t.Workers())
	default:
		return t.Workers()
	}
}

// both calls a and b, perhaps in parallel. The scope must be a task's.
func (sc scope) both(a, b func(scope)) {
	forkjoin.SplitDo(sc.t, branch, a, b)
}

var branch = branchOf(func(sc scope, fn func(scope)) { fn(sc) })

// branchOf makes fn a function for SplitDo, which unlike both allocates
// nothing for each split.
func branchOf[In any](fn func(scope, In)) func(*forkjoin.Task, In) {
	return func(t *forkjoin.Task, in In) {
		returned := false
		defer failUnless(t, &returned)
		fn(scope{t: t}, in)
		returned = true
	}
}

func nilFunc(caller, param string) error {
	return fmt.Errorf("parallel.%s: %s is nil", caller, param)
}

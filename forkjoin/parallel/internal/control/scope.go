package control

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
)

// A Scope is where a piece of an algorithm executes: in a task or, if the job
// is too small to repay a run, directly on the caller.
//
// Work that finds its scope stopped just returns. A scope never restarts, so
// Run and OnCaller, which look last, turn every such return into an error.
type Scope struct {
	Task  *forkjoin.Task  // nil on the caller
	Ctx   context.Context // set only on the caller
	Limit *Limit          // nil if there is none
}

// Run calls fn in a run on the context's pool, under the context's limit. The
// run is known by user, the function that the package was given, if any.
func Run(ctx context.Context, user any, fn func(Scope)) error {
	n := LimitOf(ctx)
	return runFor(ctx, AliasOf(user), func(t *forkjoin.Task) error {
		Scope{Task: t, Limit: NewLimit(n)}.Guard(fn)
		return t.Err()
	})
}

// RunSized is Run for work in proportion to a number of elements. See [Call].
func RunSized(ctx context.Context, user any, size int, fn func(Scope)) error {
	return new(Call).Run(ctx, user, size, bodyFunc(fn))
}

type bodyFunc func(Scope)

func (fn bodyFunc) Compute(sc Scope) { fn(sc) }

// OnCaller calls fn without a run, but refuses and fails as a run would.
func OnCaller(ctx context.Context, fn func(Scope)) error {
	if err := refusal(ctx); err != nil {
		return err
	}
	err := Protect(func() error { fn(Scope{Ctx: ctx}); return nil })
	if end := ContextError(ctx); end != nil {
		return Outcome(ctx, end, err)
	}
	return err
}

// Stopped reports whether the rest of the work should be skipped.
func (sc Scope) Stopped() bool {
	if sc.Task == nil {
		return sc.Ctx.Err() != nil
	}
	return sc.Task.Err() != nil
}

// Observed reports whether the run is checked or measured. Both look at what
// could run in parallel rather than at what did. So work is divided in advance,
// into branches that share nothing, whether or not a worker is idle.
func (sc Scope) Observed() bool { return sc.Task != nil && observed(sc.Task) }

// An observed run plans for a large machine, whichever one it is on. A checked
// one has a goroutine for each branch, so it is the smaller.
const (
	measuredWidth = 64
	checkedWidth  = 32
)

// Width returns the number of workers to plan for.
func (sc Scope) Width() int {
	if sc.Task == nil {
		return 1
	}
	n := workers(sc.Task)
	switch {
	case sc.Checking():
		n = checkedWidth
	case sc.Measured():
		n = max(n, measuredWidth)
	}
	return sc.Limit.Bound(n)
}

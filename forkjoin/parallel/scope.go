package parallel

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/forkjoin"
)

// A scope is where a piece of an algorithm executes: in a task or, if the job
// is too small to repay a run, directly on the caller.
//
// Work that finds its scope stopped just returns. A scope never restarts, so
// run and onCaller, which look last, turn every such return into an error.
type scope struct {
	t     *forkjoin.Task  // nil on the caller
	ctx   context.Context // set only on the caller
	limit *limit          // nil if there is none
}

// run calls fn in a run on the context's pool, under the context's limit. The
// run is known by user, the function that the package was given, if any.
func run(ctx context.Context, user any, fn func(scope)) error {
	n := limitOf(ctx)
	return runFor(ctx, aliasOf(user), func(t *forkjoin.Task) error {
		scope{t: t, limit: newLimit(n)}.guard(fn)
		return t.Err()
	})
}

// onCaller calls fn without a run, but refuses and fails as a run would.
func onCaller(ctx context.Context, fn func(scope)) error {
	if err := refusal(ctx); err != nil {
		return err
	}
	return protect(func() error {
		fn(scope{ctx: ctx})
		return contextError(ctx)
	})
}

// on returns the scope of t, a branch or fork made in sc.
func (sc scope) on(t *forkjoin.Task) scope { return scope{t: t, limit: sc.limit} }

// stopped reports whether the rest of the work should be skipped.
func (sc scope) stopped() bool {
	if sc.t == nil {
		return sc.ctx.Err() != nil
	}
	return sc.t.Err() != nil
}

// observed reports whether the run is checked or measured. Both look at what
// could run in parallel rather than at what did. So work is divided in advance,
// into branches that share nothing, whether or not a worker is idle.
func (sc scope) observed() bool { return sc.checking() || sc.measured() }

// An observed run plans for a large machine, whichever one it is on. A checked
// one has a goroutine for each branch, so it is the smaller.
const (
	measuredWidth = 64
	checkedWidth  = 32
)

// width returns the number of workers to plan for.
func (sc scope) width() int {
	if sc.t == nil {
		return 1
	}
	n := workers(sc.t)
	switch {
	case sc.checking():
		n = checkedWidth
	case sc.measured():
		n = max(n, measuredWidth)
	}
	return sc.limit.bound(n)
}

func nilFunc(caller, param string) error {
	return fmt.Errorf("parallel.%s: %s is nil", caller, param)
}

package parallel

import (
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
)

// A recursion is a function that can be called on two arguments in parallel,
// within a scope's limit. Without a limit, that allocates nothing.
type recursion[In, Out any] func(*forkjoin.Task, half[In]) Out

// A half is the argument of one branch of a split.
type half[In any] struct {
	in    In
	limit *limit

	// ended is set by the first of the two to end, which gives back the place
	// that the split took. It is nil if the split took none.
	ended *atomic.Bool
}

// recursionOf makes fn a recursion. A call that panics fails the run, and gives
// a zero result.
func recursionOf[In, Out any](fn func(scope, In) Out) recursion[In, Out] {
	return func(t *forkjoin.Task, h half[In]) (out Out) {
		scope{t: t, limit: h.limit}.guard(func(sc scope) { out = fn(sc, h.in) })
		if h.ended != nil && !h.ended.Swap(true) {
			h.limit.give()
		}
		return out
	}
}

// split calls r on a and on b, perhaps in parallel. The scope must be a task's.
func (r recursion[In, Out]) split(sc scope, a, b In) (Out, Out) {
	x, y := half[In]{in: a, limit: sc.limit}, half[In]{in: b, limit: sc.limit}
	switch l := sc.limit; {
	case l == nil:
	case l.n > 1 && sc.observed():
		x.limit, y.limit = newLimit(l.n/2), newLimit(l.n-l.n/2)
	case l.take():
		x.ended = new(atomic.Bool)
		y.ended = x.ended
	default:
		return r(sc.t, x), r(sc.t, y)
	}
	return forkjoin.Split(sc.t, r, x, y)
}

// A branch is a recursion with no result.
type branch[In any] = recursion[In, struct{}]

// branchOf makes fn a branch.
func branchOf[In any](fn func(scope, In)) branch[In] {
	return recursionOf(func(sc scope, in In) struct{} {
		fn(sc, in)
		return struct{}{}
	})
}

var callBranch = branchOf(func(sc scope, fn func(scope)) { fn(sc) })

// both calls a and b, perhaps in parallel. The scope must be a task's.
func (sc scope) both(a, b func(scope)) { callBranch.split(sc, a, b) }

package control

import (
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
)

// A Recursion is a function that can be called on two arguments in parallel,
// within a scope's limit. Without a limit, that allocates nothing.
type Recursion[In, Out any] func(*forkjoin.Task, half[In]) Out

// A half is the argument of one branch of a split.
type half[In any] struct {
	in    In
	limit *limit

	// ended is set by the first of the two to end, which gives back the place
	// that the split took. It is nil if the split took none.
	ended *atomic.Bool
}

// RecursionOf makes fn a recursion. A call that panics fails the run, and gives
// a zero result.
func RecursionOf[In, Out any](fn func(Scope, In) Out) Recursion[In, Out] {
	return func(t *forkjoin.Task, h half[In]) (out Out) {
		Scope{Task: t, Limit: h.limit}.Guard(func(sc Scope) { out = fn(sc, h.in) })
		if h.ended != nil && !h.ended.Swap(true) {
			h.limit.Give()
		}
		return out
	}
}

// Split calls r on a and on b, perhaps in parallel. The scope must be a task's.
func (r Recursion[In, Out]) Split(sc Scope, a, b In) (Out, Out) {
	x, y := half[In]{in: a, limit: sc.Limit}, half[In]{in: b, limit: sc.Limit}
	switch l := sc.Limit; {
	case l == nil:
	case l.n > 1 && sc.Observed():
		x.limit, y.limit = NewLimit(l.n/2), NewLimit(l.n-l.n/2)
	case l.Take():
		x.ended = new(atomic.Bool)
		y.ended = x.ended
	default:
		return r(sc.Task, x), r(sc.Task, y)
	}
	return forkjoin.Split(sc.Task, r, x, y)
}

// A Branch is a recursion with no result.
type Branch[In any] = Recursion[In, struct{}]

// BranchOf makes fn a branch.
func BranchOf[In any](fn func(Scope, In)) Branch[In] {
	return RecursionOf(func(sc Scope, in In) struct{} {
		fn(sc, in)
		return struct{}{}
	})
}

var callBranch = BranchOf(func(sc Scope, fn func(Scope)) { fn(sc) })

// Both calls a and b, perhaps in parallel. The scope must be a task's.
func (sc Scope) Both(a, b func(Scope)) { callBranch.Split(sc, a, b) }

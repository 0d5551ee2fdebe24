package control

import (
	"cmp"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
)

// A place is what a branch has of its scope's limit.
type place struct {
	limit *Limit

	// ended is set by the first of two branches to end, which gives back the place
	// that their split took. It is nil if the split took none.
	ended *atomic.Bool
}

// places returns the places for two branches of sc, and reports whether they may
// run in parallel.
func (sc Scope) places() (a, b place, parallel bool) {
	a.limit, b.limit = sc.Limit, sc.Limit
	switch l := sc.Limit; {
	case l == nil:
	case l.n > 1 && sc.Observed():
		a.limit, b.limit = NewLimit(l.n/2), NewLimit(l.n-l.n/2)
	case l.Take():
		a.ended = new(atomic.Bool)
		b.ended = a.ended
	default:
		return a, b, false
	}
	return a, b, true
}

// run calls fn as the branch t. A panic fails the run.
func (p place) run(t *forkjoin.Task, fn func(Scope)) {
	Scope{Task: t, Limit: p.limit}.Guard(fn)
	if p.ended != nil && !p.ended.Swap(true) {
		p.limit.Give()
	}
}

// A Recursion is a function that can be called on two arguments in parallel,
// within a scope's limit. Without a limit, that allocates nothing.
type Recursion[In, Out any] func(*forkjoin.Task, half[In]) Out

// A half is the argument of one branch of a split.
type half[In any] struct {
	in In
	place
}

// RecursionOf makes fn a recursion. A call that panics fails the run, and gives
// a zero result.
func RecursionOf[In, Out any](fn func(Scope, In) Out) Recursion[In, Out] {
	return func(t *forkjoin.Task, h half[In]) (out Out) {
		h.run(t, func(sc Scope) { out = fn(sc, h.in) })
		return out
	}
}

// Split calls r on a and on b, perhaps in parallel. The scope must be a task's.
func (r Recursion[In, Out]) Split(sc Scope, a, b In) (Out, Out) {
	p, q, parallel := sc.places()
	x, y := half[In]{a, p}, half[In]{b, q}
	if !parallel {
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

// fork calls fn in a fork of sc's task, if its limit has a place, and reports
// whether it did. It first calls prepare, which returns fn. A panic fails the run.
//
// In an observed run, the fork gets half the places of *sc for good.
func (sc *Scope) fork(prepare func() func(Scope)) bool {
	var dealt, taken *Limit
	switch l := sc.Limit; {
	case l == nil:
	case l.n > 1 && sc.Observed():
		dealt, sc.Limit = NewLimit(l.n/2), NewLimit(l.n-l.n/2)
	case l.Take():
		taken = l
	default:
		return false
	}
	fn, limit, place := prepare(), cmp.Or(dealt, taken), taken
	sc.Task.Go(func(t *forkjoin.Task) error {
		defer place.Give()
		Scope{Task: t, Limit: limit}.Guard(fn)
		return nil
	})
	return true
}

package parallel

import (
	"context"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
)

// reduceLeaves is the least number of leaves that a long enough slice is cut
// into. More would balance better on a large machine, but a leaf may be dear to
// set up and to combine, as a map is. Changing it or maxPiece changes the
// rounding of users' floating-point results.
const reduceLeaves = 256

// Reduce cuts s into consecutive non-empty pieces, calls leaf on each, and
// merges neighbouring results with combine, the left one first, until one
// remains. If s is empty, the result is leaf(s).
//
// Combine should be associative, but need not commute. Each result is passed to
// combine once, so combine may modify and return an argument. The pieces and
// the order of merging depend only on len(s), so even a floating-point sum is
// the same, bit for bit, on any number of workers. After an error, the result
// is the zero value.
func Reduce[E, R any](ctx context.Context, s []E, leaf func([]E) R, combine func(R, R) R) (R, error) {
	var zero R
	if leaf == nil {
		return zero, nilFunc("Reduce", "leaf")
	}
	if combine == nil {
		return zero, nilFunc("Reduce", "combine")
	}
	return reduce(ctx, leaf, len(s), func(lo, hi int) R { return leaf(s[lo:hi:hi]) }, combine)
}

// ReduceRange is [Reduce] over the indexes below n, with the same grouping: leaf
// gets consecutive non-empty ranges [lo, hi). If n is 0, the result is leaf(0, 0).
// It holds O(log n) results for each worker.
func ReduceRange[R any](ctx context.Context, n int, leaf func(lo, hi int) R, combine func(R, R) R) (R, error) {
	var zero R
	if err := checkLoop("ReduceRange", n, "leaf", leaf == nil); err != nil {
		return zero, err
	}
	if combine == nil {
		return zero, nilFunc("ReduceRange", "combine")
	}
	return reduce(ctx, leaf, n, leaf, combine)
}

// A reduction is a tree of calls of leaf and combine. A range is halved until it
// is no longer than longest. Which halves become branches does not change that.
type reduction[R any] struct {
	// Fixed.
	leaf    func(lo, hi int) R
	combine func(R, R) R
	longest int
	halves  recursion[[2]int, R]
	owner   int // the worker that started it
	piece   int

	// serial is the longest range whose halves are plain calls. As the ranges of
	// Range do, it falls to a piece once another worker has joined.
	serial atomic.Int64

	result R
}

func reduce[R any](ctx context.Context, user any, n int, leaf func(lo, hi int) R, combine func(R, R) R) (R, error) {
	r := &reduction[R]{leaf: leaf, combine: combine, longest: min(ceilDiv(n, reduceLeaves), maxPiece)}
	r.halves = recursionOf(r.branch)
	err := run(ctx, user, func(sc scope) {
		r.owner, r.piece = sc.t.Worker(), n/(sc.width()*piecesPerWorker)
		if sc.observed() {
			r.serial.Store(int64(r.piece))
		} else {
			r.serial.Store(int64(ceilDiv(n, soloRanges)))
		}
		r.result, _ = r.of(sc.t, sc.limit, 0, n)
	})
	if err != nil {
		var zero R
		return zero, err
	}
	return r.result, nil
}

func (r *reduction[R]) branch(sc scope, in [2]int) R {
	if r.serial.Load() > int64(r.piece) && sc.t.Worker() != r.owner {
		r.serial.Store(int64(r.piece))
	}
	result, _ := r.of(sc.t, sc.limit, in[0], in[1])
	return result
}

// of returns the result for [lo, hi), or reports false if the run has stopped.
func (r *reduction[R]) of(t *forkjoin.Task, l *limit, lo, hi int) (zero R, ok bool) {
	if hi-lo <= r.longest {
		if t.Err() != nil {
			return zero, false
		}
		return r.leaf(lo, hi), true
	}
	var a, b R
	if mid := lo + (hi-lo)/2; int64(hi-lo) > r.serial.Load() && t.ShouldSplit() && t.Err() == nil {
		a, b = r.halves.split(scope{t: t, limit: l}, [2]int{lo, mid}, [2]int{mid, hi})
		ok = t.Err() == nil
	} else if a, ok = r.of(t, l, lo, mid); ok {
		b, ok = r.of(t, l, mid, hi)
	}
	if !ok {
		return zero, false
	}
	return r.combine(a, b), true
}

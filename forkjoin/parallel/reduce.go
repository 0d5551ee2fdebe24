package parallel

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Reduce cuts s into consecutive non-empty pieces, calls leaf on each, and
// merges neighbouring results with combine, the left one first, until one
// remains. If s is empty, the result is leaf(s).
//
// Combine should be associative, but need not commute. Each result is passed to
// combine once, so combine may modify and return an argument. The pieces and
// the order of merging depend only on len(s), so even a floating-point sum is
// the same, bit for bit, on any number of workers. After an error, the result
// is the zero value.
//
// There are up to 64 pieces for a slice of under 1,536 elements, and a few hundred
// for a longer one. For a short slice of dear elements on a wider machine, [Map] it first.
func Reduce[E, R any](ctx context.Context, s []E, leaf func([]E) R, combine func(R, R) R) (R, error) {
	var zero R
	if leaf == nil {
		return zero, nilFunc("Reduce", "leaf")
	}
	if combine == nil {
		return zero, nilFunc("Reduce", "combine")
	}
	r := &control.Reduction[E, R]{N: len(s), Slice: s, SliceLeaf: leaf, Combine: combine}
	return r.Run(ctx, leaf)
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
	r := &control.Reduction[struct{}, R]{N: n, RangeLeaf: leaf, Combine: combine}
	return r.Run(ctx, leaf)
}

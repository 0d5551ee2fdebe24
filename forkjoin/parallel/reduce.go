package parallel

import (
	"context"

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
	var zero, result R
	if leaf == nil {
		return zero, nilFunc("Reduce", "leaf")
	}
	if combine == nil {
		return zero, nilFunc("Reduce", "combine")
	}

	longest := min(ceilDiv(len(s), reduceLeaves), maxPiece)
	var reduce func(*forkjoin.Task, []E) R
	reduce = func(t *forkjoin.Task, s []E) (r R) {
		returned := false
		defer failUnless(t, &returned)
		switch mid := len(s) / 2; {
		case t.Err() != nil:
		case len(s) <= longest:
			r = leaf(s[:len(s):len(s)])
		default:
			// Once the run has stopped, a or b may be no result at all.
			if a, b := forkjoin.Split(t, reduce, s[:mid], s[mid:]); t.Err() == nil {
				r = combine(a, b)
			}
		}
		returned = true
		return r
	}
	if err := run(ctx, func(sc scope) { result = reduce(sc.t, s) }); err != nil {
		return zero, err
	}
	return result, nil
}

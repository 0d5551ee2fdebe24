package sorting

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Nth is parallel.NthFunc.
func Nth[E any](ctx context.Context, s []E, n int, cmp func(a, b E) int) error {
	return withComparison(ctx, len(s), s, cmp, func(sc control.Scope, p plan) {
		selector(cmp, p.on(sc, len(s)), len(s)).nth(sc, s, n, 0)
	})
}

// selector returns a quicksorter for selecting among n elements. Each of its few
// partitions has all the workers, so even a short one is cut into chunks.
func selector[E any](cmp func(a, b E) int, p plan, n int) *quicksorter[E] {
	p.width, p.chunk = max(p.width, 64), min(p.chunk, max(n/8, 2*shortPiece))
	return newQuicksorter(funcOrder[E](cmp), cmp, p)
}

// nth puts at s[n] what a sort would, and partitions s around it. It is quickselect,
// until there have been too many lopsided partitions. Then it takes pivots that are
// sure to be good (Blum et al., 1973), so its time is linear on any input.
func (q *quicksorter[E]) nth(sc control.Scope, s []E, n, lopsided int) {
	for !sc.Stopped() {
		sure := lopsided > maxLopsided
		if len(s) <= q.short || sure && len(s) <= shortPiece {
			funcOrder[E](q.cmp).insert(s, 1)
			return
		}
		at, repeated, most := 0, true, len(s)
		if sure {
			at, most = q.medianOfMedians(sc, s)
		} else {
			at, repeated = q.choosePivot(s)
		}
		lo, hi := q.divide(sc, s, s[at], repeated, q.width)
		whole := len(s)
		switch {
		case n < lo:
			s = s[:lo]
		case n >= hi:
			s, n = s[hi:], n-hi
		default:
			return
		}
		if len(s) > most {
			return // the comparison is inconsistent, so no order is right
		}
		lopsided += control.Bit(len(s) >= whole-whole/8)
	}
}

// medianOfMedians returns the index of a pivot, and the most elements that can be
// on one side of it. It sorts the columns of five rows, and selects in the middle row.
func (q *quicksorter[E]) medianOfMedians(sc control.Scope, s []E) (at, most int) {
	row := len(s) / 5
	spread(sc, row, q.grain, func(sc control.Scope, column, end int) {
		for ; column < end && !sc.Stopped(); column++ {
			for next := column + row; next < 5*row; next += row {
				for i := next; i >= row && q.cmp(s[i], s[i-row]) < 0; i -= row {
					s[i], s[i-row] = s[i-row], s[i]
				}
			}
		}
	})
	q.nth(sc, s[2*row:3*row], row/2, 0)
	return 2*row + row/2, len(s) - 3*((row+1)/2)
}

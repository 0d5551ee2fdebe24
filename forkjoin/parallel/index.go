package parallel

import (
	"context"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// IndexFunc returns the least i for which match(s[i]) is true, or -1 if there
// is none or if it returns an error.
//
// It may also call match on elements after the first match: no more of them
// than come before it, plus a few dozen for each worker.
func IndexFunc[E any](ctx context.Context, s []E, match func(E) bool) (int, error) {
	if match == nil {
		return -1, nilFunc("IndexFunc", "match")
	}
	var first atomic.Int64 // the least match so far; any worker lowers it
	first.Store(int64(len(s)))

	// Search windows of doubling length, one after another. Given the whole
	// slice, thieves would start from the middle, where work is likely wasted.
	start := 0
	l := loop{stepwise: true, advance: func(t *forkjoin.Task, i, hi int) int {
		for at := start + i; int64(at) < first.Load(); at++ {
			if match(s[at]) {
				lower(&first, int64(at))
				break
			}
			if i++; i == hi || t.Err() != nil || (*engine.Task)(t).Demand() {
				return i
			}
		}
		return hi
	}}
	err := run(ctx, func(sc scope) {
		for int64(start) < first.Load() && !sc.stopped() {
			n := min(max(start, sc.width()*piecesPerWorker), len(s)-start)
			l.run(sc, n)
			start += n
		}
	})
	if i := int(first.Load()); err == nil && i < len(s) {
		return i, nil
	}
	return -1, err
}

// lower sets v to x, if x is less.
func lower(v *atomic.Int64, x int64) {
	for old := v.Load(); x < old && !v.CompareAndSwap(old, x); {
		old = v.Load()
	}
}

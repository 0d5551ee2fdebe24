package parallel

import (
	"context"
	"iter"
	"sync/atomic"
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
	var first atomic.Int64 // the least match so far; any member lowers it
	first.Store(int64(len(s)))
	err := run(ctx, match, func(sc scope) {
		// Given the whole slice, a worker would join in the middle, where work is
		// likely wasted.
		for start, n := range windows(sc, len(s)) {
			share(sc, n, func(sc scope, c *cursor) {
				// Reading first would order this member after the one that wrote it.
				prune := !sc.checking()
				for i, hi := c.few(sc.t); i < hi; i, hi = c.few(sc.t) {
					if i, hi = start+i, start+hi; prune && int64(i) > first.Load() {
						c.skip()
						continue
					}
					for i < hi && sc.t.Err() == nil && !match(s[i]) {
						i++
					}
					if i < hi {
						lower(&first, int64(i)) // a match, unless the run has failed
						if !prune {
							return
						}
					}
				}
			})
			if first.Load() < int64(len(s)) {
				return
			}
		}
	})
	if i := int(first.Load()); err == nil && i < len(s) {
		return i, nil
	}
	return -1, err
}

// windows cuts the indexes below n into windows of doubling length, and yields
// the start and length of each, until the scope stops.
func windows(sc scope, n int) iter.Seq2[int, int] {
	return func(yield func(start, length int) bool) {
		for start := 0; start < n && !sc.stopped(); {
			length := min(max(start, sc.width()*piecesPerWorker), n-start)
			if !yield(start, length) {
				return
			}
			start += length
		}
	}
}

// lower sets v to x, if x is less.
func lower(v *atomic.Int64, x int64) {
	for old := v.Load(); x < old && !v.CompareAndSwap(old, x); {
		old = v.Load()
	}
}

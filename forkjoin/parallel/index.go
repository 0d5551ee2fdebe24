package parallel

import (
	"context"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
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
	err := control.Run(ctx, match, func(sc control.Scope) {
		// Given the whole slice, a worker would join in the middle, where work is
		// likely wasted.
		for start, n := range control.Windows(sc, len(s)) {
			control.Share(sc, n, func(sc control.Scope, c *control.Cursor) {
				// Reading first would order this member after the one that wrote it.
				prune := !sc.Checking()
				for i, hi := c.Few(sc.Task); i < hi; i, hi = c.Few(sc.Task) {
					if i, hi = start+i, start+hi; prune && int64(i) > first.Load() {
						c.Skip()
						continue
					}
					for i < hi && sc.Task.Err() == nil && !match(s[i]) {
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

// lower sets v to x, if x is less.
func lower(v *atomic.Int64, x int64) {
	for old := v.Load(); x < old && !v.CompareAndSwap(old, x); {
		old = v.Load()
	}
}

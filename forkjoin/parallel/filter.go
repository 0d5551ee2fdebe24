package parallel

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// filterBlock is the number of elements that Filter counts or copies in one
// step: a few microseconds' worth.
const filterBlock = 4096

// Filter returns a new slice of the elements of s for which keep is true, in
// the order of s. It calls keep once for each element. Beside the result, it
// allocates about one byte for each element of s.
func Filter[E any](ctx context.Context, s []E, keep func(E) bool) ([]E, error) {
	if keep == nil {
		return nil, nilFunc("Filter", "keep")
	}
	var out []E
	err := control.RunSized(ctx, keep, len(s), func(sc control.Scope) {
		kept := make([]bool, len(s))
		control.Share(sc, len(s), func(sc control.Scope, c *control.Cursor) {
			for i, hi := c.Few(sc.Task); i < hi; i, hi = c.Few(sc.Task) {
				for ; i < hi && sc.Task.Err() == nil; i++ {
					kept[i] = keep(s[i])
				}
			}
		})

		// Block b of s will fill out[starts[b]:starts[b+1]].
		starts := make([]int, control.CeilDiv(len(s), filterBlock)+1)
		control.EachBlock(sc, len(s), filterBlock, func(b, lo, hi int) {
			n := 0
			for _, k := range kept[lo:hi] {
				n += control.Bit(k)
			}
			starts[b+1] = n
		})
		for b := 1; b < len(starts); b++ {
			starts[b] += starts[b-1]
		}

		out = make([]E, starts[len(starts)-1])
		control.EachBlock(sc, len(s), filterBlock, func(b, i, _ int) {
			// Copy every element, but move on only from one that is kept.
			// That spares a branch which is often a coin toss.
			dst := out[starts[b]:starts[b+1]]
			for n := 0; n < len(dst); i++ {
				dst[n] = s[i]
				n += control.Bit(kept[i])
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

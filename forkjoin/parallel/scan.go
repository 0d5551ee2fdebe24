package parallel

import (
	"context"
	"math"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Scan replaces each s[i] with the combination of s[0] through s[i]: a running
// total, if combine adds. After an error, the contents of s are unspecified.
//
// Combine should be associative, but need not commute. It must not modify its
// arguments. The grouping depends only on len(s), so the result is the same, bit
// for bit, on any number of workers. Scan calls combine up to twice as often as
// a serial loop, so it takes more than two workers to gain from it.
func Scan[E any](ctx context.Context, s []E, combine func(E, E) E) error {
	if combine == nil {
		return nilFunc("Scan", "combine")
	}
	// With √n blocks of √n elements, no step has a longer serial part than that.
	size := int(math.Sqrt(float64(len(s)))) + 1
	return control.RunSized(ctx, combine, len(s), func(sc control.Scope) {
		// Scan each block as if it were alone.
		control.EachBlock(sc, len(s), size, func(_, lo, hi int) {
			total := s[lo]
			for i := lo + 1; i < hi; i++ {
				total = combine(total, s[i])
				s[i] = total
			}
		})
		// Make the last element of each full block final.
		for last := size - 1; last < len(s)-size && !sc.Stopped(); last += size {
			s[last+size] = combine(s[last], s[last+size])
		}
		// Carry it into the other elements of the next block.
		control.EachBlock(sc, len(s), size, func(b, lo, hi int) {
			if b == 0 {
				return
			}
			carry, rest := s[lo-1], s[lo:lo+min(hi-lo, size-1)]
			for i, x := range rest {
				rest[i] = combine(carry, x)
			}
		})
	})
}

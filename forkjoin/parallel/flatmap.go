package parallel

import (
	"cmp"
	"context"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// FlatMap returns a new slice of all the results that fn gives for the elements
// of s, in the order of s. fn appends the results for e to dst, which is empty,
// and returns it; it must not keep it. If a call of fn fails, FlatMap starts no
// more, and returns nil and the first error to occur.
//
// Beside the result, it allocates up to about twice as much again.
func FlatMap[E, R any](ctx context.Context, s []E, fn func(dst []R, e E) ([]R, error)) ([]R, error) {
	if fn == nil {
		return nil, nilFunc("FlatMap", "fn")
	}
	var out []R
	err := control.RunSized(ctx, fn, len(s), func(sc control.Scope) {
		var stretches harvest[stretch[R]]
		control.Share(sc, len(s), func(sc control.Scope, c *control.Cursor) {
			var b stretchBuffer[R]
			next := 0
			for i, hi := c.Few(sc.Task); i < hi; i, hi = c.Few(sc.Task) {
				if i != next {
					b.cut(i)
				}
				for next = hi; i < hi && sc.Task.Err() == nil; i++ {
					switch results, err := fn(b.open[len(b.open):], s[i]); {
					case err != nil:
						sc.Task.Fail(err)
					case b.holds(results):
						b.open = b.open[:len(b.open)+len(results)]
					default:
						b.add(i, results)
					}
				}
			}
			b.cut(next)
			stretches.add(b.closed...)
		})
		if !sc.Stopped() {
			out = concat(sc, stretches.all)
		}
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

// A stretch is the results for consecutive elements.
type stretch[R any] struct {
	first   int // the index of the first element
	results []R
}

// A stretchBuffer holds one member's results. When it is full it moves on to a
// new block, so that what it holds is not copied as it grows.
type stretchBuffer[R any] struct {
	closed []stretch[R]
	first  int // of the open stretch
	open   []R // its results so far, and the room left in the block
	block  int // the length of the last block
}

// The blocks of a stretchBuffer double from the first size to the second, in
// bytes. Larger ones are fewer, but leave more unused.
const minBlock, maxBlock = 256, 256 << 10

// holds reports whether results are in place, just after the open stretch.
func (b *stretchBuffer[R]) holds(results []R) bool {
	room := b.open[len(b.open):cap(b.open)]
	return len(results) == 0 || len(results) <= len(room) && &results[0] == &room[0]
}

// cut closes the open stretch, and opens one that starts at element i.
func (b *stretchBuffer[R]) cut(i int) {
	if len(b.open) > 0 {
		b.closed = append(b.closed, stretch[R]{b.first, b.open})
	}
	b.first, b.open = i, b.open[len(b.open):]
}

// add copies in the results for element i.
func (b *stretchBuffer[R]) add(i int, results []R) {
	if len(results) > cap(b.open)-len(b.open) {
		b.cut(i)
		size := max(int(unsafe.Sizeof(results[0])), 1)
		b.block = max(min(2*b.block, maxBlock/size), minBlock/size, 1)
		b.open = make([]R, 0, b.block+len(results))
	}
	b.open = append(b.open, results...)
}

// copyBytes is how much concat copies in one step: some microseconds' worth.
const copyBytes = 64 << 10

// concat joins stretches in the order of their elements.
func concat[R any](sc control.Scope, stretches []stretch[R]) []R {
	if len(stretches) == 1 {
		return slices.Clip(stretches[0].results)
	}
	slices.SortFunc(stretches, func(a, b stretch[R]) int { return cmp.Compare(a.first, b.first) })
	total := 0
	for i := range stretches {
		// From here on, first is where the stretch goes.
		stretches[i].first = total
		total += len(stretches[i].results)
	}
	out := make([]R, total)
	size := max(copyBytes/max(int(unsafe.Sizeof(out[0])), 1), 1)
	control.EachBlock(sc, total, size, func(_, lo, hi int) {
		i, exact := slices.BinarySearchFunc(stretches, lo, func(s stretch[R], at int) int { return cmp.Compare(s.first, at) })
		for i -= control.Bit(!exact); lo < hi; i++ {
			lo += copy(out[lo:hi], stretches[i].results[lo-stretches[i].first:])
		}
	})
	return out
}

package sorting

import (
	"context"
	"math/bits"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// A candidate is an element and its index, which orders equal ones.
type candidate[E any] struct {
	e  E
	at int
}

// Top is parallel.TopFunc. Each of some blocks finds its first k elements, and the
// first k of all those are selected and sorted.
func Top[E any](ctx context.Context, s []E, k int, cmp func(a, b E) int) ([]E, error) {
	k = min(k, len(s))
	if k == 0 {
		s = nil
	}
	stable := func(a, b candidate[E]) int {
		if c := cmp(a.e, b.e); c != 0 {
			return c
		}
		return a.at - b.at
	}
	var top []E
	err := withComparison(ctx, len(s), s, cmp, func(sc control.Scope, p plan) {
		if top = make([]E, k); k == 0 {
			return
		}
		p = p.on(sc, len(s))
		size := len(s)
		if sc.Task != nil {
			size = max(control.CeilDiv(len(s), 4*sc.Width()), 2*p.grain)
		}
		blocks, each := control.CeilDiv(len(s), size), min(k, size)
		best := make([]candidate[E], (blocks-1)*each+min(each, len(s)-(blocks-1)*size))
		alone := selector(stable, p, len(s))
		alone.width = 1
		spread(sc, blocks, 1, func(sc control.Scope, b, end int) {
			for ; b < end; b++ {
				lo := b * size
				copy(best[b*each:], leaders(sc, alone, s, lo, lo+min(size, len(s)-lo), k, cmp))
			}
		})
		if len(best) > k {
			selector(stable, p, len(best)).nth(sc, best, k-1, 0)
		}
		quicksort(sc, best[:k], funcOrder[candidate[E]](stable), stable, p)
		spread(sc, k, p.pass, func(_ control.Scope, lo, hi int) {
			for i := lo; i < hi; i++ {
				top[i] = best[i].e
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return top, nil
}

// leaders returns the first k elements of s[lo:hi], or all if there are fewer, in no
// order. Whenever it holds about 2k it drops half, and the last of the rest becomes
// the bar that others must pass.
func leaders[E any](sc control.Scope, q *quicksorter[candidate[E]], s []E, lo, hi, k int, cmp func(a, b E) int) []candidate[E] {
	held := make([]candidate[E], 0, min(hi-lo, k+min(max(k, shortPiece), hi-lo)))
	var bar candidate[E]
	barred := false

	// Read in order, a descending slice would pass every bar. So the batches are
	// taken with the bits of their numbers reversed.
	digits := bits.Len(uint((hi - lo - 1) / control.PollEvery))
	for b := uint(0); b < 1<<digits && !sc.Stopped(); b++ {
		start := min(int(bits.Reverse(b)>>(bits.UintSize-digits))*control.PollEvery, hi-lo) + lo
		for i, e := range s[start:min(start+control.PollEvery, hi)] {
			if barred {
				if c := cmp(e, bar.e); c > 0 || c == 0 && start+i > bar.at {
					continue
				}
			}
			if len(held) == cap(held) {
				q.nth(sc, held, k-1, 0)
				held, bar, barred = held[:k], held[k-1], true
			}
			held = append(held, candidate[E]{e, start + i})
		}
	}
	if len(held) > k {
		q.nth(sc, held, k-1, 0)
		return held[:k]
	}
	return held
}

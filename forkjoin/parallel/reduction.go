package parallel

import (
	"context"
	"math/bits"
	"slices"
	"sync"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// reduceLeaves is the least number of leaves that a long enough slice is cut
// into. More would balance better on a large machine, but a leaf may be dear to
// set up and to combine, as a map is. Changing it or maxPiece changes the
// rounding of users' floating-point results.
const reduceLeaves = 256

// A reduction is a tree of calls of leaf and combine, in which a range is halved
// until it is no longer than longest.
//
// It is done as a loop over the places at the tree's greatest depth. Each member
// computes the whole subtrees within its ranges. Of two siblings that different
// members computed, the one that is handed in second is combined with the other.
type reduction[E, R any] struct {
	// Fixed.
	n, longest, depth int
	s                 []E
	sliceLeaf         func([]E) R
	rangeLeaf         func(lo, hi int) R // in place of s and sliceLeaf
	combine           func(R, R) R

	mu      sync.Mutex
	waiting []subtree[R]  // handed in, and without their siblings
	one     [1]subtree[R] // the first backing of waiting
}

// A subtree is the result for one node of the tree.
type subtree[R any] struct {
	node   uint // 1 is the root, and the children of k are 2k and 2k+1
	empty  bool // a leaf above the greatest depth has all its elements on the right
	result R
}

func (r *reduction[E, R]) run(ctx context.Context, user any) (result R, err error) {
	r.longest, r.waiting = min(control.CeilDiv(r.n, reduceLeaves), control.MaxPiece), r.one[:0]
	for n := r.n; n > r.longest; n -= n / 2 {
		r.depth++
	}
	err = control.Run(ctx, user, func(sc control.Scope) {
		if sc.Observed() {
			r.waiting = append(r.waiting, subtree[R]{result: r.branched(sc)})
		} else {
			control.Share(sc, 1<<r.depth, r.work)
		}
	})
	if err != nil {
		return result, err
	}
	return r.waiting[0].result, nil
}

// work is a member's part.
func (r *reduction[E, R]) work(sc control.Scope, c *control.Cursor) {
	mine := make([]subtree[R], 0, 8) // consecutive; no two are siblings
	end := 0
	for lo, hi := c.Aligned(sc.Task); lo < hi; lo, hi = c.Aligned(sc.Task) {
		if lo != end {
			r.handIn(sc.Task, mine)
			mine = mine[:0]
		}
		for end = hi; lo < hi; {
			height := min(bits.TrailingZeros(uint(lo)), bits.Len(uint(hi-lo))-1)
			sub, ok := r.compute(sc.Task, uint(1<<r.depth+lo)>>height)
			if !ok {
				return
			}
			for n := len(mine); n > 0 && mine[n-1].node == sub.node^1; n-- {
				sub, mine = r.parent(mine[n-1], sub), slices.Delete(mine, n-1, n)
			}
			mine = append(mine, sub)
			lo += 1 << height
		}
	}
	r.handIn(sc.Task, mine)
}

// handIn carries each of subs up the tree, for as long as its sibling is waiting.
func (r *reduction[E, R]) handIn(t *forkjoin.Task, subs []subtree[R]) {
	for _, sub := range slices.Backward(subs) {
		for t.Err() == nil {
			sibling, ok := r.meet(sub)
			if !ok {
				break
			}
			sub = r.parent(sibling, sub)
		}
	}
	clear(subs)
}

// meet takes the sibling of sub if that is waiting, and otherwise leaves sub to wait.
func (r *reduction[E, R]) meet(sub subtree[R]) (sibling subtree[R], ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := len(r.waiting) - 1; i >= 0; i-- {
		if r.waiting[i].node == sub.node^1 {
			sibling = r.waiting[i]
			r.waiting = slices.Delete(r.waiting, i, i+1)
			return sibling, true
		}
	}
	r.waiting = append(r.waiting, sub)
	return sibling, false
}

// parent combines two siblings, given in either order.
func (r *reduction[E, R]) parent(a, b subtree[R]) subtree[R] {
	if a.node > b.node {
		a, b = b, a
	}
	if !a.empty {
		b.result = r.combine(a.result, b.result)
	}
	b.node /= 2
	return b
}

// compute returns a node's subtree, or reports false if the run has stopped.
func (r *reduction[E, R]) compute(t *forkjoin.Task, node uint) (sub subtree[R], ok bool) {
	sub.node = node
	lo, hi := 0, r.n
	for level := bits.Len(node) - 2; level >= 0; level-- {
		right := node>>level&1 == 1
		switch mid := lo + (hi-lo)/2; {
		case hi-lo <= r.longest:
			sub.empty = !right
		case right:
			lo = mid
		default:
			hi = mid
		}
	}
	if sub.empty {
		return sub, true
	}
	sub.result, ok = r.serial(t, lo, hi)
	return sub, ok
}

// serial returns the result for [lo, hi), or reports false if the run has stopped.
func (r *reduction[E, R]) serial(t *forkjoin.Task, lo, hi int) (a R, ok bool) {
	mid := lo + (hi-lo)/2
	switch {
	case hi-lo <= r.longest:
		if t.Err() != nil {
			return a, false
		}
		return r.leaf(lo, hi), true
	case hi-mid <= r.longest && r.sliceLeaf != nil:
		// Most calls end here. Written out, they pay for the looks at t.
		if t.Err() != nil {
			return a, false
		}
		if a = r.sliceLeaf(r.s[lo:mid:mid]); t.Err() != nil {
			return a, false
		}
		return r.combine(a, r.sliceLeaf(r.s[mid:hi:hi])), true
	}
	if a, ok = r.serial(t, lo, mid); !ok {
		return a, false
	}
	b, ok := r.serial(t, mid, hi)
	if !ok {
		return a, false
	}
	return r.combine(a, b), true
}

func (r *reduction[E, R]) leaf(lo, hi int) R {
	if r.sliceLeaf != nil {
		return r.sliceLeaf(r.s[lo:hi:hi])
	}
	return r.rangeLeaf(lo, hi)
}

// branched does the reduction in an observed run, where a call of combine must be
// seen to follow just the two that gave its arguments.
func (r *reduction[E, R]) branched(sc control.Scope) R {
	piece := max(r.longest, r.n/(sc.Width()*control.PiecesPerWorker))
	var halves control.Recursion[[2]int, R]
	of := func(sc control.Scope, in [2]int) (result R) {
		lo, hi := in[0], in[1]
		if hi-lo <= piece {
			result, _ = r.serial(sc.Task, lo, hi)
		} else if mid := lo + (hi-lo)/2; !sc.Stopped() {
			if a, b := halves.Split(sc, [2]int{lo, mid}, [2]int{mid, hi}); !sc.Stopped() {
				result = r.combine(a, b)
			}
		}
		return result
	}
	halves = control.RecursionOf(of)
	return of(sc, [2]int{0, r.n})
}

package control

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

// A Reduction is a tree of calls of a leaf function and Combine. Its shape depends
// only on N: the indexes are cut into leaves of equal length, give or take one, and
// the list of leaves is halved again and again.
type Reduction[E, R any] struct {
	N         int
	Slice     []E
	SliceLeaf func([]E) R
	RangeLeaf func(lo, hi int) R // in place of Slice and SliceLeaf
	Combine   func(R, R) R

	length, longer int          // the first leaves, as many as longer, have one index more than length
	piece          int          // the right half of any more leaves than this is offered to thieves
	grain          atomic.Int64 // a subtree of up to this many leaves is left to one worker
	result         R
	call           Call
}

// leavesFor returns the number of leaves for n indexes. More would balance better on
// a large machine. But each costs a few nanoseconds, which a short slice of cheap
// elements feels, and a leaf may be dear to set up and to combine, as a map is.
// The larger numbers divide evenly among most counts of processors.
func leavesFor(n int) int {
	switch {
	case n < 1536:
		return max(min(n, 64), 1)
	case n < 1<<16:
		return 192
	}
	return max(384, CeilDiv(n, MaxPiece))
}

// offersPerWorker is about how many subtrees for each worker are offered before any
// thief asks. Each costs an allocation.
const offersPerWorker = 2

// worthSplitting is the least work that is divided any further than that. It was set
// by the lengths suite of the bench module.
const worthSplitting = 8 * time.Microsecond

// Run computes the tree in a run, as [Call.Run] does.
func (r *Reduction[E, R]) Run(ctx context.Context, user any) (result R, err error) {
	if err := r.call.Run(ctx, user, r.N, r); err != nil {
		return result, err
	}
	return r.result, nil
}

// Compute is the reduction as a [Body].
func (r *Reduction[E, R]) Compute(sc Scope) {
	leaves := leavesFor(r.N)
	r.length, r.longer = r.N/leaves, r.N%leaves
	width := sc.Width()
	r.piece = leaves / (width * offersPerWorker)
	r.grain.Store(int64(max(leaves/(width*PiecesPerWorker), 1)))
	if sc.quiet() {
		r.piece = leaves - 1
	}
	r.result, _ = r.subtree(sc, 0, leaves)
}

// start returns the first index of a leaf.
func (r *Reduction[E, R]) start(leaf int) int { return leaf*r.length + min(leaf, r.longer) }

// subtree returns the result for the leaves from first up to end, or reports false
// if the run has stopped.
func (r *Reduction[E, R]) subtree(sc Scope, first, end int) (a R, ok bool) {
	t, n := sc.Task, end-first
	mid := first + n/2
	switch {
	case n <= int(r.grain.Load()):
		if first == 0 && n < r.piece && !sc.Observed() && !sc.quiet() {
			return r.sample(t, end)
		}
		return r.serial(t, first, end)
	case n <= r.piece && sc.quiet():
		// Look again between parts, in case the call turns out dear.
		if n <= r.piece/leastRanges+1 {
			return r.serial(t, first, end)
		}
	case n > r.piece || t.ShouldSplit():
		if p, q, parallel := sc.places(); parallel {
			return r.split(t, p, q, first, mid, end)
		}
	}
	if a, ok = r.subtree(sc, first, mid); !ok {
		return a, false
	}
	b, ok := r.subtree(sc, mid, end)
	if !ok {
		return a, false
	}
	return r.Combine(a, b), true
}

// sample is serial for the first leaves. If they are quick, it raises the grain to
// as many as repay a split.
func (r *Reduction[E, R]) sample(t *forkjoin.Task, n int) (R, bool) {
	start := time.Since(Epoch)
	a, ok := r.serial(t, 0, n)
	took := max(time.Since(Epoch)-start, 1)
	if grain := min(int64(n)*int64(worthSplitting)/int64(took), int64(r.piece)); grain > r.grain.Load() {
		r.grain.Store(grain)
	}
	return a, ok
}

// serial is subtree on one worker.
func (r *Reduction[E, R]) serial(t *forkjoin.Task, first, end int) (a R, ok bool) {
	mid := first + (end-first)/2
	switch {
	case mid == first:
		if t.Err() != nil {
			return a, false
		}
		lo, hi := r.start(first), r.start(end)
		if r.SliceLeaf == nil {
			return r.RangeLeaf(lo, hi), true
		}
		return r.SliceLeaf(r.Slice[lo:hi:hi]), true
	case end-first <= 3 && r.SliceLeaf != nil:
		// Most calls end here. Written out, they pay for the looks at t.
		if t.Err() != nil {
			return a, false
		}
		lo, hi := r.start(first), r.start(first+1)
		if a = r.SliceLeaf(r.Slice[lo:hi:hi]); t.Err() != nil {
			return a, false
		}
		lo, hi = hi, r.start(first+2)
		b := r.SliceLeaf(r.Slice[lo:hi:hi])
		if end-first == 3 {
			if t.Err() != nil {
				return a, false
			}
			lo, hi = hi, r.start(end)
			b = r.Combine(b, r.SliceLeaf(r.Slice[lo:hi:hi]))
		}
		return r.Combine(a, b), true
	}
	if a, ok = r.serial(t, first, mid); !ok {
		return a, false
	}
	b, ok := r.serial(t, mid, end)
	if !ok {
		return a, false
	}
	return r.Combine(a, b), true
}

// split is subtree with the two halves as branches. It uses Both, whose second
// branch can be stolen however long a leaf of the first takes.
func (r *Reduction[E, R]) split(t *forkjoin.Task, p, q place, first, mid, end int) (R, bool) {
	a, b := forkjoin.Both(t,
		func(t *forkjoin.Task) R { return r.branch(t, p, first, mid) },
		func(t *forkjoin.Task) R { return r.branch(t, q, mid, end) })
	if t.Err() != nil {
		return a, false
	}
	return r.Combine(a, b), true
}

func (r *Reduction[E, R]) branch(t *forkjoin.Task, p place, first, end int) (result R) {
	p.run(t, func(sc Scope) { result, _ = r.subtree(sc, first, end) })
	return result
}

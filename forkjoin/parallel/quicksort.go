package parallel

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
)

// An order holds the inner loops of quicksort for one kind of element, so that
// a comparison can be a single instruction where the type allows. Whenever a
// method calls the user's code, s holds exactly its elements.
type order[E any] interface {
	// ascending returns the length of the longest sorted prefix of s, which
	// is not empty.
	ascending(s []E) int

	// partition moves to the front of s the elements less than pivot, and
	// also those equal to it if orEqual is set. It returns their number.
	partition(sc scope, s []E, pivot E, orEqual bool) int

	// finish sorts s and returns true, if it has a faster way than more
	// partitioning. It always has if s is no longer than shortPiece. Repeated
	// says that s seems to hold many copies of one value.
	finish(s []E, grain int, repeated bool) bool
}

const (
	// shortPiece is the length up to which a piece is never partitioned.
	shortPiece = 16

	// maxLopsided is the number of uneven partitions that a piece may descend
	// from. Only an adversary or an inconsistent comparison brings a long
	// piece that far, and package slices then sorts it in O(n log n).
	maxLopsided = 6

	// pollEvery is the number of elements that a linear pass handles between
	// looks at its scope.
	pollEvery = 1024
)

// A quicksorter is the state shared by the pieces of one unstable sort.
type quicksorter[E any] struct {
	order order[E]
	cmp   func(a, b E) int // agrees with order; for use outside inner loops
	grain int

	sortBranch branch[sortArgs[E]] // nil on the caller
}

type sortArgs[E any] struct {
	s               []E
	width, lopsided int
}

func quicksort[E any](ctx context.Context, s []E, o order[E], cmp func(a, b E) int, grain int) error {
	_, isFunc := o.(funcOrder[E])
	return startSort(ctx, len(s), grain, func(sc scope) {
		q := &quicksorter[E]{order: o, cmp: cmp, grain: grain}
		if sc.t != nil {
			q.sortBranch = branchOf(func(sc scope, a sortArgs[E]) { q.sort(sc, a.s, a.width, a.lopsided) })
		}
		// Package slices, which finishes a funcOrder, finds patterns itself.
		if isFunc && o.finish(s, grain, false) || q.mend(sc, s) {
			return
		}
		q.sort(sc, s, sc.width(), 0)
	})
}

// sort sorts a piece. Width is the number of workers that have nothing to do
// but help with it, and lopsided counts the uneven partitions above it.
func (q *quicksorter[E]) sort(sc scope, s []E, width, lopsided int) {
	for len(s) > shortPiece {
		if sc.stopped() {
			return
		}
		if lopsided > maxLopsided {
			slices.SortFunc(s, q.cmp)
			return
		}
		if sortedPrefix(sc, s, q.order) == len(s) {
			return
		}
		at, repeated := q.choosePivot(s, 0, len(s))
		if q.order.finish(s, q.grain, repeated) {
			return
		}

		lo, hi := q.divide(sc, s, s[at], repeated, width)
		left, right := s[:lo], s[hi:]
		if max(len(left), len(right)) > len(s)-len(s)/8 {
			lopsided++
		}
		if sc.t != nil && min(len(left), len(right)) >= q.grain {
			half := (width + 1) / 2
			q.sortBranch.split(sc, sortArgs[E]{left, half, lopsided}, sortArgs[E]{right, half, lopsided})
			return
		}
		q.sort(sc, left, width, lopsided)
		s = right
	}
	q.order.finish(s, q.grain, false)
}

// divide partitions s. The elements in s[lo:hi] equal the pivot and are in
// place: all such elements if it is repeated or the least, and otherwise none.
func (q *quicksorter[E]) divide(sc scope, s []E, pivot E, repeated bool, width int) (lo, hi int) {
	// Setting the equals aside takes a second pass, over one side of the first.
	// Let that be the shorter side.
	if repeated && q.mostlyAbove(s, pivot) {
		hi = q.partition(sc, s, pivot, true, width)
		return q.partition(sc, s[:hi], pivot, false, width), hi
	}
	lo = q.partition(sc, s, pivot, false, width)
	if repeated || lo == 0 {
		return lo, lo + q.partition(sc, s[lo:], pivot, true, width)
	}
	return lo, lo
}

// mostlyAbove reports whether a sample of s has more elements above pivot than
// below it.
func (q *quicksorter[E]) mostlyAbove(s []E, pivot E) bool {
	const samples = 7
	balance := 0
	for i := range samples {
		balance += cmp.Compare(q.cmp(s[len(s)/samples*i], pivot), 0)
	}
	return balance > 0
}

// choosePivot returns the index of an element near the median of s[lo:lo+n],
// and whether the sample suggests that its value is common. It takes the
// median of three such estimates, each from a part of one third of the range.
func (q *quicksorter[E]) choosePivot(s []E, lo, n int) (at int, repeated bool) {
	third := n / 3
	var picks [3]int
	for i := range picks {
		// Scatter the samples, lest they fall in step with periodic input.
		start := lo + i*third
		hash := uint(uint64(start+len(s)) * 0x9e3779b97f4a7c15 >> (64 - bits.UintSize))
		offset, _ := bits.Mul(hash, uint(third-third/2))
		picks[i] = start + int(offset)
		if n >= 96 {
			var r bool
			picks[i], r = q.choosePivot(s, picks[i], third/2)
			repeated = repeated || r && n < 96*6
		}
	}
	a, b, c := picks[0], picks[1], picks[2]
	ab, bc := q.cmp(s[a], s[b]), q.cmp(s[b], s[c])
	if ab == 0 || bc == 0 {
		return b, true
	}
	if (ab < 0) == (bc < 0) {
		return b, repeated
	}
	ac := q.cmp(s[a], s[c])
	if (ab < 0) == (ac < 0) {
		return c, repeated || ac == 0
	}
	return a, repeated || ac == 0
}

// partition is order.partition, shared among width workers: each half is
// partitioned alone, and the two runs that meet in the middle change places.
func (q *quicksorter[E]) partition(sc scope, s []E, pivot E, orEqual bool, width int) int {
	if width < 2 || len(s) < 16*q.grain {
		return q.order.partition(sc, s, pivot, orEqual)
	}
	mid := len(s) / 2
	var left, right int
	sc.both(
		func(sc scope) { left = q.partition(sc, s[:mid], pivot, orEqual, (width+1)/2) },
		func(sc scope) { right = q.partition(sc, s[mid:], pivot, orEqual, (width+1)/2) })
	n := min(mid-left, right)
	inHalves(sc, s[left:left+n], s[mid+right-n:mid+right], exchange)
	return left + right
}

func exchange[E any](a, b []E) {
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}

// inHalves applies move to matching pieces of two slices of one length, in
// parallel. It completes even in a stopped scope.
func inHalves[E any](sc scope, a, b []E, move func(a, b []E)) {
	const grain = 1 << 15
	if sc.t == nil || len(a) < 2*grain {
		move(a, b)
		return
	}
	mid := len(a) / 2
	sc.both(
		func(sc scope) { inHalves(sc, a[:mid], b[:mid], move) },
		func(sc scope) { inHalves(sc, a[mid:], b[mid:], move) })
}

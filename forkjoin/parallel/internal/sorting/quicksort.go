package sorting

import (
	"cmp"
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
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
	partition(sc control.Scope, s []E, pivot E, orEqual bool) int

	// finish sorts s and returns true, if it has a faster way than more
	// partitioning. It always has if s is no longer than shortPiece. Repeated
	// says that s seems to hold many copies of one value.
	finish(sc control.Scope, s []E, repeated bool) bool

	// distribute divides s into many buckets that are in order, and returns
	// where each starts, and then len(s). If partitions are better, it does
	// nothing and returns nil.
	distribute(sc control.Scope, s []E) (starts []int)
}

const (
	// maxLopsided is the number of uneven partitions that a piece may descend
	// from. Only an adversary or an inconsistent comparison brings a long
	// piece that far, and package slices then sorts it in O(n log n).
	maxLopsided = 6

	// maxPivotRange bounds the sample for a pivot, which one worker takes.
	maxPivotRange = 1 << 16
)

// A quicksorter is the state shared by the pieces of one unstable sort.
type quicksorter[E any] struct {
	plan
	order order[E]
	cmp   func(a, b E) int // agrees with order; for use outside inner loops

	ascending func([]E) int // order's, since each use of a method as a value would allocate

	sortBranch control.Branch[sortArgs[E]] // nil on the caller
}

func newQuicksorter[E any](o order[E], cmp func(a, b E) int, p plan) *quicksorter[E] {
	return &quicksorter[E]{plan: p, order: o, cmp: cmp, ascending: o.ascending}
}

type sortArgs[E any] struct {
	s               []E
	width, lopsided int
}

func quicksort[E any](sc control.Scope, s []E, o order[E], cmp func(a, b E) int, p plan) {
	q := newQuicksorter(o, cmp, p)
	if sc.Task != nil {
		q.sortBranch = control.BranchOf(func(sc control.Scope, a sortArgs[E]) { q.sort(sc, a.s, a.width, a.lopsided) })
	}
	if len(s) <= q.short || !q.mend(sc, s) {
		q.sort(sc, s, q.width, 0)
	}
}

// sort sorts a piece. Width is the number of workers that have nothing to do
// but help with it, and lopsided counts the uneven partitions above it.
func (q *quicksorter[E]) sort(sc control.Scope, s []E, width, lopsided int) {
	for len(s) > q.short {
		if sc.Stopped() {
			return
		}
		if lopsided > maxLopsided {
			slices.SortFunc(s, q.cmp)
			return
		}
		if sortedPrefix(sc, s, q.ascending, q.pass) == len(s) {
			return
		}
		at, repeated := q.choosePivot(s)
		if len(s) <= q.leaf && q.order.finish(sc, s, repeated) {
			return
		}

		if width == 1 && lopsided == 0 && !repeated && sc.Task != nil {
			if starts := q.order.distribute(sc, s); starts != nil {
				q.sortBuckets(sc, s, starts)
				return
			}
		}

		lo, hi := q.divide(sc, s, s[at], repeated, width)
		left, right := s[:lo], s[hi:]
		if max(len(left), len(right)) >= len(s)-len(s)/8 {
			lopsided++
		}
		// The sides share the workers by length.
		leftWidth := 1
		if width > 1 {
			leftWidth = int((uint64(width)*uint64(len(left)) + uint64(len(s))/2) / uint64(len(s)))
			leftWidth, width = max(leftWidth, 1), max(width-leftWidth, 1)
		}
		if sc.Task != nil && min(len(left), len(right)) >= q.grain {
			q.sortBranch.Split(sc, sortArgs[E]{left, leftWidth, lopsided}, sortArgs[E]{right, width, lopsided})
			return
		}
		q.sort(sc, left, leftWidth, lopsided)
		s = right
	}
	q.order.finish(sc, s, false)
}

// sortBuckets sorts the buckets of s. The scope must be a task's.
func (q *quicksorter[E]) sortBuckets(sc control.Scope, s []E, starts []int) {
	control.Share(sc, len(starts)-1, func(sc control.Scope, c *control.Cursor) {
		for b := range c.Indexes(sc.Task) {
			bucket := s[starts[b]:starts[b+1]]
			q.sort(sc, bucket, 1, control.Bit(len(bucket) > len(s)/16))
		}
	})
}

// divide partitions s. The elements in s[lo:hi] equal the pivot and are in
// place: all such elements if it is repeated or the least, and otherwise none.
func (q *quicksorter[E]) divide(sc control.Scope, s []E, pivot E, repeated bool, width int) (lo, hi int) {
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

// choosePivot returns the index of an element near the median of s, and whether
// the sample suggests that its value is common.
func (q *quicksorter[E]) choosePivot(s []E) (at int, repeated bool) {
	return q.nearMedian(s, 0, len(s), min(len(s), maxPivotRange))
}

// nearMedian is choosePivot for s[lo:lo+n], with the sample that suits a range of the
// given length. It takes the median of three such estimates, each from a part of one
// third of the range.
func (q *quicksorter[E]) nearMedian(s []E, lo, n, length int) (at int, repeated bool) {
	third := n / 3
	var picks [3]int
	for i := range picks {
		start := lo + i*third
		picks[i] = start + scatter(start+len(s), third-third/2)
		if length >= 96 {
			var r bool
			picks[i], r = q.nearMedian(s, picks[i], third/2, length/6)
			repeated = repeated || r && length < 96*6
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

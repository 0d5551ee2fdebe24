package sorting

import (
	"slices"
	"sync"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// maxLinearMerge is the most elements merged one at a time. A longer merge is
// divided first, for a few more comparisons, which lets it be shared, be
// stopped, and copy whole stretches that do not interleave.
const maxLinearMerge = 256

// A mergesorter is the state shared by the pieces of one stable sort.
//
// A merge reads s and writes the buffer, and is copied back only once it is
// whole, so s holds exactly its elements whenever cmp is called.
type mergesorter[E any] struct {
	s      []E
	cmp    funcOrder[E]
	grain  int
	sorted int // s[:sorted] was in order to begin with

	// The buffer is as long as s, and is made by the first merge that needs it.
	// A checked sort makes it first, since once would order the branches.
	buf      []E
	once     sync.Once
	checking bool

	// Made once, since each value of a generic function is an allocation.
	copy        func(dst, src []E)
	sortBranch  control.Branch[[2]int] // lo and hi
	mergeBranch control.Branch[mergeArgs[E]]
}

type mergeArgs[E any] struct{ dst, a, b []E }

func mergesort[E any](sc control.Scope, s []E, cmp func(a, b E) int, grain int) {
	m := &mergesorter[E]{s: s, cmp: cmp, grain: grain, copy: func(dst, src []E) { copy(dst, src) }}
	m.sorted = sortedPrefix(sc, s, m.cmp.ascending)
	if sc.Task != nil {
		m.sortBranch = control.BranchOf(func(sc control.Scope, r [2]int) { m.sort(sc, r[0], r[1]) })
		m.mergeBranch = control.BranchOf(func(sc control.Scope, a mergeArgs[E]) { m.merge(sc, a.dst, a.a, a.b) })
	}
	if m.checking = sc.Checking(); m.checking {
		m.buf = make([]E, len(s))
	}
	m.sort(sc, 0, len(s))
}

// sort sorts s[lo:hi].
func (m *mergesorter[E]) sort(sc control.Scope, lo, hi int) {
	if hi <= m.sorted || sc.Stopped() {
		return
	}
	if hi-lo <= shortPiece {
		m.cmp.insert(m.s[lo:hi], max(m.sorted-lo, 1))
		return
	}
	mid := lo + (hi-lo)/2
	if sc.Task != nil && hi-mid >= m.grain && mid > m.sorted {
		m.sortBranch.Split(sc, [2]int{lo, mid}, [2]int{mid, hi})
	} else {
		m.sort(sc, lo, mid)
		m.sort(sc, mid, hi)
	}
	if !sc.Stopped() {
		m.join(sc, lo, mid, hi)
	}
}

// join merges the sorted runs s[lo:mid] and s[mid:hi] in place.
func (m *mergesorter[E]) join(sc control.Scope, lo, mid, hi int) {
	s := m.s
	if m.cmp(s[mid], s[mid-1]) >= 0 {
		return
	}
	// Leave out the elements at each end that are in place already.
	lo += countUpTo(s[lo:mid-1], s[mid], m.cmp)
	hi = mid + 1 + m.countBelow(s[mid+1:hi], s[mid-1])

	// A short overlap or a lone element needs no buffer.
	switch {
	case hi-lo <= shortPiece:
		m.cmp.insert(s[lo:hi], mid-lo)
	case hi-mid == 1:
		x := s[mid]
		copy(s[lo+1:], s[lo:mid])
		s[lo] = x
	case mid-lo == 1:
		x := s[lo]
		copy(s[lo:], s[mid:hi])
		s[hi-1] = x
	default:
		if !m.checking {
			m.once.Do(func() { m.buf = make([]E, len(s)) })
		}
		m.merge(sc, m.buf[lo:hi], s[lo:mid], s[mid:hi])
		if !sc.Stopped() {
			inHalves(sc, s[lo:hi], m.buf[lo:hi], m.copy)
		}
	}
}

// merge fills dst from the sorted slices a and b, taking from a on a tie.
func (m *mergesorter[E]) merge(sc control.Scope, dst, a, b []E) {
	switch {
	case len(a) == 0 || len(b) == 0 || m.cmp(b[0], a[len(a)-1]) >= 0:
		copy(dst[copy(dst, a):], b)
		return
	case m.cmp(b[len(b)-1], a[0]) < 0:
		copy(dst[copy(dst, b):], a)
		return
	case len(dst) <= maxLinearMerge:
		m.interleave(dst, a, b)
		return
	case sc.Stopped():
		return
	}

	// Halve the longer run, and cut the other at the same value.
	i, j := len(a)/2, len(b)/2
	if len(a) >= len(b) {
		j = m.countBelow(b, a[i])
	} else {
		i = countUpTo(a, b[j], m.cmp)
	}
	if sc.Task != nil && len(dst) >= 8*m.grain {
		m.mergeBranch.Split(sc, mergeArgs[E]{dst[:i+j], a[:i], b[:j]}, mergeArgs[E]{dst[i+j:], a[i:], b[j:]})
		return
	}
	m.merge(sc, dst[:i+j], a[:i], b[:j])
	m.merge(sc, dst[i+j:], a[i:], b[j:])
}

// interleave is merge, one element at a time.
func (m *mergesorter[E]) interleave(dst, a, b []E) {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		if m.cmp(b[j], a[i]) < 0 {
			dst[i+j] = b[j]
			j++
		} else {
			dst[i+j] = a[i]
			i++
		}
	}
	copy(dst[i+j:], a[i:])
	copy(dst[len(a)+j:], b[j:])
}

// countBelow returns how many elements of the sorted slice s are less than x.
func (m *mergesorter[E]) countBelow(s []E, x E) int {
	n, _ := slices.BinarySearchFunc(s, x, m.cmp)
	return n
}

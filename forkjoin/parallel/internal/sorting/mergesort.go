package sorting

import "github.com/magpie/magpie/forkjoin/parallel/internal/control"

// A mergesorter is the state shared by the pieces of one stable sort.
//
// A merge reads s and writes the buffer, and is copied back only once it is
// whole, so s holds exactly its elements whenever cmp is called.
type mergesorter[E any] struct {
	merger[E]
	s      []E
	sorted int // s[:sorted] was in order to begin with

	// The buffer matches s. Each block of it is made by the first merge that needs
	// it, so no worker waits while another clears it all.
	buffer [][]E

	sortBranch, copyBranch control.Branch[[2]int] // lo and hi; nil on the caller
}

func mergesort[E any](sc control.Scope, s []E, cmp func(a, b E) int, p plan) {
	sorted := sortedPrefix(sc, s, funcOrder[E](cmp).ascending, p.pass)
	if sorted == len(s) {
		return
	}
	m := &mergesorter[E]{s: s, sorted: sorted}
	m.init(sc, len(s), cmp, p)
	m.buffer, m.into = make([][]E, control.CeilDiv(len(s), m.block)), m.buffered
	if sc.Task != nil {
		m.sortBranch = control.BranchOf(func(sc control.Scope, r [2]int) { m.sort(sc, r[0], r[1]) })
		m.copyBranch = control.BranchOf(func(sc control.Scope, r [2]int) { m.copyBack(sc, r[0], r[1]) })
	}
	m.sort(sc, 0, len(s))
}

// buffered returns the buffer for s[lo:hi], which is within one block.
func (m *mergesorter[E]) buffered(lo, hi int) []E {
	b := lo / m.block
	start := b * m.block
	if m.buffer[b] == nil {
		m.buffer[b] = make([]E, min(m.block, len(m.s)-start))
	}
	return m.buffer[b][lo-start : hi-start]
}

// sort sorts s[lo:hi], which starts a block or is within one.
func (m *mergesorter[E]) sort(sc control.Scope, lo, hi int) {
	if hi <= m.sorted || sc.Stopped() {
		return
	}
	mid, shared := lo+(hi-lo)/2, hi-lo > m.block
	if shared {
		mid = lo + control.CeilDiv(hi-lo, m.block)/2*m.block
	} else if hi-lo <= m.short {
		m.cmp.insert(m.s[lo:hi], max(m.sorted-lo, 1))
		return
	}
	if shared && mid > m.sorted {
		m.sortBranch.Split(sc, [2]int{lo, mid}, [2]int{mid, hi})
	} else {
		m.sort(sc, lo, mid)
		m.sort(sc, mid, hi)
	}
	if !sc.Stopped() {
		m.join(sc, lo, mid, hi, shared)
	}
}

// join merges the sorted runs s[lo:mid] and s[mid:hi] in place. Unless they are
// shared, they are within one block.
func (m *mergesorter[E]) join(sc control.Scope, lo, mid, hi int, shared bool) {
	s := m.s
	if m.cmp(s[mid], s[mid-1]) >= 0 {
		return
	}
	// Leave out the elements at each end that are in place already.
	lo += countUpTo(s[lo:mid-1], s[mid], m.cmp)
	hi = mid + 1 + m.countBelow(s[mid+1:hi], s[mid-1])

	// A short overlap or a lone element needs no buffer.
	switch {
	case hi-lo <= m.short:
		m.cmp.insert(s[lo:hi], mid-lo)
	case hi-mid == 1:
		m.push(sc, s[lo:hi], s[mid], true)
	case mid-lo == 1:
		m.push(sc, s[lo:hi], s[lo], false)
	case shared:
		if m.merge(sc, lo, s[lo:mid], s[mid:hi]); !sc.Stopped() {
			m.copyBack(sc, lo, hi)
		}
	default:
		buf := m.buffered(lo, hi)
		if m.fill(sc, buf, s[lo:mid], s[mid:hi]); !sc.Stopped() {
			copy(s[lo:hi], buf)
		}
	}
}

// copyBack copies s[lo:hi] from the buffer, even if the scope stops.
func (m *mergesorter[E]) copyBack(sc control.Scope, lo, hi int) {
	if first, last := lo/m.block, (hi-1)/m.block; first == last {
		copy(m.s[lo:hi], m.buffered(lo, hi))
	} else if mid := (first + last + 1) / 2 * m.block; hi-lo < 4*m.pass {
		m.copyBack(sc, lo, mid)
		m.copyBack(sc, mid, hi)
	} else {
		m.copyBranch.Split(sc, [2]int{lo, mid}, [2]int{mid, hi})
	}
}

// push puts x at the front of s or at its back, and drops the element at the other
// end. It completes even if the scope stops.
func (m *mergesorter[E]) push(sc control.Scope, s []E, x E, front bool) {
	switch {
	case sc.Task != nil && len(s) >= 8*m.pass:
		m.pushHalves(sc, s, x, front)
	case front:
		copy(s[1:], s)
		s[0] = x
	default:
		copy(s, s[1:])
		s[len(s)-1] = x
	}
}

func (m *mergesorter[E]) pushHalves(sc control.Scope, s []E, x E, front bool) {
	mid := len(s) / 2
	a, b := s[mid], x
	if front {
		a, b = x, s[mid-1]
	}
	sc.Both(
		func(sc control.Scope) { m.push(sc, s[:mid], a, front) },
		func(sc control.Scope) { m.push(sc, s[mid:], b, front) })
}

package sorting

import (
	"context"
	"math/bits"
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

const (
	// maxLinearMerge is the most elements merged one at a time. A longer merge is
	// divided first, for a few more comparisons, which lets it be stopped, and copy
	// whole stretches that do not interleave.
	maxLinearMerge = 256

	// maxMergeBlock trades the searches that cut a merge into blocks against the
	// time that one block holds up the rest.
	maxMergeBlock = 1 << 13
)

// A merger merges into an output that is cut into blocks. No two workers write
// to one block at once.
type merger[E any] struct {
	plan
	cmp   funcOrder[E]
	block int
	into  func(lo, hi int) []E // gives part of one block of the output

	mergeBranch control.Branch[mergeArgs[E]] // nil on the caller
}

type mergeArgs[E any] struct {
	at   int
	a, b []E
}

// init prepares m for an output of n elements.
func (m *merger[E]) init(sc control.Scope, n int, cmp func(a, b E) int, p plan) {
	m.plan, m.cmp, m.block = p, cmp, max(n, 1)
	if sc.Task != nil {
		// The allocator wastes least on a power of two.
		m.block = 1 << (bits.Len(uint(min(max(n/(8*sc.Width()), p.grain), maxMergeBlock))) - 1)
		m.mergeBranch = control.BranchOf(func(sc control.Scope, a mergeArgs[E]) { m.merge(sc, a.at, a.a, a.b) })
	}
}

// Merge is parallel.MergeFunc.
func Merge[E any](ctx context.Context, a, b []E, cmp func(a, b E) int) ([]E, error) {
	sample, n := a, len(a)+len(b)
	if len(b) > len(a) {
		sample = b
	}
	var out []E
	err := withComparison(ctx, n, sample, cmp, func(sc control.Scope, p plan) {
		out = make([]E, n)
		m := &merger[E]{into: func(lo, hi int) []E { return out[lo:hi] }}
		m.init(sc, n, cmp, p.on(sc, n))
		m.merge(sc, 0, a, b)
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

// merge fills the output, from the given index, with the sorted slices a and b. It
// takes from a on a tie.
func (m *merger[E]) merge(sc control.Scope, at int, a, b []E) {
	n := len(a) + len(b)
	first, last := at/m.block, (at+n-1)/m.block
	if first >= last {
		m.fill(sc, m.into(at, at+n), a, b)
		return
	}
	if sc.Stopped() {
		return
	}
	// Of the k elements before the middle block, i come from a.
	k := (first+last+1)/2*m.block - at
	i, hi := max(k-len(b), 0), min(k, len(a))
	for i < hi {
		if mid := i + (hi-i)/2; m.cmp(b[k-mid-1], a[mid]) < 0 {
			hi = mid
		} else {
			i = mid + 1
		}
	}
	if n >= m.pass {
		m.mergeBranch.Split(sc, mergeArgs[E]{at, a[:i], b[:k-i]}, mergeArgs[E]{at + k, a[i:], b[k-i:]})
		return
	}
	m.merge(sc, at, a[:i], b[:k-i])
	m.merge(sc, at+k, a[i:], b[k-i:])
}

// fill is merge within one block.
func (m *merger[E]) fill(sc control.Scope, dst, a, b []E) {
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
	m.fill(sc, dst[:i+j], a[:i], b[:j])
	m.fill(sc, dst[i+j:], a[i:], b[j:])
}

// interleave is fill, one element at a time.
func (m *merger[E]) interleave(dst, a, b []E) {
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
func (m *merger[E]) countBelow(s []E, x E) int {
	n, _ := slices.BinarySearchFunc(s, x, m.cmp)
	return n
}

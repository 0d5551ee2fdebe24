package main

import (
	"slices"

	"github.com/magpie/magpie/forkjoin"
)

// cutoff is the size below which the work is done serially. It keeps tasks long
// enough to time.
const cutoff = 8192

// A merging is the job of merging the sorted slices a and b into dst.
type merging struct{ dst, a, b []int }

type merger func(*forkjoin.Task, merging)

// A sorting is the job of sorting dst. It starts out equal to scratch.
type sorting struct {
	dst, scratch []int
	merge        merger
}

func mergeSort(t *forkjoin.Task, s sorting) {
	if len(s.dst) <= cutoff {
		slices.Sort(s.dst)
		return
	}
	mid := len(s.dst) / 2
	a, b := s.scratch[:mid], s.scratch[mid:]
	forkjoin.SplitDo(t, mergeSort, sorting{a, s.dst[:mid], s.merge}, sorting{b, s.dst[mid:], s.merge})
	t.SetName("merge") // or its time would be charged to mergeSort
	s.merge(t, merging{s.dst, a, b})
}

func serialMerge(_ *forkjoin.Task, m merging) {
	i, j := 0, 0
	for i < len(m.a) && j < len(m.b) {
		if m.b[j] < m.a[i] {
			m.dst[i+j] = m.b[j]
			j++
		} else {
			m.dst[i+j] = m.a[i]
			i++
		}
	}
	copy(m.dst[i+j:], m.a[i:])
	copy(m.dst[i+j:], m.b[j:])
}

// parallelMerge cuts both inputs at the median of the longer, which leaves two
// merges that share nothing.
func parallelMerge(t *forkjoin.Task, m merging) {
	if len(m.dst) <= cutoff {
		serialMerge(t, m)
		return
	}
	if len(m.a) < len(m.b) {
		m.a, m.b = m.b, m.a
	}
	i := len(m.a) / 2
	j, _ := slices.BinarySearch(m.b, m.a[i])
	forkjoin.SplitDo(t, parallelMerge, merging{m.dst[:i+j], m.a[:i], m.b[:j]}, merging{m.dst[i+j:], m.a[i:], m.b[j:]})
}

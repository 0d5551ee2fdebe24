package jobs

import (
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
)

// A Span is the leaves lo to hi-1 of a binary SplitDo.
type Span struct {
	lo, hi int
	leaf   func(i int)
}

// Leaves is the span that calls leaf for each index below n.
func Leaves(n int, leaf func(i int)) Span { return Span{0, n, leaf} }

func (s Span) halves() (Span, Span) {
	mid := (s.lo + s.hi) / 2
	return Span{s.lo, mid, s.leaf}, Span{mid, s.hi, s.leaf}
}

// Visit runs the leaves of s by SplitDo.
func Visit(t *forkjoin.Task, s Span) {
	if s.hi-s.lo == 1 {
		s.leaf(s.lo)
		return
	}
	a, b := s.halves()
	forkjoin.SplitDo(t, Visit, a, b)
}

// VisitCount is Visit by Split, and returns the number of leaves.
func VisitCount(t *forkjoin.Task, s Span) int {
	if s.hi-s.lo == 1 {
		s.leaf(s.lo)
		return 1
	}
	a, b := s.halves()
	x, y := forkjoin.Split(t, VisitCount, a, b)
	return x + y
}

// VisitAll returns a function that runs n leaves on p.
func VisitAll(p *forkjoin.Pool, n int, leaf func(int)) func() error {
	return harness.CheckedRun(p, n, func(t *forkjoin.Task) (int, error) { return VisitCount(t, Span{0, n, leaf}), nil })
}

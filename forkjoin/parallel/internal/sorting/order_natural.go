package sorting

import (
	"cmp"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// naturalOrder is the part of an order that numbers and strings share: that of
// the < operator, with NaNs first.
type naturalOrder[E cmp.Ordered] struct{}

func (naturalOrder[E]) ascending(s []E) int {
	// Four at a time, or this loop would be slower than that of package slices.
	rest := s
	for len(rest) > 4 && rest[0] <= rest[1] && rest[1] <= rest[2] && rest[2] <= rest[3] && rest[3] <= rest[4] {
		rest = rest[4:]
	}
	for i := len(s) - len(rest) + 1; i < len(s); i++ {
		if !(s[i] >= s[i-1]) && cmp.Less(s[i], s[i-1]) {
			return i
		}
	}
	return len(s)
}

func (naturalOrder[E]) partition(sc control.Scope, s []E, pivot E, orEqual bool) int {
	const stride = 16 * control.PollEvery // these comparisons are known to be quick
	front := 0
	for next := 0; next < len(s) && !sc.Stopped(); next += stride {
		front = sweep(s[:next+min(stride, len(s)-next)], front, next, pivot, orEqual)
	}
	return front
}

// sweep extends a partition of s[:next], in which s[:front] is the front part,
// to all of s, and returns the new front. It has no branch to mispredict: it
// swaps every element with the first of the back part, and then adds the result
// of the comparison to front. That is negated so that NaNs count as small.
func sweep[E cmp.Ordered](s []E, front, next int, pivot E, orEqual bool) int {
	switch {
	case pivot != pivot: // NaN: nothing is less, and only NaNs are equal
		for i := next; i < len(s) && orEqual; i++ {
			x := s[i]
			s[i], s[front] = s[front], x
			front += control.Bit(x != x)
		}
	case orEqual:
		for i := next; i < len(s); i++ {
			x := s[i]
			s[i], s[front] = s[front], x
			front += control.Bit(!(x > pivot))
		}
	default:
		for i := next; i < len(s); i++ {
			x := s[i]
			s[i], s[front] = s[front], x
			front += control.Bit(!(x >= pivot))
		}
	}
	return front
}

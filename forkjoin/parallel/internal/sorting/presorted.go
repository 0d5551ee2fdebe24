package sorting

import (
	"math"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// scan is ascending(s), cut short if the scope stops.
func scan[E any](sc control.Scope, s []E, ascending func([]E) int) int {
	for lo := 0; ; lo += control.PollEvery {
		hi := min(lo+control.PollEvery+1, len(s))
		n := lo + ascending(s[lo:hi])
		if n < hi || n == len(s) || sc.Stopped() {
			return n
		}
	}
}

// sortedPrefix is scan in parallel, in pieces of the given length. It looks at
// growing windows, so its work follows the length of the prefix and not that of s.
func sortedPrefix[E any](sc control.Scope, s []E, ascending func([]E) int, pass int) int {
	if sc.Task == nil || len(s)/2 < pass {
		return scan(sc, s, ascending)
	}
	n := scan(sc, s[:pass], ascending)
	if n < pass {
		return n
	}
	var halves control.Recursion[[]E, int]
	prefix := func(sc control.Scope, s []E) int {
		if len(s) <= 2*pass {
			return scan(sc, s, ascending)
		}
		mid := len(s) / 2
		front, back := halves.Split(sc, s[:mid+1], s[mid:])
		if front <= mid {
			return front
		}
		return mid + back
	}
	halves = control.RecursionOf(prefix)
	for end := n; n == end && n < len(s) && !sc.Stopped(); {
		end += min(len(s)-end, 7*min(end, math.MaxInt/7))
		n += prefix(sc, s[n-1:end]) - 1
	}
	return n
}

// looksReversed reports whether a sample of s is mostly in descending order.
func (q *quicksorter[E]) looksReversed(s []E) bool {
	pairs := min(8, len(s)-1)
	step := (len(s) - 1) / pairs
	up, down := 0, 0
	for i := 0; i < pairs && up < 2; i++ {
		if c := q.cmp(s[i*step], s[(i+1)*step]); c < 0 {
			up++
		} else if c > 0 {
			down++
		}
	}
	return down > 6*up
}

func reverse[E any](sc control.Scope, s []E, pass int) {
	spread(sc, len(s)/2, pass, func(_ control.Scope, lo, hi int) {
		front, back := s[lo:hi], s[len(s)-hi:len(s)-lo]
		for i, j := 0, len(back)-1; i < len(front); i, j = i+1, j-1 {
			front[i], back[j] = back[j], front[i]
		}
	})
}

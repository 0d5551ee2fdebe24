package sorting

import (
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// sortedPrefix is ascending(s), cut short if the scope stops.
func sortedPrefix[E any](sc control.Scope, s []E, ascending func([]E) int) int {
	for lo := 0; ; lo += control.PollEvery {
		hi := min(lo+control.PollEvery+1, len(s))
		n := lo + ascending(s[lo:hi])
		if n < hi || n == len(s) || sc.Stopped() {
			return n
		}
	}
}

// looksReversed reports whether a sample of s is mostly in descending order.
func (q *quicksorter[E]) looksReversed(s []E) bool {
	const pairs = 8
	step := (len(s) - 1) / pairs
	up, down := 0, 0
	for i := 0; i < pairs && up < 2; i++ {
		if c := q.cmp(s[i*step], s[(i+1)*step]); c < 0 {
			up++
		} else if c > 0 {
			down++
		}
	}
	return down > (pairs-2)*up
}

// mend sorts s in one pass if few of its elements are out of ascending or
// descending order, and reports whether it did. It lifts out both members of
// each pair that is the wrong way round, since either may be the culprit, and
// later merges these strays back.
func (q *quicksorter[E]) mend(sc control.Scope, s []E) bool {
	if q.looksReversed(s) {
		slices.Reverse(s)
	}
	kept := sortedPrefix(sc, s, q.order.ascending)
	if kept == len(s) {
		return true
	}

	// Throughout, s[:kept] is sorted and is followed by a gap that the strays
	// would just fill. However mend ends, they do.
	const slack = 12
	strays := make([]E, 0, slack)
	defer func() { copy(s[kept:], strays) }()

	for next := kept; next < len(s); next = kept + len(strays) {
		switch {
		case sc.Stopped():
			return false
		case kept == 0 || q.cmp(s[next], s[kept-1]) >= 0:
			kept += copy(s[kept:], s[next:next+sortedPrefix(sc, s[next:], q.order.ascending)])
		case len(strays) >= slack+next/16:
			return false
		default:
			strays = append(strays, s[kept-1], s[next])
			kept--
		}
	}

	q.sort(sc, strays, q.order.width(sc), 0)
	for n := len(strays); n > 0 && !sc.Stopped(); n-- {
		x := strays[n-1]
		// Search back in growing steps, from the distance to be expected.
		lo, hi := kept, kept
		for step := kept/n + 1; lo > 0; step *= 2 {
			if lo = max(hi-step, 0); q.cmp(x, s[lo]) >= 0 {
				break
			}
			hi = lo
		}
		at := lo + countUpTo(s[lo:hi], x, q.cmp)
		copy(s[at+n:], s[at:kept])
		s[at+n-1] = x
		kept, strays = at, strays[:n-1]
	}
	return true
}

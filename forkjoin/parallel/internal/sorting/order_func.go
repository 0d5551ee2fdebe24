package sorting

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// funcOrder is the order that a comparison function gives.
type funcOrder[E any] func(a, b E) int

func (cmp funcOrder[E]) ascending(s []E) int {
	for i := 1; i < len(s); i++ {
		if cmp(s[i], s[i-1]) < 0 {
			return i
		}
	}
	return len(s)
}

func (cmp funcOrder[E]) partition(sc control.Scope, s []E, pivot E, orEqual bool) int {
	if cmp.large() || cmp.hasRuns(s) {
		return cmp.closeIn(sc, s, pivot, orEqual)
	}
	front := 0
	for next := 0; next < len(s) && !sc.Stopped(); next += control.PollEvery {
		front = cmp.sweep(s[:next+min(control.PollEvery, len(s)-next)], front, next, pivot, orEqual)
	}
	return front
}

// large reports whether elements are too large to sweep, which moves them all.
func (funcOrder[E]) large() bool { return unsafe.Sizeof(*new(E)) > 32 }

// hasRuns reports whether s seems to be made of sorted runs. A sweep would break
// them up, and the processor could no longer predict the branches of cmp.
func (cmp funcOrder[E]) hasRuns(s []E) bool {
	const run = 7
	if len(s) < 2*run {
		return false
	}
	s = s[len(s)/4:][:run]
	falling := cmp(s[1], s[0]) < 0
	for i := 2; i < run; i++ {
		if cmp(s[i], s[i-1]) < 0 != falling {
			return false
		}
	}
	return true
}

// closeIn partitions from both ends, so it moves only the elements that are on
// the wrong side and leaves sorted stretches sorted.
func (cmp funcOrder[E]) closeIn(sc control.Scope, s []E, pivot E, orEqual bool) int {
	limit := control.Bit(orEqual) // x belongs in front if cmp(x, pivot) < limit
	lo, hi := 0, len(s)           // s[:lo] and s[hi:] are done
	for {
		// Each end advances as far as its mark, at most, between polls.
		loMark, hiMark := lo+control.PollEvery/2, hi-control.PollEvery/2
		for lo < loMark && hi > hiMark {
			for end := min(hi, loMark); lo < end && cmp(s[lo], pivot) < limit; {
				lo++
			}
			if lo == hi {
				return lo
			}
			if lo == loMark {
				break
			}
			for end := max(lo+1, hiMark); hi > end && cmp(s[hi-1], pivot) >= limit; {
				hi--
			}
			if hi == lo+1 {
				return lo
			}
			if hi == hiMark {
				break
			}
			hi--
			s[lo], s[hi] = s[hi], s[lo]
			lo++
		}
		if sc.Stopped() {
			return lo
		}
	}
}

// sweep is the function of that name, for a comparison. It adds no branch to
// those that cmp has, so if cmp has none it is twice as fast as package slices.
func (cmp funcOrder[E]) sweep(s []E, front, next int, pivot E, orEqual bool) int {
	const sign = bits.UintSize - 1
	if orEqual {
		for i := next; i < len(s); i++ {
			s[i], s[front] = s[front], s[i]
			front += int(^uint(cmp(pivot, s[front])) >> sign)
		}
		return front
	}
	for i := next; i < len(s); i++ {
		s[i], s[front] = s[front], s[i]
		front += int(uint(cmp(s[front], pivot)) >> sign)
	}
	return front
}

// finish leaves patterns to package slices, which is good at them.
func (cmp funcOrder[E]) finish(_ control.Scope, s []E, repeated bool) bool {
	switch {
	case len(s) <= compareGrain && cmp.hasRuns(s):
		slices.SortFunc(s, cmp)
	case len(s) > serialGrains*costlyGrain:
		return false
	case repeated || cmp.large():
		slices.SortFunc(s, cmp)
	default:
		cmp.sweepSort(s)
	}
	return true
}

// sweepSort is a quicksort with none of the precautions that a long piece repays.
func (cmp funcOrder[E]) sweepSort(s []E) {
	for len(s) > shortPiece {
		at := cmp.median(s, len(s)/4, len(s)/2, len(s)-len(s)/4)
		s[0], s[at] = s[at], s[0]
		lo := cmp.sweep(s[1:], 0, 0, s[0], false)
		s[0], s[lo] = s[lo], s[0]
		hi := lo + 1
		if lo == 0 {
			hi = cmp.sweep(s, hi, hi, s[0], true)
		}
		cmp.sweepSort(s[:lo])
		s = s[hi:]
	}
	cmp.insert(s, 1)
}

// median returns whichever of a, b and c indexes the middle element.
func (cmp funcOrder[E]) median(s []E, a, b, c int) int {
	switch ab := cmp(s[a], s[b]) < 0; {
	case ab == (cmp(s[b], s[c]) < 0):
		return b
	case ab == (cmp(s[a], s[c]) < 0):
		return c
	default:
		return a
	}
}

// insert extends the sorted run s[:sorted] to all of s, by stable insertion.
func (cmp funcOrder[E]) insert(s []E, sorted int) {
	for next := sorted; next < len(s); next++ {
		for i := next; i > 0 && cmp(s[i], s[i-1]) < 0; i-- {
			s[i-1], s[i] = s[i], s[i-1]
		}
	}
}

func (funcOrder[E]) distribute(control.Scope, []E) []int { return nil }

// countUpTo returns how many elements of the sorted slice s do not exceed x.
func countUpTo[E any](s []E, x E, cmp func(a, b E) int) int {
	lo, hi := 0, len(s)
	for lo < hi {
		if mid := lo + (hi-lo)/2; cmp(x, s[mid]) < 0 {
			hi = mid
		} else {
			lo = mid + 1
		}
	}
	return lo
}

package parallel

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

// partition closes in from both ends, so it moves only the elements that are
// on the wrong side and leaves sorted stretches sorted.
func (cmp funcOrder[E]) partition(sc scope, s []E, pivot E, orEqual bool) int {
	limit := bit(orEqual) // x belongs in front if cmp(x, pivot) < limit
	lo, hi := 0, len(s)   // s[:lo] and s[hi:] are done
	for {
		// Each end advances as far as its mark, at most, between polls.
		loMark, hiMark := lo+pollEvery/2, hi-pollEvery/2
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
		if sc.stopped() {
			return lo
		}
	}
}

func (cmp funcOrder[E]) finish(_ scope, s []E, _ bool) bool {
	if len(s) > shortPiece {
		return false
	}
	cmp.insert(s, 1)
	return true
}

// insert extends the sorted run s[:sorted] to all of s, by stable insertion.
func (cmp funcOrder[E]) insert(s []E, sorted int) {
	for next := sorted; next < len(s); next++ {
		for i := next; i > 0 && cmp(s[i], s[i-1]) < 0; i-- {
			s[i-1], s[i] = s[i], s[i-1]
		}
	}
}

// The plan for a funcOrder is the same on any pool, since it decides the order
// of equal elements.
func (funcOrder[E]) width(scope) int    { return 64 }
func (funcOrder[E]) shortestChunk() int { return 512 }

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

// bit returns 1 for true and 0 for false. It compiles without a branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

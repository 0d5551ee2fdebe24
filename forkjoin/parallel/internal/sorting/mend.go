package sorting

import (
	"slices"
	"sort"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Mending sorts a slice in linear time if few of its elements are out of order:
//
//  1. Each chunk sets aside both members of every pair that is the wrong way
//     round, since either may be the culprit. What it keeps is a sorted run.
//  2. The same is done where runs meet, so that together they are in order.
//  3. The strays are copied and sorted, and each finds its place in a run.
//  4. The runs move to make room for them (splice.go).
const (
	// mendChunks bounds the chunks, since step 2 is serial.
	mendChunks = 256

	// Mending gives up if more than a sixteenth of the elements are strays, and a
	// chunk gives up at an eighth of those that it has seen. Each allows slack more.
	slack = 12

	// placeGrain is the most strays that one worker places without sharing them.
	// Each costs a few cache misses.
	placeGrain = 256
)

// A run is the sorted part of a chunk, s[lo:hi].
type run struct {
	lo, hi int
	before int // the strays that earlier chunks hold; after step 3, that go in earlier runs
}

// mend sorts s if it is nearly in ascending or descending order, and reports
// whether it did.
func (q *quicksorter[E]) mend(sc control.Scope, s []E) bool {
	if q.looksReversed(s) {
		reverse(sc, s, q.pass)
	}
	size := max(control.CeilDiv(len(s), mendChunks), min(q.chunk, 4*compareGrain))
	runs := make([]run, control.CeilDiv(len(s), size))
	chunk := func(i int) (lo, hi int) { return i * size, i*size + min(size, len(s)-i*size) }
	spread(sc, len(runs), q.pass/size, func(sc control.Scope, i, end int) {
		for ; i < end && !sc.Stopped(); i++ {
			lo, hi := chunk(i)
			runs[i] = run{lo: lo, hi: lo + q.sift(sc, s[lo:hi])}
		}
	})
	most := min(slack+len(s)/16, len(s)-1)
	if sc.Stopped() || countStrays(runs, size, len(s)) > most {
		return false
	}
	q.stitch(sc, s, runs)
	n := countStrays(runs, size, len(s))
	if n == 0 || n > most {
		return n == 0
	}

	strays := make([]E, n)
	spread(sc, len(runs), len(runs)/max(n/q.grain, 1), func(_ control.Scope, i, end int) {
		for ; i < end; i++ {
			lo, hi := chunk(i)
			r := runs[i]
			copy(strays[r.before+copy(strays[r.before:], s[lo:r.lo]):], s[r.hi:hi])
		}
	})
	q.sort(sc, strays, q.width, 0)
	runs = slices.DeleteFunc(runs, func(r run) bool { return r.lo == r.hi })
	if ranks := q.place(sc, s, runs, strays); !sc.Stopped() {
		splice(sc, s, runs, strays, ranks, q.pass)
	}
	return true
}

// sift is step 1. It moves a sorted run to the front of s, and returns its length.
func (q *quicksorter[E]) sift(sc control.Scope, s []E) (kept int) {
	kept = scan(sc, s, q.ascending)
	for next := kept; next < len(s) && !sc.Stopped(); { // s[kept:next] are strays
		switch {
		case kept == 0 || q.cmp(s[next], s[kept-1]) >= 0:
			n := scan(sc, s[next:], q.ascending)
			exchange(s[kept:kept+n], s[next:])
			kept, next = kept+n, next+n
		case next-kept >= slack+next/8:
			return kept
		default:
			kept, next = kept-1, next+1
		}
	}
	return kept
}

// countStrays returns how many of n elements are in no run, and sets before in
// each. The runs are those of chunks of the given size.
func countStrays(runs []run, size, n int) int {
	kept := 0
	for i := range runs {
		runs[i].before = i*size - kept
		kept += runs[i].hi - runs[i].lo
	}
	return n - kept
}

// stitch is step 2. It shortens the runs.
func (q *quicksorter[E]) stitch(sc control.Scope, s []E, runs []run) {
	last := 0 // the latest run so far that is not empty, or -1
	for i := 1; i < len(runs) && !sc.Stopped(); i++ {
		b := &runs[i]
		for b.lo < b.hi && last >= 0 {
			a := &runs[last]
			if a.lo == a.hi {
				last--
				continue
			}
			inOrder := func(k int) bool { return q.cmp(s[b.lo+k], s[a.hi-1-k]) >= 0 }
			if inOrder(0) {
				break
			}
			k := max(sort.Search(min(a.hi-a.lo, b.hi-b.lo), inOrder), 1)
			a.hi, b.lo = a.hi-k, b.lo+k
		}
		if b.lo < b.hi {
			last = i
		}
	}
}

// place ends step 3. It shares the sorted strays among the runs, and returns for
// each how many elements of its run go before it. Those never fall within a run,
// even if the comparison is inconsistent.
func (q *quicksorter[E]) place(sc control.Scope, s []E, runs []run, strays []E) (ranks []uint32) {
	type pairing struct {
		runs     []run
		from, to int // strays
		lo, hi   int // what is left of a lone run
	}
	of := func(runs []run, from, to int) pairing { return pairing{runs, from, to, runs[0].lo, runs[0].hi} }
	ranks = make([]uint32, len(strays))
	grain := min(q.grain, placeGrain)
	var both control.Branch[pairing]
	var divide func(control.Scope, pairing)
	divide = func(sc control.Scope, p pairing) {
		var a, b pairing
		switch mid := len(p.runs) / 2; {
		case sc.Stopped():
			return
		case mid > 0:
			cut := p.from + countUpTo(strays[p.from:p.to], s[p.runs[mid].lo], q.cmp)
			p.runs[mid].before = cut
			a, b = of(p.runs[:mid], p.from, cut), of(p.runs[mid:], cut, p.to)
		case p.to-p.from < grain:
			q.rank(s[p.lo:p.hi], strays[p.from:p.to], ranks[p.from:p.to], p.lo-p.runs[0].lo)
			return
		default:
			i := p.from + (p.to-p.from)/2
			cut := p.lo + countUpTo(s[p.lo:p.hi], strays[i], q.cmp)
			ranks[i] = uint32(cut - p.runs[0].lo)
			a, b = pairing{p.runs, p.from, i, p.lo, cut}, pairing{p.runs, i + 1, p.to, cut, p.hi}
		}
		if sc.Task != nil && p.to-p.from >= grain {
			both.Split(sc, a, b)
		} else {
			divide(sc, a)
			divide(sc, b)
		}
	}
	if sc.Task != nil {
		both = control.BranchOf(divide)
	}
	runs[0].before = 0
	divide(sc, of(runs, 0, len(strays)))
	return ranks
}

// rank sets ranks[i] to base plus the number of elements of s that do not exceed
// strays[i]. Both are sorted.
func (q *quicksorter[E]) rank(s, strays []E, ranks []uint32, base int) {
	for i, x := range strays {
		// Even steps, of a part of the distance to be expected, let the processor fetch
		// ahead. If those do not get there, the steps grow.
		const steps = 6
		lo, hi := 0, 0
		for step, taken := len(s)/(len(strays)-i)/steps+1, 0; hi < len(s); taken++ {
			step <<= control.Bit(taken > 2*steps)
			if hi = min(lo+step, len(s)); q.cmp(x, s[hi-1]) < 0 {
				hi--
				break
			}
			lo = hi
		}
		n := lo + countUpTo(s[lo:hi], x, q.cmp)
		s, base = s[n:], base+n
		ranks[i] = uint32(base)
	}
}

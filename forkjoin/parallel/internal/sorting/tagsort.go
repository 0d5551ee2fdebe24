package sorting

import (
	"cmp"
	"math/bits"
	"sort"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// A tag is one word that stands for an element: the leading bits of its key above
// its index. Sorting tags is as quick as sorting numbers, and the index keeps it
// stable. Tags that tie are given the next bits of their keys, and sorted again.

// tagKeys are the keys of a sort by tags.
type tagKeys interface {
	// tag puts, above the bits of index in each tag, the first bits at which
	// the tags' keys differ. They are known to share skip bytes. It returns how
	// many bytes the keys that now tie will share, and whether they are equal.
	tag(sc control.Scope, tags []uint64, index uint64, skip int) (shared int, equal bool)

	compare(i, j uint64) int
}

// A tagSorter is the state shared by the pieces of sorts by tags.
type tagSorter struct {
	tiesBranch control.Branch[tagged] // nil on the caller
}

// A tagged is some neighbouring tags of one sort.
type tagged struct {
	tags  []uint64
	keys  tagKeys
	index uint64 // the bits of a tag that hold the index
	skip  int    // leading bytes shared by keys that tie
	stuck int    // rounds that have left most of these tags tied
}

const (
	// maxStuck bounds the rounds for keys that keep tying, as they do when each
	// round tells only a few from the rest. Comparisons then take over.
	maxStuck = 6

	// fewTies is the longest run of ties that is left to insertion sort.
	fewTies = 8
)

func newTagSorter(sc control.Scope) *tagSorter {
	ts := new(tagSorter)
	if sc.Task != nil {
		ts.tiesBranch = control.BranchOf(ts.breakTies)
	}
	return ts
}

// indexBitsFor returns the bits of a tag that can hold any index below n.
func indexBitsFor(n int) uint64 { return 1<<bits.Len(uint(n)) - 1 }

// sort puts tags, which are ascending indexes, in the stable order of their keys.
// Even if the scope stops, each index is still in the given bits of one tag.
func (ts *tagSorter) sort(sc control.Scope, tags []uint64, index uint64, keys tagKeys) {
	ts.round(sc, tagged{tags: tags, keys: keys, index: index})
}

// round sorts tags whose keys have tied so far, and which are in order of index.
func (ts *tagSorter) round(sc control.Scope, g tagged) {
	if len(g.tags) <= fewTies {
		for next := 1; next < len(g.tags); next++ {
			for t := g.tags[:next+1]; len(t) > 1 && g.compare(t[len(t)-1], t[len(t)-2]) < 0; t = t[:len(t)-1] {
				t[len(t)-1], t[len(t)-2] = t[len(t)-2], t[len(t)-1]
			}
		}
		return
	}
	if g.stuck > maxStuck {
		compare := g.compare
		quicksort(sc, g.tags, funcOrder[uint64](compare), compare, compareGrain)
		return
	}
	var equal bool
	g.skip, equal = g.keys.tag(sc, g.tags, g.index, g.skip)
	switch {
	case sortedPrefix(sc, g.tags, naturalOrder[uint64]{}.ascending) == len(g.tags):
	case len(g.tags) <= crowded:
		settle(g.tags, g.tags)
	case len(g.tags) <= maxDeal:
		// Dealing is stable, so equal keys need no more work, unlike after a partition.
		d := dealers.get(sc)
		deal(d, g.tags, len(g.tags))
		dealers.put(sc, d)
	default:
		quicksort(sc, g.tags, numberOrder[uint64]{}, cmp.Compare[uint64], numberGrain)
	}
	if !equal {
		ts.breakTies(sc, g)
	}
}

func (g tagged) compare(a, b uint64) int {
	a, b = a&g.index, b&g.index
	if c := g.keys.compare(a, b); c != 0 {
		return c
	}
	return cmp.Compare(a, b)
}

// breakTies gives each run of ties in the sorted tags another round.
func (ts *tagSorter) breakTies(sc control.Scope, g tagged) {
	tags := g.tags
	if sc.Stopped() {
		return
	}
	if sc.Task != nil && len(tags) > 2*maxDeal {
		// Cut at the nearer end of the middle run, unless it is all there is.
		middle := tags[len(tags)/2]
		cut := sort.Search(len(tags), func(i int) bool { return tags[i] >= middle&^g.index })
		if end := sort.Search(len(tags), func(i int) bool { return tags[i] > middle|g.index }); len(tags)-end > cut {
			cut = end
		}
		if cut > 0 {
			left, right := g, g
			left.tags, right.tags = tags[:cut], tags[cut:]
			ts.tiesBranch.Split(sc, left, right)
			return
		}
	}
	for hi := 1; hi < len(tags); hi++ {
		if tags[hi]^tags[hi-1] > g.index {
			continue
		}
		lo := hi - 1
		for hi < len(tags) && tags[hi]^tags[lo] <= g.index {
			hi++
		}
		run := g
		run.tags = tags[lo:hi]
		run.stuck += control.Bit(hi-lo >= len(tags)-len(tags)/8)
		ts.round(sc, run)
	}
}

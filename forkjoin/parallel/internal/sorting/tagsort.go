package sorting

import (
	"cmp"
	"math/bits"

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
	tag(tags []uint64, index uint64, skip int) (shared int, equal bool)

	compare(i, j uint64) int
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

// sortInto fills dst from src, in the stable order of the keys that match src. It
// overwrites tags, which is as long as dst. If the scope stops, the order is unspecified.
func sortInto[E any](sc control.Scope, dst, src []E, tags []uint64, keys tagKeys) {
	for i := range tags {
		tags[i] = uint64(i)
	}
	index := uint64(1)<<bits.Len(uint(len(tags))) - 1
	tagged{tags: tags, keys: keys, index: index}.round(sc)
	dst = dst[:len(tags)]
	for i, tag := range tags {
		dst[i] = src[tag&index]
	}
}

// round sorts tags whose keys have tied so far, and which are in order of index.
func (g tagged) round(sc control.Scope) {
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
		quicksort(sc, g.tags, funcOrder[uint64](compare), compare, comparedPlan(len(g.tags), compareGrain))
		return
	}
	var equal bool
	g.skip, equal = g.keys.tag(g.tags, g.index, g.skip)
	switch {
	case naturalOrder[uint64]{}.ascending(g.tags) == len(g.tags):
	case len(g.tags) <= crowded:
		settle(g.tags, g.tags)
	case len(g.tags) <= maxDeal:
		// Dealing is stable, so equal keys need no more work, unlike after a partition.
		d := dealers.get(sc)
		deal(d, g.tags, len(g.tags))
		dealers.put(sc, d)
	default:
		quicksort(sc, g.tags, numberOrder[uint64]{}, cmp.Compare[uint64], serialNumbers.plan)
	}
	if !equal {
		g.breakTies(sc)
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
func (g tagged) breakTies(sc control.Scope) {
	tags := g.tags
	if sc.Stopped() {
		return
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
		run.round(sc)
	}
}

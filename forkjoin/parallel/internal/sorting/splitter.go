package sorting

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// A key is what a sort by key compares: a word that stands for a number, or a string.
type key interface{ uint64 | string }

// Splitters divide keys among buckets, in order and in about equal numbers. They
// come from a sample, and depend only on its order, so no skew or outlier crowds a
// bucket. A key that would fill a bucket has one to itself, which needs no sorting.
type splitters[K key] struct {
	keys  []K    // a key's bucket is the number of these that do not exceed it
	plain []bool // by bucket: whether its keys are all equal
}

// chooseSplitters gives each bucket share keys of the sorted sample. Next returns
// the least key that is greater than k, or k if there is none.
func chooseSplitters[K key](sample []K, share int, next func(k K) K) splitters[K] {
	sp := splitters[K]{plain: []bool{false}}
	start := func(k K, plain bool) {
		if n := len(sp.keys); n > 0 && sp.keys[n-1] == k {
			sp.plain[n] = sp.plain[n] || plain
		} else {
			sp.keys, sp.plain = append(sp.keys, k), append(sp.plain, plain)
		}
	}
	// The first and last buckets have no bound, and so no prefix. They get little.
	for held := share; len(sample) > 0; {
		k, n := sample[0], 1
		for n < len(sample) && sample[n] == k {
			n++
		}
		switch sample = sample[n:]; {
		case n >= max(share, 2):
			start(k, true)
			start(next(k), false)
			held = 0
		case held >= share || len(sample) == 0:
			start(k, false)
			held = n
		default:
			held += n
		}
	}
	return sp
}

// A wordIndex counts the sorted words that do not exceed a given one, with no branch.
// It cuts their range evenly into cells, and searches from the start of a cell. That
// takes one step if they are evenly spread, and a whole binary search at worst.
type wordIndex struct {
	words       []uint64 // and then enough of the greatest word for any search
	n           int
	least, most uint64
	shift       uint
	before      []uint16 // by cell: the words in earlier cells
	steps       int
}

func newWordIndex(words []uint64) *wordIndex {
	// A sentinel gives two words that are far from the rest, and would stretch the cells.
	const outliers = 2
	x := indexOver(words, words)
	if x.steps > outliers && len(words) > 2*outliers {
		if inner := indexOver(words, words[outliers:len(words)-outliers]); inner.steps < x.steps {
			x = inner
		}
	}
	x.words = slices.Concat(words, slices.Repeat([]uint64{math.MaxUint64}, 1<<x.steps))
	return x
}

// indexOver counts the words into cells that cover the range of some of them.
func indexOver(words, some []uint64) *wordIndex {
	x := &wordIndex{n: len(words)}
	if len(some) > 0 {
		x.least, x.most = some[0], some[len(some)-1]
	}
	x.shift = uint(max(bits.Len64(x.most-x.least)-bits.Len(uint(x.n))-4, 0))
	x.before = make([]uint16, x.cell(x.most)+1)
	for _, w := range words {
		x.before[x.cell(w)]++
	}
	x.steps = bits.Len16(accumulate(x.before))
	return x
}

func (x *wordIndex) cell(w uint64) uint64 {
	return (min(max(w, x.least), x.most) - x.least) >> (x.shift & 63)
}

// count sets counts[i] for each keys[i].
func (x *wordIndex) count(counts []uint16, keys []uint64) {
	counts = counts[:len(keys)]
	for i, k := range keys {
		counts[i] = x.before[x.cell(k)]
	}
	// Four searches go together, so that their loads overlap.
	words, first := x.words, uint(1)<<x.steps/2
	for ; len(keys) >= 4 && len(counts) >= 4; keys, counts = keys[4:], counts[4:] {
		a, b, c, d := uint(counts[0]), uint(counts[1]), uint(counts[2]), uint(counts[3])
		for step := first; step > 0; step /= 2 {
			a += step & -uint(control.Bit(keys[0] >= words[a+step-1]))
			b += step & -uint(control.Bit(keys[1] >= words[b+step-1]))
			c += step & -uint(control.Bit(keys[2] >= words[c+step-1]))
			d += step & -uint(control.Bit(keys[3] >= words[d+step-1]))
		}
		n := uint(x.n)
		counts[0], counts[1], counts[2], counts[3] = uint16(min(a, n)), uint16(min(b, n)), uint16(min(c, n)), uint16(min(d, n))
	}
	for i, k := range keys {
		counts[i] = uint16(countUpTo(words[:x.n], k, cmp.Compare[uint64]))
	}
}

// A stringIndex is a wordIndex for sorted strings. It searches among words that
// stand for them, and compares strings only where those tie.
type stringIndex struct {
	*wordIndex
	strings []string
	prefix  string   // of them all
	tied    []uint16 // the first of the strings with the same word as each
}

func newStringIndex(sorted []string) *stringIndex {
	x := &stringIndex{strings: sorted, tied: make([]uint16, len(sorted))}
	if len(sorted) > 0 {
		x.prefix = sharedPrefix(sorted[0], sorted[len(sorted)-1])
	}
	words := make([]uint64, len(sorted))
	x.heads(words, sorted)
	for i := 1; i < len(words); i++ {
		if x.tied[i] = uint16(i); words[i] == words[i-1] {
			x.tied[i] = x.tied[i-1]
		}
	}
	x.wordIndex = newWordIndex(words)
	return x
}

// heads gives the keys words, such that a lesser key has no greater word.
func (x *stringIndex) heads(words []uint64, keys []string) {
	for i, k := range keys {
		if x.prefix != "" && !strings.HasPrefix(k, x.prefix) {
			words[i] = -uint64(control.Bit(k > x.prefix))
			continue
		}
		words[i] = headOf(k[len(x.prefix):])
	}
}

func (x *stringIndex) count(counts []uint16, keys []string) {
	var batch [256]uint64
	for keys := range slices.Chunk(keys, len(batch)) {
		words := batch[:len(keys)]
		x.heads(words, keys)
		x.wordIndex.count(counts, words)
		for i, w := range words {
			if n := counts[i]; isCut(w) && n > 0 && x.words[n-1] == w {
				first := x.tied[n-1]
				counts[i] = first + uint16(countUpTo(x.strings[first:n], keys[i], strings.Compare))
			}
		}
		counts = counts[len(keys):]
	}
}

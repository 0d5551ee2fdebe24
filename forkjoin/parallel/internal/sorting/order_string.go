package sorting

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// stringOrder is the natural order of strings. Once a piece is short enough,
// it sorts numbers that stand for the strings, which spares it a call and two
// pointer chases for each comparison.
type stringOrder struct{ naturalOrder[string] }

const (
	// A tag holds tagBytes bytes of a string above the string's index.
	tagBytes  = 6
	indexBits = 64 - 8*tagBytes
	indexMask = 1<<indexBits - 1

	maxTagged = maxDeal / 2

	// maxRetags bounds the passes over strings that keep tying, as they do
	// when each pass tells only a few from the rest.
	maxRetags = 4
)

// A tagger is the scratch space of stringOrder.finish.
type tagger struct {
	tags    []uint64
	strings []string // empty between uses
}

var taggers stash[tagger]

// serialNumbers sorts tags, and never splits.
var serialNumbers = newQuicksorter(numberOrder[uint64]{}, cmp.Compare[uint64],
	plan{grain: math.MaxInt, pass: math.MaxInt, width: 1, chunk: math.MaxInt, leaf: math.MaxInt, short: shortPiece})

func (stringOrder) distribute(control.Scope, []string) []int { return nil }

func (stringOrder) finish(sc control.Scope, s []string, repeated bool) bool {
	if repeated || len(s) > maxTagged {
		return false
	}
	g := taggers.get(sc)
	defer taggers.put(sc, g)
	g.sort(sc, s, resize(&g.tags, len(s)), 0)
	return true
}

// sort sorts s by the first bytes at which its strings differ, and then each
// group that ties on those. It overwrites tags, which is as long as s.
func (g *tagger) sort(sc control.Scope, s []string, tags []uint64, retags int) {
	if len(s) <= shortPiece/2 || retags > maxRetags {
		slices.Sort(s)
		return
	}
	skip, allEqual := commonPrefix(s)
	if allEqual {
		return
	}
	for i, x := range s {
		tags[i] = leadingBytes(x[skip:])&^indexMask | uint64(i)
	}
	serialNumbers.sort(sc, tags, 1, 0)

	sorted := resize(&g.strings, len(s))
	for i, tag := range tags {
		sorted[i] = s[tag&indexMask]
	}
	copy(s, sorted)
	clear(sorted)

	for lo, hi := 0, 1; hi < len(s); lo, hi = hi, hi+1 {
		for hi < len(s) && tags[hi]^tags[lo] <= indexMask {
			hi++
		}
		if hi-lo > 1 {
			g.sort(sc, s[lo:hi], tags[lo:hi], retags+1)
		}
	}
}

// commonPrefix returns the number of leading bytes that all of s share, and
// whether those are all the bytes there are.
func commonPrefix(s []string) (n int, allEqual bool) {
	prefix, longest := s[0], 0
	for _, x := range s {
		longest = max(longest, len(x))
		if prefix = sharedPrefix(prefix, x); prefix == "" && longest > 0 {
			break
		}
	}
	return len(prefix), len(prefix) == longest
}

// leadingBytes returns the first 8 bytes of x, padded with zeros, as a number.
func leadingBytes(x string) uint64 {
	if len(x) >= 8 {
		return binary.BigEndian.Uint64([]byte(x[:8]))
	}
	var v uint64
	for i := range len(x) {
		v |= uint64(x[i]) << (56 - 8*i)
	}
	return v
}

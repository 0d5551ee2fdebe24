package sorting

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// numberOrder is the natural order of numbers. Once a piece fits in the cache,
// it is dealt into buckets by value.
type numberOrder[E number] struct{ naturalOrder[E] }

const (
	// maxDeal is the longest piece that is dealt. Doubling it saves one
	// partition pass and doubles the scratch space, which must stay in the
	// second-level cache. The sort suite of the bench module set it.
	maxDeal = 1 << 14

	// crowded is the most elements of one bucket left to insertion sort.
	crowded = 24
)

func (numberOrder[E]) finish(sc control.Scope, s []E, repeated bool) bool {
	if len(s) <= shortPiece {
		slices.Sort(s)
		return true
	}
	if repeated || len(s) > maxDeal {
		return false
	}
	d := dealers.get(sc)
	defer dealers.put(sc, d)
	switch s := any(s).(type) {
	case []float32:
		return dealFloats[int32](d, s)
	case []float64:
		return dealFloats[int64](d, s)
	}
	return deal(d, s, len(s)/2)
}

// dealFloats is deal for floats, which it treats as integers of their size.
func dealFloats[I int32 | int64, F float32 | float64](d *dealer, s []F) bool {
	if nan := slices.IndexFunc(s, func(x F) bool { return x != x }); nan >= 0 {
		s = s[sweep(s, 0, 0, s[nan], true):]
	}
	if len(s) == 0 {
		return true
	}
	ints := unsafe.Slice((*I)(unsafe.Pointer(&s[0])), len(s))
	flipNegatives(ints)
	defer flipNegatives(ints)
	return deal(d, ints, len(s)) // the exponent already evens out skewed values
}

// flipNegatives converts between sign and magnitude, which floats use, and
// integers in the same order. It is its own inverse.
func flipNegatives[I int32 | int64](s []I) {
	for i, x := range s {
		sign := 8*unsafe.Sizeof(x) - 1
		s[i] = x ^ x>>sign&^(I(-1)<<sign)
	}
}

// A dealer is the scratch space of deal.
type dealer struct {
	words  []uint64 // holds elements of any number type
	counts []uint16 // by bucket
}

var dealers stash[dealer]

// deal sorts the integers s and returns true, unless more than limit of them
// would share a bucket: such skewed values are better partitioned.
//
// It divides their range evenly among about len(s) buckets, so that
// one counting pass leaves most elements a step or two from their places.
// A crowded bucket is dealt again. Its range is narrower by a factor of more
// than crowded/2, so no element is dealt more than 16 times.
func deal[E number](d *dealer, s []E, limit int) bool {
	least, most := extremes(s)
	if least == most {
		return true
	}
	base := uint64(least)
	spread := uint64(most) - base
	shift := uint(max(bits.Len64(spread)-bits.Len(uint(len(s))), 0)) & 63

	counts := resize(&d.counts, int(spread>>shift)+1)
	clear(counts)
	countBuckets(counts, s, base, shift)
	fullest := accumulate(counts)
	if int(fullest) > limit && shift > 0 {
		return false
	}
	words := resize(&d.words, (len(s)*int(unsafe.Sizeof(least))+7)/8)
	dealt := unsafe.Slice((*E)(unsafe.Pointer(&words[0])), len(s))
	fillBuckets(dealt, counts, s, base, shift)
	if shift > 0 && fullest <= crowded {
		settle(s, dealt)
		return true
	}
	copy(s, dealt)
	if shift == 0 {
		return true
	}
	for lo := 0; lo+crowded < len(s); lo++ {
		if b := (uint64(s[lo]) - base) >> shift; b == (uint64(s[lo+crowded])-base)>>shift {
			hi := lo + crowded + 1
			for hi < len(s) && (uint64(s[hi])-base)>>shift == b {
				hi++
			}
			if !slices.IsSorted(s[lo:hi]) {
				deal(d, s[lo:hi], hi-lo)
			}
			lo = hi - 1
		}
	}
	settle(s, s)
	return true
}

// The loops of deal are kept out of line. Inlined, they keep their variables on
// the stack, which is slower.

//go:noinline
func extremes[E number](s []E) (least, most E) {
	least, most = s[0], s[0]
	for _, x := range s {
		least, most = min(least, x), max(most, x)
	}
	return least, most
}

//go:noinline
func countBuckets[E number](counts []uint16, s []E, base uint64, shift uint) {
	for _, x := range s {
		counts[(uint64(x)-base)>>(shift&63)]++
	}
}

// accumulate replaces each count with the sum of those before it, and returns the
// greatest.
//
//go:noinline
func accumulate(counts []uint16) (greatest uint16) {
	var total uint16
	for b, n := range counts {
		counts[b] = total
		total += n
		greatest = max(greatest, n)
	}
	return greatest
}

//go:noinline
func fillBuckets[E number](dst []E, next []uint16, s []E, base uint64, shift uint) {
	for _, x := range s {
		b := (uint64(x) - base) >> (shift & 63)
		at := next[b]
		dst[at], next[b] = x, at+1
	}
}

// settle is an insertion sort, into dst, of at least two numbers that are close to
// their places. The slices may be the same. It holds the two greatest so far in
// registers, so a move of up to two steps takes no branch.
func settle[E number](dst, s []E) {
	dst = dst[:len(s)]
	second, first := min(s[0], s[1]), max(s[0], s[1])
	for i := 2; i < len(s); i++ {
		x := s[i]
		third := min(x, second)
		second = max(second, min(x, first))
		first = max(first, x)
		j := i - 2
		for ; j > 0 && third < dst[j-1]; j-- {
			dst[j] = dst[j-1]
		}
		dst[j] = third
	}
	dst[len(s)-2], dst[len(s)-1] = second, first
}

package sorting

import (
	"math"
	"unsafe"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Distributing a piece of numbers among many buckets costs about as much as four
// partitions, and does the work of eight. It is done in place and in blocks, as in
// IPS⁴o (Axtmann et al., 2017). The sort suite of the bench module set the sizes.
const (
	minDistribute = 16 * maxDeal // the shortest piece that repays it
	fanOut        = 256          // the most buckets
	blockLen      = 96           // the elements in a block
)

// A distributor is the scratch space of numberOrder.distribute.
type distributor struct {
	classifier
	words [fanOut * blockLen]uint64 // a block for each bucket, of any number type
}

var distributors stash[distributor]

// wordOf returns a word for x, such that a lesser number has a lesser word.
func wordOf[E number](x E) uint64 {
	const sign = 1 << 63
	switch one := E(1); {
	case x != x:
		return 0
	case one/2 > 0:
		w := math.Float64bits(float64(x))
		return w ^ (uint64(int64(w)>>63) | sign)
	case -one < 0:
		return uint64(x) ^ sign
	}
	return uint64(x)
}

func (numberOrder[E]) distribute(sc control.Scope, s []E) (starts []int) {
	if len(s) < minDistribute {
		return nil
	}
	d := distributors.get(sc)
	defer distributors.put(sc, d)
	c := &d.classifier
	prepare(c, s, min(len(s)/(maxDeal/8), fanOut))
	rests := (*[fanOut][blockLen]E)(unsafe.Pointer(&d.words))

	var blocks, held [fanOut]int
	s = s[:fillBlocks(sc, c, s, rests, &blocks, &held)]
	groupBlocks(sc, c, s, blocks[:c.buckets])

	// The blocks are in order at the front of s. From the last bucket back, move
	// each bucket's blocks up to their place, and add what is held for it. Even
	// if the scope has stopped, that leaves s with all its elements.
	starts = make([]int, c.buckets+1)
	end, gap := len(s), 0
	for _, n := range held {
		gap += n
	}
	for b := c.buckets - 1; b >= 0; b-- {
		starts[b+1] = end
		size := blocks[b] * blockLen
		from := end - gap - size
		gap -= held[b]
		end -= held[b]
		moved := min(gap, size)
		copy(s[end-moved:end], s[from:from+moved])
		copy(s[end:], rests[b][:held[b]])
		end -= size
	}
	return starts
}

// fillBlocks reads s into a block for each bucket, and writes full blocks back to the
// front of s. It counts each bucket's full blocks, and the elements left in rests.
// It returns how many it read, which is all unless the scope stops.
func fillBlocks[E number](sc control.Scope, c *classifier, s []E, rests *[fanOut][blockLen]E, blocks, held *[fanOut]int) (read int) {
	written := 0
	for read < len(s) && !sc.Stopped() {
		for end := min(read+maxDeal, len(s)); read < end; {
			n, b := stow(c, s[read:end], rests, held)
			if read += n; held[b] == blockLen {
				written += copy(s[written:], rests[b][:])
				held[b] = 0
				blocks[b]++
			}
		}
	}
	return read
}

// stow adds the elements of s to their buckets' blocks, until one is full. It
// returns how many it added, and the bucket of the last.
func stow[E number](c *classifier, s []E, rests *[fanOut][blockLen]E, held *[fanOut]int) (int, uint8) {
	var b uint8
	for i, x := range s {
		b = uint8(c.bucket(wordOf(x)))
		n := held[b]
		rests[b][n], held[b] = x, n+1
		if n+1 == blockLen {
			return i + 1, b
		}
	}
	return len(s), b
}

// groupBlocks puts the blocks at the front of s in order of bucket, unless the
// scope stops. Each exchange puts one block in its place.
func groupBlocks[E number](sc control.Scope, c *classifier, s []E, blocks []int) {
	var next, end [fanOut]int
	at := 0
	for b, n := range blocks {
		next[b] = at
		at += n * blockLen
		end[b] = at
	}
	// Reading the bucket of each next block early hides the cache miss.
	var owner [fanOut]uint8
	look := func(b uint8) { owner[b] = uint8(c.bucket(wordOf(s[min(next[b], len(s)-1)]))) }
	for b := range blocks {
		look(uint8(b))
	}
	for b := range blocks {
		for next[b] < end[b] && !sc.Stopped() {
			to := owner[b]
			if int(to) != b {
				here, there := (*[blockLen]E)(s[next[b]:]), (*[blockLen]E)(s[next[to]:])
				*here, *there = *there, *here
				owner[b] = owner[to]
			}
			next[to] += blockLen
			look(to)
		}
	}
}

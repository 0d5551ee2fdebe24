package sorting

import (
	"math/bits"

	"github.com/magpie/magpie/forkjoin/parallel/internal/word"
)

const (
	// cellBits is the logarithm of the number of cells. With 16, the widest
	// range of float64 still has 16 cells for each power of two.
	cellBits = 16

	// samplesPerBucket trades the time to plan against even buckets.
	samplesPerBucket = 16
)

// A classifier assigns words to buckets, in order and in about equal numbers,
// with no branch and no search. It divides the range of a sample evenly into many
// cells, and then gives each bucket a run of cells with its share of the sample.
type classifier struct {
	buckets     int
	least, most uint64
	shift       uint
	cells       [1 << cellBits]uint16 // the bucket of each
}

func (c *classifier) cell(word uint64) uint16 {
	return uint16((min(max(word, c.least), c.most) - c.least) >> (c.shift & 63))
}

func (c *classifier) bucket(word uint64) uint16 { return c.cells[c.cell(word)] }

// prepare readies c to divide the words of s among the given number of buckets, or fewer.
func prepare[E number](c *classifier, s []E, buckets int) {
	sample := make([]uint64, buckets*samplesPerBucket)
	step := len(s) / len(sample)
	c.least, c.most = ^uint64(0), 0
	for i := range sample {
		sample[i] = wordOf(s[i*step+scatter(i, step)])
		c.least, c.most = min(c.least, sample[i]), max(c.most, sample[i])
	}
	c.shift = uint(max(bits.Len64(c.most-c.least)-cellBits, 0))

	cells := c.cells[:int(c.cell(c.most))+1]
	clear(cells)
	for _, w := range sample {
		cells[c.cell(w)]++
	}
	bucket, held := 0, 0
	for i, n := range cells {
		// A cell that would fill a bucket alone gets one, since its words may
		// all be equal, and then need no sorting.
		if bucket+1 < buckets && (held >= samplesPerBucket || held > 0 && n >= samplesPerBucket) {
			bucket, held = bucket+1, 0
		}
		cells[i] = uint16(bucket)
		held += int(n)
	}
	c.buckets = bucket + 1
}

// scatter returns a number below n that looks random, to keep samples from
// falling in step with periodic input.
func scatter(seed, n int) int {
	offset, _ := bits.Mul64(uint64(seed)*word.Golden, uint64(n))
	return int(offset)
}

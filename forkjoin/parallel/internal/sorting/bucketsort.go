package sorting

import (
	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
	"github.com/magpie/magpie/forkjoin/parallel/internal/word"
)

const (
	// dealtBlock is the number of elements that are dealt into buckets together.
	// Dealing all of a long slice at once would miss the TLB on most writes.
	dealtBlock = 1 << 15

	// A bucket should be short enough to be sorted by one deal. With more than
	// maxBuckets, a block's share of each would be only a few cache lines.
	bucketSize = maxDeal * 2 / 3
	maxBuckets = 1024
)

// A bucketSorter is the state of one sort of a long slice by words. It works in
// two steps, on pieces that fit in the cache. First it copies each block of the
// slice, ordered by bucket. Then it sorts each bucket by tags, which index those
// copies, and gathers the bucket's elements to their places in the slice.
type bucketSorter[E any] struct {
	s      []E
	words  []uint64   // match s, and then the copies
	copies [][]E      // by block
	bounds [][]uint16 // by block; bucket i is from bounds[i] up to bounds[i+1]
	starts []int      // where in s each bucket goes, and then len(s)
	tags   *tagSorter
}

// sortByBuckets sorts s by the matching words, which it overwrites. The scope must
// be a task's.
func sortByBuckets[E any](sc control.Scope, s []E, words []uint64) {
	c := new(classifier)
	plan(c, words, min(len(s)/bucketSize, maxBuckets))
	blocks := control.CeilDiv(len(s), dealtBlock)
	bs := &bucketSorter[E]{s, words, make([][]E, blocks), make([][]uint16, blocks), make([]int, c.buckets+1), newTagSorter(sc)}
	control.Share(sc, blocks, func(sc control.Scope, cur *control.Cursor) {
		old, buckets := make([]uint64, dealtBlock), make([]uint16, dealtBlock)
		for b := range cur.Indexes(sc.Task) {
			bs.deal(c, b, old, buckets)
		}
	})
	if sc.Stopped() {
		return
	}
	for _, bounds := range bs.bounds {
		for i, n := range bounds {
			bs.starts[i] += int(n)
		}
	}

	done := make([]bool, c.buckets)
	control.Share(sc, c.buckets, func(sc control.Scope, cur *control.Cursor) {
		var tags []uint64
		for i := range cur.Indexes(sc.Task) {
			bs.gather(sc, i, &tags)
			done[i] = true
		}
	})
	// If the scope has stopped, s holds its elements only once all are gathered.
	var tags []uint64
	for i := range done {
		if !done[i] {
			bs.gather(sc, i, &tags)
		}
	}
}

// deal copies block b, using old and buckets as scratch space.
func (bs *bucketSorter[E]) deal(c *classifier, b int, old []uint64, buckets []uint16) {
	lo := b * dealtBlock
	s := bs.s[lo:min(lo+dealtBlock, len(bs.s))]
	words, old, buckets := bs.words[lo:][:len(s)], old[:len(s)], buckets[:len(s)]
	bounds := make([]uint16, c.buckets+2)
	for i, w := range words {
		bucket := c.bucket(w)
		old[i], buckets[i] = w, bucket
		bounds[bucket+2]++
	}
	next := word.StartsFromCounts(bounds)
	dealt := make([]E, len(s))
	for i, bucket := range buckets {
		at := next[bucket]
		next[bucket]++
		words[at], dealt[at] = old[i], s[i]
	}
	bs.copies[b], bs.bounds[b] = dealt, bounds[:c.buckets+1]
}

// gather puts the elements of a bucket in s: in order, unless the scope stops.
func (bs *bucketSorter[E]) gather(sc control.Scope, bucket int, scratch *[]uint64) {
	s := bs.s[bs.starts[bucket]:bs.starts[bucket+1]]
	if len(*scratch) < len(s) {
		*scratch = make([]uint64, max(len(s), 2*bucketSize))
	}
	// Copying in order first fetches the elements much faster than the tags would.
	tags := (*scratch)[:len(s)]
	n := 0
	for b, bounds := range bs.bounds {
		lo, hi := int(bounds[bucket]), int(bounds[bucket+1])
		copy(s[n:], bs.copies[b][lo:hi])
		for i := b*dealtBlock + lo; i < b*dealtBlock+hi; i++ {
			tags[n] = uint64(i)
			n++
		}
	}
	if sc.Stopped() {
		return
	}
	index := indexBitsFor(len(bs.s))
	bs.tags.sort(sc, tags, index, wordKeys(bs.words))
	inHalves(sc, s, tags, func(s []E, tags []uint64) {
		copies := bs.copies
		for i, tag := range tags {
			s[i] = copies[tag&index/dealtBlock][tag%dealtBlock]
		}
	})
}

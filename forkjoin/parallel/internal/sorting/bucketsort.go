package sorting

import (
	"cmp"
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
	"github.com/magpie/magpie/forkjoin/parallel/internal/word"
)

const (
	// maxBlock is the most elements that are dealt into buckets together. Dealing
	// all of a long slice at once would miss the TLB on most writes.
	maxBlock = 1 << 15

	// A bucket should be short enough to be sorted by one deal. With more than
	// maxBuckets, a block's share of each would be only a few cache lines.
	bucketSize = maxDeal * 2 / 3
	maxBuckets = 1024
)

// A bucketSorter is the state of one sort by key in a run. It works in two steps, on
// pieces that fit in the cache. First it copies each block of the slice, ordered by
// bucket. Then it gathers each bucket from those copies, and sorts it into its place.
type bucketSorter[E any, K key] struct {
	plan
	kind   *keyKind[K]
	s      []E
	size   int // of a block
	blocks []block[E, K]
	starts []int // where in s each bucket goes, and then len(s)
	splitters[K]
	prefixes []int // by bucket, for strings: the length that all its keys share
}

// A block has keys that match its part of the slice until it is dealt, and then its copy.
type block[E any, K key] struct {
	keys   []K
	sorted bool // the keys were in order
	copy   []E
	heads  []uint64 // for strings, unless every bucket is plain
	bounds []uint16 // bucket i is from bounds[i] up to bounds[i+1]
}

func newBucketSorter[E any, K key](sc control.Scope, s []E, kind *keyKind[K]) *bucketSorter[E, K] {
	p := naturalPlan(sc, compareGrain).on(sc, len(s))
	size := min(max(len(s)/(8*p.width), p.grain), maxBlock)
	return &bucketSorter[E, K]{plan: p, kind: kind, s: s, size: size, blocks: make([]block[E, K], control.CeilDiv(len(s), size))}
}

// sort sorts the slice. It calls keysOf once for each block, for the keys of s[lo:hi],
// which it may overwrite. The scope must be a task's.
func (bs *bucketSorter[E, K]) sort(sc control.Scope, keysOf func(sc control.Scope, lo, hi int) []K) {
	control.Share(sc, len(bs.blocks), func(sc control.Scope, c *control.Cursor) {
		for b := range c.Indexes(sc.Task) {
			keys := keysOf(sc, b*bs.size, b*bs.size+min(bs.size, len(bs.s)-b*bs.size))
			bs.blocks[b] = block[E, K]{keys: keys, sorted: naturalOrder[K]{}.ascending(keys) == len(keys)}
		}
	})
	if sc.Stopped() || bs.isSorted() {
		return
	}

	classify := bs.split(sc)
	control.Share(sc, len(bs.blocks), func(sc control.Scope, c *control.Cursor) {
		var spare []K
		buckets := make([]uint16, bs.size)
		for b := range c.Indexes(sc.Task) {
			classify(buckets, bs.blocks[b].keys)
			spare = bs.deal(b, buckets, spare)
		}
	})
	if sc.Stopped() {
		return
	}
	bs.starts = make([]int, len(bs.plain)+1)
	spread(sc, len(bs.starts), max(4*bs.pass/len(bs.blocks), 32), func(_ control.Scope, lo, hi int) {
		starts := bs.starts[lo:hi]
		for b := range bs.blocks {
			for i, n := range bs.blocks[b].bounds[lo:hi] {
				starts[i] += int(n)
			}
		}
	})

	done := make([]bool, len(bs.plain))
	control.Share(sc, len(done), func(sc control.Scope, c *control.Cursor) {
		var w bucketScratch[E, K]
		for i := range c.Indexes(sc.Task) {
			bs.finish(sc, i, &w)
			done[i] = true
		}
	})
	// If the scope has stopped, s holds its elements only once all are gathered.
	for i := range done {
		if !done[i] {
			bs.gather(sc, i)
		}
	}
}

func (bs *bucketSorter[E, K]) isSorted() bool {
	for b := range bs.blocks {
		if this := &bs.blocks[b]; !this.sorted || b > 0 && this.keys[0] < bs.blocks[b-1].keys[bs.size-1] {
			return false
		}
	}
	return true
}

// split chooses the splitters, and returns a function that gives keys their buckets.
func (bs *bucketSorter[E, K]) split(sc control.Scope) func(buckets []uint16, keys []K) {
	n := len(bs.s)
	buckets := min(max(n/bucketSize, min(4*bs.width, n/bs.grain), 1), maxBuckets)
	sample := make([]K, min(buckets*samplesPerBucket, n))
	step := n / len(sample)
	spread(sc, len(sample), compareGrain, func(_ control.Scope, lo, hi int) {
		for i := lo; i < hi; i++ {
			at := i*step + scatter(i, step)
			sample[i] = bs.blocks[at/bs.size].keys[at%bs.size]
		}
	})
	quicksort(sc, sample, bs.kind.order, cmp.Compare[K], naturalPlan(sc, bs.kind.grain))
	if sc.Stopped() {
		sample = nil
	}
	bs.splitters = chooseSplitters(sample, len(sample)/buckets, bs.kind.next)
	if bs.kind.prefix != nil {
		bs.prefixes = make([]int, len(bs.plain))
		for i := 1; i < len(bs.keys); i++ {
			bs.prefixes[i] = bs.kind.prefix(bs.keys[i-1], bs.keys[i])
		}
	}
	return bs.kind.index(bs.keys)
}

// deal copies block b in the order of the given buckets. It puts the block's keys in
// spare, if that has room, and returns the array that they were in.
func (bs *bucketSorter[E, K]) deal(b int, buckets []uint16, spare []K) []K {
	old := bs.blocks[b].keys
	s, buckets := bs.s[b*bs.size:][:len(old)], buckets[:len(old)]
	bounds := make([]uint16, len(bs.plain)+2)
	for _, bucket := range buckets {
		bounds[bucket+2]++
	}
	next := word.StartsFromCounts(bounds)
	heads := bs.dealHeads(old, buckets, next)
	if len(spare) < len(old) {
		spare = make([]K, len(old))
	}
	keys, dealt := spare[:len(old)], make([]E, len(old))
	for i, bucket := range buckets {
		at := next[bucket]
		next[bucket] = at + 1
		keys[at], dealt[at] = old[i], s[i]
	}
	bs.blocks[b] = block[E, K]{keys: keys, copy: dealt, heads: heads, bounds: bounds}
	return old
}

// dealHeads returns the heads of a block's strings, by bucket, or nil if no sort will
// need them. It reads the strings in their first order, which is often that of memory.
func (bs *bucketSorter[E, K]) dealHeads(keys []K, buckets, starts []uint16) []uint64 {
	if bs.prefixes == nil || !slices.ContainsFunc(buckets, func(b uint16) bool { return !bs.plain[b] }) {
		return nil
	}
	heads, next := make([]uint64, len(keys)), slices.Clone(starts)
	batch := make([]uint64, control.KeyBatch)
	for keys := range slices.Chunk(keys, len(batch)) {
		bs.kind.heads(batch, keys, buckets, bs.prefixes)
		for i, bucket := range buckets[:len(keys)] {
			heads[next[bucket]] = batch[i]
			next[bucket]++
		}
		buckets = buckets[len(keys):]
	}
	return heads
}

// A bucketScratch is the space that a bucket needs while it is sorted.
type bucketScratch[E any, K key] struct {
	elements    []E
	keys        []K
	heads, tags []uint64
}

// finish puts the elements of a bucket in s: in order, unless the scope stops.
func (bs *bucketSorter[E, K]) finish(sc control.Scope, bucket int, w *bucketScratch[E, K]) {
	s := bs.s[bs.starts[bucket]:bs.starts[bucket+1]]
	if bs.plain[bucket] || len(s) < 2 {
		bs.gather(sc, bucket)
		return
	}
	if len(w.tags) < len(s) {
		n := len(s) + len(s)/2
		*w = bucketScratch[E, K]{make([]E, n), make([]K, n), make([]uint64, n*control.Bit(bs.prefixes != nil)), make([]uint64, n)}
	}
	n := 0
	for b := range bs.blocks {
		from := &bs.blocks[b]
		lo, hi := from.bounds[bucket], from.bounds[bucket+1]
		copy(w.keys[n:], from.keys[lo:hi])
		if from.heads != nil {
			copy(w.heads[n:], from.heads[lo:hi])
		}
		n += copy(w.elements[n:], from.copy[lo:hi])
	}
	keys := bs.kind.tagKeys(w.keys)
	if bs.prefixes != nil {
		keys = bs.kind.headed(w.heads, w.keys, bs.prefixes[bucket])
	}
	sortInto(sc, s, w.elements, w.tags[:n], keys)
}

// gather puts the elements of a bucket in s, in their first order. It completes even
// in a stopped scope.
func (bs *bucketSorter[E, K]) gather(sc control.Scope, bucket int) {
	start, n := bs.starts[bucket], bs.starts[bucket+1]-bs.starts[bucket]
	if n == 0 {
		return
	}
	at := make([]int, len(bs.blocks))
	for b := range bs.blocks {
		bounds := bs.blocks[b].bounds
		at[b] = start
		start += int(bounds[bucket+1] - bounds[bucket])
	}
	spread(sc, len(at), len(at)/max(n/bs.pass, 1), func(_ control.Scope, b, end int) {
		for ; b < end; b++ {
			from := &bs.blocks[b]
			copy(bs.s[at[b]:], from.copy[from.bounds[bucket]:from.bounds[bucket+1]])
		}
	})
}

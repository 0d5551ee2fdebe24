package keyed

import (
	"math/bits"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
	"github.com/magpie/magpie/forkjoin/parallel/internal/word"
)

// GroupBy and ReduceBy take a long input through three steps, each of which
// works on pieces that fit in the cache and writes nothing that is shared:
//
//  1. Each block of the input is reduced to a part, which has one entry for each
//     of the block's keys. That is nearly all the work if keys are few, and it
//     keeps a common key from loading one worker in the next step.
//  2. The keys are divided into shards by hash. Each shard visits its entries in
//     all the parts, in order, and so finds the first entry of each key.
//  3. Each part copies its first entries to the result.
//
// The blocks depend only on the input's length, and the shards affect no order,
// so neither the workers nor the hash seed can change a result.
const (
	// A block is a keyedBlocks'th of the input, within these bounds. A longer
	// one has more repeats to drop, but its table must stay in the second-level
	// cache. Changing them changes the rounding of users' results.
	keyedBlocks   = 32
	minKeyedBlock = 1 << 12
	maxKeyedBlock = 1 << 15

	// longKeyed is the least length that is cut into blocks.
	longKeyed = 2 * minKeyedBlock

	// shardSize is the number of elements for each shard, up to 1<<maxShardBits
	// shards. More shards have smaller tables, but shorter runs of entries.
	shardSize    = 1 << 14
	minShardBits = 3
	maxShardBits = 10
)

// A tally is the state of one long GroupBy or ReduceBy. V is what an entry holds.
type tally[K comparable, V any] struct {
	n, blockSize int
	shardBits    int
	hasher       hasher[K]
	parts        []part[K, V] // by block
}

// A part has the entries of one block, sorted by shard.
type part[K comparable, V any] struct {
	keys   []K
	hashes []uint32
	values []V
	first  []bool // whether no earlier block has the key

	shards  []uint16 // shard i has the entries from shards[i] up to shards[i+1]
	entries []uint16 // the entry of each key, by its number in the block
}

// A keyScratch is the space that one block or shard needs while it is worked on.
type keyScratch[K comparable, V any] struct {
	table  keyTable[K]
	values []V  // by number
	firsts []*V // by number
}

func newTally[K comparable, V any](n int) *tally[K, V] {
	size := min(max(n/keyedBlocks, minKeyedBlock), maxKeyedBlock)
	return &tally[K, V]{
		n:         n,
		blockSize: size,
		shardBits: min(max(bits.Len(uint(n/shardSize))-1, minShardBits), maxShardBits),
		hasher:    newHasher[K](),
		parts:     make([]part[K, V], control.CeilDiv(n, size)),
	}
}

// eachWithScratch calls fn for every index below n, with empty scratch space.
func eachWithScratch[K comparable, V any](sc control.Scope, n int, fn func(w *keyScratch[K, V], i int)) {
	control.Share(sc, n, func(sc control.Scope, c *control.Cursor) {
		var w keyScratch[K, V]
		for i := range c.Indexes(sc.Task) {
			w.table.reset()
			w.values, w.firsts = w.values[:0], w.firsts[:0]
			fn(&w, i)
		}
	})
}

// readBlocks is step 1. It passes each batch of a block to read, which adds the
// batch's keys to w.table and leaves a value for each key in w.values.
func (t *tally[K, V]) readBlocks(sc control.Scope, read func(w *keyScratch[K, V], lo, hi int)) {
	eachWithScratch(sc, len(t.parts), func(w *keyScratch[K, V], b int) {
		lo := b * t.blockSize
		for hi := min(lo+t.blockSize, t.n); lo < hi; lo += control.KeyBatch {
			if sc.Stopped() {
				return
			}
			read(w, lo, min(lo+control.KeyBatch, hi))
		}
		t.parts[b] = w.part(t.shardBits)
	})
}

// extend gives each new key of the table a zero value, and returns all the values.
func (w *keyScratch[K, V]) extend() []V {
	old, n := len(w.values), len(w.table.keys)
	if n > cap(w.values) {
		w.values = append(make([]V, 0, cap(w.table.keys)), w.values...)
	}
	w.values = w.values[:n]
	clear(w.values[old:])
	return w.values
}

// part sorts the keys and values by shard.
func (w *keyScratch[K, V]) part(shardBits int) part[K, V] {
	n, shift := len(w.values), uint(32-shardBits)&31
	keys, hashes, values, entries := make([]K, n), make([]uint32, n), make([]V, n), make([]uint16, n)

	shards := make([]uint16, 1<<shardBits+2)
	for _, h := range w.table.hashes {
		shards[h>>shift+2]++
	}
	next := word.StartsFromCounts(shards)
	for id, h := range w.table.hashes {
		at := next[h>>shift]
		next[h>>shift]++
		keys[at], hashes[at], values[at], entries[id] = w.table.keys[id], h, w.values[id], at
	}
	return part[K, V]{keys, hashes, values, make([]bool, n), shards, entries}
}

// shard returns the bounds of a shard's entries.
func (p *part[K, V]) shard(i int) (lo, hi int) { return int(p.shards[i]), int(p.shards[i+1]) }

// number adds the keys of entries lo to hi to table, and returns their numbers,
// which take the place of their hashes.
func (p *part[K, V]) number(table *keyTable[K], lo, hi int) []uint32 {
	ids := p.hashes[lo:hi]
	table.number(ids, p.keys[lo:hi], ids)
	return ids
}

// countFirsts returns, for each block and then for the end, the number of keys
// that appear before it.
func (t *tally[K, V]) countFirsts(sc control.Scope) []int {
	before := make([]int, len(t.parts)+1)
	control.EachBlock(sc, len(t.parts), 1, func(b, _, _ int) {
		n := 0
		for _, first := range t.parts[b].first {
			n += control.Bit(first)
		}
		before[b+1] = n
	})
	for b := range t.parts {
		before[b+1] += before[b]
	}
	return before
}

// copyFirsts is step 3. It fills keys and results from the part's first entries.
func copyFirsts[K comparable, V, R any](p *part[K, V], keys []K, results []R, result func(V) R) {
	for id, n := 0, 0; n < len(keys); id++ {
		if at := p.entries[id]; p.first[at] {
			keys[n], results[n] = p.keys[at], result(p.values[at])
			n++
		}
	}
}

// Package keyed is the machinery of parallel.GroupBy and parallel.ReduceBy.
//
// A short input with quick functions goes through one hash table, on the caller. Any
// other is tallied in three steps, each of which works on pieces that fit in the
// cache and writes nothing that is shared:
//
//  1. Each block of the input is reduced to a part, which has an entry for each of
//     the block's keys. That is nearly all the work if keys are few, and it keeps a
//     common key from loading one worker in the next step.
//  2. The keys are divided into shards by hash. Each shard visits its entries in
//     all the parts, in order, and so finds the first entry of each key.
//  3. Each part copies its first entries to the result.
//
// The shards affect no order, so the hash seed cannot change a result.
package keyed

import (
	"math/bits"
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
	"github.com/magpie/magpie/forkjoin/parallel/internal/word"
)

const (
	// A longer block has more repeats to drop, but its table must stay in the
	// second-level cache. Changing these changes the rounding of users' results.
	minBlock = 1 << 12
	maxBlock = 1 << 15

	// long is the least length that is worth a run, if the user's functions are quick.
	long = 2 * minBlock

	// shardSize is the number of elements for each shard, up to 1<<maxShardBits
	// shards. More shards have smaller tables, but shorter runs of entries.
	shardSize    = 1 << 14
	maxShardBits = 10
)

// blockSize returns the size that cuts n elements into about so many blocks.
func blockSize(n, blocks int) int { return min(max(n/blocks, minBlock), maxBlock) }

// shardBitsFor returns the logarithm of the number of shards for n elements.
func shardBitsFor(sc control.Scope, n int) int {
	shards := max(n/shardSize, min(4*sc.Width(), n/minBlock), 8)
	return min(bits.Len(uint(shards))-1, maxShardBits)
}

// A part has the entries of one block, sorted by shard. V is what an entry holds.
type part[K comparable, V any] struct {
	keys   []K
	hashes []uint32
	values []V
	first  []bool // whether no earlier entry has the key
	firsts int    // how many are first, once countFirsts has been called

	shards  []uint16 // shard i has the entries from shards[i] up to shards[i+1]
	entries []uint16 // the entries, in the order that the block made them
}

// fill gives p the keys and values of a block. It uses the room that p has.
func (p *part[K, V]) fill(w *scratch[K, V], shardBits int) {
	n, shift := len(w.values), uint(32-shardBits)&31
	p.resize(n, 1<<shardBits)
	keys, hashes, values, entries, shards := p.keys, p.hashes, p.values, p.entries, p.shards
	for _, h := range w.table.hashes {
		shards[h>>shift+2]++
	}
	next := word.StartsFromCounts(shards)
	fromKeys, fromValues := w.table.keys[:n], w.values
	for id, h := range w.table.hashes[:n] {
		at := next[h>>shift]
		next[h>>shift] = at + 1
		keys[at], hashes[at], values[at], entries[id] = fromKeys[id], h, fromValues[id], at
	}
}

// resize gives p room for n entries, of which none is first, in empty shards.
func (p *part[K, V]) resize(n, shards int) {
	if p.shards == nil {
		p.shards = make([]uint16, shards+2)
	}
	if room := n; n > cap(p.keys) {
		if p.keys != nil { // the next block is likely to be near this one in size
			room = min(n+n/8, maxBlock)
		}
		p.keys, p.hashes, p.values = make([]K, room), make([]uint32, room), make([]V, room)
		p.first, p.entries = make([]bool, room), make([]uint16, room)
	}
	p.keys, p.hashes, p.values, p.first, p.entries = p.keys[:n], p.hashes[:n], p.values[:n], p.first[:n], p.entries[:n]
	clear(p.shards)
	clear(p.first)
}

// shard returns the bounds of a shard's entries.
func (p *part[K, V]) shard(i int) (lo, hi int) { return int(p.shards[i]), int(p.shards[i+1]) }

func (p *part[K, V]) countFirsts() {
	n := 0
	for _, first := range p.first {
		n += control.Bit(first)
	}
	p.firsts = n
}

// keepFirsts gives to, which may be p, only the first entries of p. It overwrites spare.
func (p *part[K, V]) keepFirsts(to *part[K, V], spare *[]uint16) {
	*spare = slices.Grow((*spare)[:0], len(p.keys))
	from, moved, n, shard := *p, (*spare)[:len(p.keys)], 0, 0
	if to != p {
		to.resize(p.firsts, len(p.shards)-2)
	}
	for at, first := range from.first {
		for ; int(from.shards[shard]) == at; shard++ {
			to.shards[shard] = uint16(n)
		}
		if moved[at] = uint16(n); first {
			to.keys[n], to.hashes[n], to.values[n] = from.keys[at], from.hashes[at], from.values[at]
			n++
		}
	}
	for ; shard < len(to.shards); shard++ {
		to.shards[shard] = uint16(n)
	}
	to.entries = to.entries[:0]
	for _, at := range from.entries {
		if from.first[at] {
			to.entries = append(to.entries, moved[at])
		}
	}
	to.keys, to.hashes, to.values, to.first, to.firsts = to.keys[:n], to.hashes[:n], to.values[:n], to.first[:n], n
	for i := range to.first {
		to.first[i] = true
	}
}

// keysBefore returns, for each part and then for the end, the number of keys that
// appear before it.
func keysBefore[K comparable, V any](parts []part[K, V]) []int {
	before := make([]int, len(parts)+1)
	for b := range parts {
		before[b+1] = before[b] + parts[b].firsts
	}
	return before
}

// copyFirsts is step 3. It fills keys and results from the part's first entries.
func copyFirsts[K comparable, V, R any](p *part[K, V], keys []K, results []R, result func(V) R) {
	// Listing a batch first takes no branch, and lets the cache misses overlap.
	var batch [256]uint16
	first := p.first
	for entries := range slices.Chunk(p.entries, len(batch)) {
		n := 0
		for _, at := range entries {
			batch[uint8(n)] = at
			n += control.Bit(first[at])
		}
		for i, at := range batch[:n] {
			keys[i], results[i] = p.keys[at], result(p.values[at])
		}
		keys, results = keys[n:], results[n:]
	}
}

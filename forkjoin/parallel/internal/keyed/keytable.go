package keyed

import (
	"math/bits"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
	"github.com/magpie/magpie/forkjoin/parallel/internal/word"
)

// A keyTable numbers keys from 0, in the order that it first sees them. It is
// an open hash table with linear probing. The zero value is empty.
type keyTable[K comparable] struct {
	keys   []K      // by number
	hashes []uint32 // by number
	slots  []uint32 // a key's number plus one, or 0; the length is a power of two
}

// A lookup that needs a second probe also costs a mispredicted branch, so a table
// has several slots for each key. While it is small, it has twice as many.
const (
	slotsPerKey = 4
	smallTable  = 4096 // keys
)

// number sets ids[i] to the number of keys[i], whose hash is hashes[i].
// The slices hashes and ids may be the same.
func (t *keyTable[K]) number(ids []uint32, keys []K, hashes []uint32) {
	for done := t.numberWhileRoom(ids, keys, hashes); done < len(keys); {
		t.grow(len(keys) - done)
		done += t.numberWhileRoom(ids[done:], keys[done:], hashes[done:])
	}
}

// numberWhileRoom is number, but stops at a key for which there is no room. It
// returns how many it did.
func (t *keyTable[K]) numberWhileRoom(ids []uint32, keys []K, hashes []uint32) int {
	if len(t.slots) == 0 {
		return 0
	}
	ids, hashes = ids[:len(keys)], hashes[:len(keys)]
	slots, n := t.slots, uint32(len(t.keys))
	known, knownHashes := t.keys[:cap(t.keys)], t.hashes[:cap(t.keys)]
	for i, h := range hashes {
		for at := home(h, len(slots)); ; at = (at + 1) & (len(slots) - 1) {
			id := slots[at] - 1
			if id < n {
				if knownHashes[id] == h && known[id] == keys[i] {
					ids[i] = id
					break
				}
				continue
			}
			if int(n) == len(known) {
				t.keys, t.hashes = known, knownHashes
				return i
			}
			known[n], knownHashes[n], ids[i] = keys[i], h, n
			n++
			slots[at] = n
			break
		}
	}
	t.keys, t.hashes = known[:n], knownHashes[:n]
	return len(keys)
}

// home returns the first of n slots to try for a hash. It mixes the hash again,
// since all the keys of a shard share their top bits. It is generic for the reason
// that control.Bit is.
func home[H ~uint32](hash H, n int) int {
	return int(uint64(hash*(word.Golden>>32)) * uint64(n) >> 32)
}

// grow makes room for more keys, of which the given number are waiting.
func (t *keyTable[K]) grow(waiting int) {
	const firstRoom = 16
	if len(t.keys) == 0 {
		t.reserve(firstRoom)
	} else {
		t.reserve(len(t.keys) + min(waiting, smallTable))
	}
}

// reserve makes room for n keys in all.
func (t *keyTable[K]) reserve(n int) {
	if n <= cap(t.keys) {
		return
	}
	n = 1 << bits.Len(uint(n-1))
	small := control.Bit(n <= 2*smallTable && cap(t.keys) < smallTable)
	t.keys = append(make([]K, 0, n), t.keys...)
	words := make([]uint32, n+n*slotsPerKey<<small)
	t.hashes, t.slots = append(words[:0:n], t.hashes...), words[n:]
	for id, h := range t.hashes {
		at := home(h, len(t.slots))
		for t.slots[at] != 0 {
			at = (at + 1) & (len(t.slots) - 1)
		}
		t.slots[at] = uint32(id + 1)
	}
}

// reset empties the table, and keeps its room.
func (t *keyTable[K]) reset() {
	t.keys, t.hashes = t.keys[:0], t.hashes[:0]
	clear(t.slots)
}

// has reports whether number would find the key. The table is not empty.
func (t *keyTable[K]) has(key K, hash uint32) bool {
	for at := home(hash, len(t.slots)); t.slots[at] != 0; at = (at + 1) & (len(t.slots) - 1) {
		if id := t.slots[at] - 1; t.hashes[id] == hash && t.keys[id] == key {
			return true
		}
	}
	return false
}

// append is number, but gives every key a new number, by which it will not be found.
// The table must have room for all that it will get until it is reset.
func (t *keyTable[K]) append(ids []uint32, keys []K, hashes []uint32) {
	n := uint32(len(t.keys))
	t.keys, t.hashes = append(t.keys, keys...), append(t.hashes, hashes[:len(keys)]...)
	for i := range keys {
		ids[i] = n + uint32(i)
	}
}

// forget makes the keys so far keep their numbers, but not be found. It needs room as
// append does.
func (t *keyTable[K]) forget() { clear(t.slots) }

package keyed

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
	"github.com/magpie/magpie/forkjoin/parallel/internal/word"
)

// A hasher hashes keys under a random seed, so that no input is always slow.
type hasher[K comparable] struct {
	seed    maphash.Seed
	salt    uint64
	integer bool // K is an integer type, which needs no call to the runtime
}

func newHasher[K comparable]() hasher[K] {
	if kind := reflect.TypeFor[K]().Kind(); reflect.Int <= kind && kind <= reflect.Uintptr {
		return hasher[K]{salt: rand.Uint64(), integer: true}
	}
	return hasher[K]{seed: maphash.MakeSeed()}
}

// hash sets hashes[i] to the hash of keys[i]. Like a map, it panics on a key
// that cannot be hashed, and gives each NaN a random hash.
func (h *hasher[K]) hash(hashes []uint32, keys []K) {
	hashes = hashes[:len(keys)]
	if !h.integer {
		for i, k := range keys {
			hashes[i] = uint32(maphash.Comparable(h.seed, k))
		}
		return
	}
	for i := range keys {
		hi, lo := bits.Mul64(word.Of(&keys[i])^h.salt, word.Golden)
		hashes[i] = uint32((hi ^ lo) * word.Golden >> 32)
	}
}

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
// since all the keys of a shard share their top bits.
func home(hash uint32, n int) int {
	return int(uint64(hash*(word.Golden>>32)) * uint64(n) >> 32)
}

// grow makes room for more keys, of which the given number are waiting.
func (t *keyTable[K]) grow(waiting int) {
	const firstRoom = 16
	small := control.Bit(cap(t.keys) < smallTable)
	n := firstRoom
	if len(t.keys) > 0 {
		n = 1 << bits.Len(uint(len(t.keys)+min(waiting, smallTable)-1))
	}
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

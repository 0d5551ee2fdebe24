package keyed

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"

	"github.com/magpie/magpie/forkjoin/parallel/internal/word"
)

// A hasher hashes keys under a random seed, so that no input is always slow.
type hasher[K comparable] struct {
	method method
	seed   maphash.Seed
	salt   uint64
}

type method uint8

const (
	asMaps      method = iota
	multiplying        // for integers, which need no call to the runtime

	// Reversing is for the numbers that a table gave to keys. It deals them to the
	// shards in turn, and so alike each time that a check is replayed.
	reversing
)

func newHasher[K comparable]() hasher[K] {
	if kind := reflect.TypeFor[K]().Kind(); reflect.Int <= kind && kind <= reflect.Uintptr {
		return hasher[K]{method: multiplying, salt: rand.Uint64()}
	}
	return hasher[K]{seed: maphash.MakeSeed()}
}

// hash sets hashes[i] to the hash of keys[i]. Like a map, it panics on a key
// that cannot be hashed, and gives each NaN a random hash.
func (h *hasher[K]) hash(hashes []uint32, keys []K) {
	hashes = hashes[:len(keys)]
	switch h.method {
	case asMaps:
		for i, k := range keys {
			hashes[i] = uint32(maphash.Comparable(h.seed, k))
		}
	case multiplying:
		salt := h.salt
		for i := range keys {
			hi, lo := bits.Mul64(word.Of(&keys[i])^salt, word.Golden)
			hashes[i] = uint32((hi ^ lo) * word.Golden >> 32)
		}
	case reversing:
		for i := range keys {
			hashes[i] = bits.Reverse32(uint32(word.Of(&keys[i])))
		}
	}
}

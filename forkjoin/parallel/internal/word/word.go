// Package word has the arithmetic that sorting and hashing share.
package word

import "unsafe"

// Golden is 2⁶⁴ divided by the golden ratio. Multiplying by it mixes every bit
// of a number into the top ones.
const Golden = 0x9e3779b97f4a7c15

// Of returns the bits of *k, which is a number, extended with zeros.
func Of[K any](k *K) uint64 {
	switch p := unsafe.Pointer(k); unsafe.Sizeof(*k) {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	default:
		return *(*uint64)(p)
	}
}

// StartsFromCounts takes the size of each bucket i in bounds[i+2], and returns
// where each starts. Once those have been advanced to the buckets' ends, bucket i
// is from bounds[i] up to bounds[i+1].
func StartsFromCounts(bounds []uint16) (next []uint16) {
	for i := 2; i < len(bounds); i++ {
		bounds[i] += bounds[i-1]
	}
	return bounds[1:]
}

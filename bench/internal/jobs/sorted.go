package jobs

import (
	"errors"
	"hash/maphash"
	"slices"
)

var digestSeed = maphash.MakeSeed()

// digest is the same for every permutation of s, and almost surely for nothing else.
func digest[E comparable](s []E) (sum uint64) {
	for _, e := range s {
		sum += maphash.Comparable(digestSeed, e)
	}
	return sum
}

// Digests has the digest of each part of s that is n long.
func Digests[E comparable](s []E, n int) (ds []uint64) {
	for part := range slices.Chunk(s, n) {
		ds = append(ds, digest(part))
	}
	return ds
}

// CheckSorted checks that each part of s is in order, and a permutation of the
// part of the input that had that digest.
func CheckSorted[E comparable](s []E, digests []uint64, cmp func(a, b E) int) error {
	n := len(s) / len(digests)
	for i, want := range digests {
		switch part := s[i*n:][:n]; {
		case !slices.IsSortedFunc(part, cmp):
			return errors.New("wrong result: not sorted")
		case digest(part) != want:
			return errors.New("wrong result: not a permutation of the input")
		}
	}
	return nil
}

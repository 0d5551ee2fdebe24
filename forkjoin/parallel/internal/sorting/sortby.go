package sorting

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
	"github.com/magpie/magpie/forkjoin/parallel/internal/word"
)

// A keyKind is what a sort by key must know of words or of strings.
type keyKind[K key] struct {
	order   order[K]
	grain   int // of a sort of such keys
	long    int // the fewest elements that are worth a run, if their keys are quick
	few     int // the most that are left to insertion sort
	next    func(K) K
	index   func(sorted []K) (count func(counts []uint16, keys []K))
	tagKeys func([]K) tagKeys

	// These are nil for words. For strings, see headedKeys.
	prefix func(a, b K) int
	heads  func(dst []uint64, keys []K, buckets []uint16, prefixes []int)
	headed func(heads []uint64, keys []K, prefix int) tagKeys
}

var wordKind = keyKind[uint64]{
	order: numberOrder[uint64]{}, grain: numberGrain, long: serialGrains * numberGrain / 2, few: 48,
	next:    func(w uint64) uint64 { return max(w+1, w) },
	index:   func(sorted []uint64) func([]uint16, []uint64) { return newWordIndex(sorted).count },
	tagKeys: func(keys []uint64) tagKeys { return wordKeys(keys) },
}

var stringKind = keyKind[string]{
	order: stringOrder{}, grain: compareGrain, long: serialGrains * compareGrain, few: fewTies,
	next:    func(s string) string { return s + "\x00" },
	index:   func(sorted []string) func([]uint16, []string) { return newStringIndex(sorted).count },
	tagKeys: func(keys []string) tagKeys { return stringKeys(keys) },
	prefix:  func(a, b string) int { return len(sharedPrefix(a, b)) },
	heads: func(dst []uint64, keys []string, buckets []uint16, prefixes []int) {
		for i, k := range keys {
			dst[i] = headOf(k[prefixes[buckets[i]]:])
		}
	},
	headed: func(heads []uint64, keys []string, prefix int) tagKeys { return headedKeys{heads, keys, prefix} },
}

// ByKey is parallel.SortBy.
func ByKey[E any, K cmp.Ordered](ctx context.Context, s []E, key func(E) K) error {
	kind := reflect.TypeFor[K]().Kind()
	if kind == reflect.String {
		return sortByKeys(ctx, s, key, &stringKind, func(dst []string, s []E) {
			for i, e := range s {
				k := key(e)
				dst[i] = *(*string)(unsafe.Pointer(&k))
			}
		})
	}
	return sortByKeys(ctx, s, key, &wordKind, func(dst []uint64, s []E) {
		dst = dst[:len(s)]
		for i, e := range s {
			k := key(e)
			dst[i] = word.Of(&k)
		}
		orderBits(dst, kind, unsafe.Sizeof(*new(K)))
	})
}

// sortByKeys sorts s by the keys that extract gives, which calls the user's function.
func sortByKeys[E any, K key](ctx context.Context, s []E, user any, kind *keyKind[K], extract func(dst []K, s []E)) error {
	if len(s) >= kind.long {
		return control.RunSized(ctx, user, len(s), func(sc control.Scope) {
			// A block is shared too, in case its keys are slow.
			grain := max(len(s)/(control.PiecesPerWorker*sc.Width()), control.KeyBatch)
			newBucketSorter(sc, s, kind).sort(sc, func(sc control.Scope, lo, hi int) []K {
				s, keys := s[lo:hi], make([]K, hi-lo)
				spread(sc, len(s), grain, func(sc control.Scope, lo, hi int) {
					for ; lo < hi && !sc.Stopped(); lo += control.KeyBatch {
						extract(keys[lo:], s[lo:min(lo+control.KeyBatch, hi)])
					}
				})
				return keys
			})
		})
	}

	keys, done := make([]K, len(s)), 0
	err := control.OnCaller(ctx, func(sc control.Scope) {
		done = control.WhileQuick(sc, len(s), func(lo, hi int) { extract(keys[lo:], s[lo:hi]) })
		if done == len(s) && !sc.Stopped() {
			sortShort(sc, s, keys, kind)
		}
	})
	if done == len(s) || err != nil {
		return err
	}
	first := done
	return control.RunSized(ctx, user, len(s), func(sc control.Scope) {
		control.EachBlock(sc, len(s)-first, 1, func(i, _, _ int) { extract(keys[first+i:], s[first+i:][:1]) })
		newBucketSorter(sc, s, kind).sort(sc, func(_ control.Scope, lo, hi int) []K { return keys[lo:hi] })
	})
}

// sortShort sorts s by the matching keys, as one bucket.
func sortShort[E any, K key](sc control.Scope, s []E, keys []K, kind *keyKind[K]) {
	if len(s) <= kind.few {
		for next := 1; next < len(s); next++ {
			k, e, i := keys[next], s[next], next
			for ; i > 0 && k < keys[i-1]; i-- {
				keys[i], s[i] = keys[i-1], s[i-1]
			}
			keys[i], s[i] = k, e
		}
	} else if (naturalOrder[K]{}).ascending(keys) < len(s) {
		sortInto(sc, s, slices.Clone(s), make([]uint64, len(s)), kind.tagKeys(keys))
	}
}

// orderBits turns the bits of numbers of the given kind and size into words that
// are in the same order, and equal if the numbers compare as equal.
func orderBits(words []uint64, kind reflect.Kind, size uintptr) {
	sign := uint64(1) << (8*size - 1)
	switch kind {
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		for i := range words {
			words[i] ^= sign
		}
	case reflect.Float32, reflect.Float64:
		infinity := uint64(0x7ff) << 52
		if kind == reflect.Float32 {
			infinity = 0xff << 23
		}
		for i, w := range words {
			magnitude, negative := w&^sign, -uint64(control.Bit(w >= sign))
			words[i] = sign + (magnitude ^ negative - negative)
			if magnitude > infinity { // NaN
				words[i] = 0
			}
		}
	}
}

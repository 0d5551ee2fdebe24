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

// fewWords is the most elements that SortBy leaves to insertion sort, if their
// keys are numbers.
const fewWords = 48

// ByKey is parallel.SortBy.
func ByKey[E any, K cmp.Ordered](ctx context.Context, s []E, key func(E) K) error {
	kind := reflect.TypeFor[K]().Kind()
	if kind == reflect.String {
		keys := make([]K, len(s))
		extract := func(lo, hi int) {
			for i, e := range s[lo:hi] {
				keys[lo+i] = key(e)
			}
		}
		return extractThen(ctx, key, len(s), compareGrain, extract, func(sc control.Scope) {
			sortByStrings(sc, s, *(*[]string)(unsafe.Pointer(&keys)))
		})
	}
	words := make([]uint64, len(s))
	extract := func(lo, hi int) {
		dst := words[lo:hi]
		for i, e := range s[lo:hi] {
			k := key(e)
			dst[i] = word.Of(&k)
		}
		orderBits(dst, kind, unsafe.Sizeof(*new(K)))
	}
	return extractThen(ctx, key, len(s), numberGrain/2, extract, func(sc control.Scope) { sortByWords(sc, s, words) })
}

// extractThen passes extract every index below n, which calls the user's
// function key, and then calls sort, which suits the given grain.
func extractThen(ctx context.Context, key any, n, grain int, extract func(lo, hi int), sort func(control.Scope)) error {
	done, batch := 0, control.KeyBatch
	if n < serialGrains*grain {
		err := control.OnCaller(ctx, func(sc control.Scope) {
			if done = control.WhileQuick(sc, n, extract); done == n && !sc.Stopped() {
				sort(sc)
			}
		})
		if done == n || err != nil {
			return err
		}
		batch = 1
	}
	return control.Run(ctx, key, func(sc control.Scope) {
		control.EachBlock(sc, n-done, batch, func(_, lo, hi int) { extract(done+lo, done+hi) })
		if !sc.Stopped() {
			sort(sc)
		}
	})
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

// sortByStrings sorts s by the matching keys.
func sortByStrings[E any](sc control.Scope, s []E, keys []string) {
	if len(s) > 1 && sortedPrefix(sc, keys, naturalOrder[string]{}.ascending) < len(s) {
		sortByTags(sc, s, stringKeys(keys))
	}
}

// sortByWords sorts s by the matching words, which it may overwrite.
func sortByWords[E any](sc control.Scope, s []E, words []uint64) {
	switch {
	case len(s) <= fewWords:
		for next := 1; next < len(s); next++ {
			word, e, i := words[next], s[next], next
			for ; i > 0 && word < words[i-1]; i-- {
				words[i], s[i] = words[i-1], s[i-1]
			}
			words[i], s[i] = word, e
		}
	case sortedPrefix(sc, words, naturalOrder[uint64]{}.ascending) == len(s):
	case len(s) <= 2*dealtBlock:
		sortByTags(sc, s, wordKeys(words))
	default:
		sortByBuckets(sc, s, words)
	}
}

// sortByTags sorts s by the matching keys.
func sortByTags[E any](sc control.Scope, s []E, keys tagKeys) {
	tags := make([]uint64, len(s))
	for i := range tags {
		tags[i] = uint64(i)
	}
	index := indexBitsFor(len(s))
	newTagSorter(sc).sort(sc, tags, index, keys)
	if sc.Stopped() {
		return
	}
	old := slices.Clone(s)
	inHalves(sc, s, tags, func(s []E, tags []uint64) {
		for i, tag := range tags {
			s[i] = old[tag&index]
		}
	})
}

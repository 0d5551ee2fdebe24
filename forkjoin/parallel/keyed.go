package parallel

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel/internal/keyed"
)

// GroupBy divides the elements of s by key: groups[i] holds, in the order of s,
// those whose key is keys[i]. It calls key once for each element, and does not
// change s. After an error, both results are nil.
//
// The keys come in order of first appearance, and compare as map keys do: each
// NaN is a key of its own, and a key that cannot be hashed panics, which makes
// an error. The groups share one array, but the capacity of each is its length,
// so appending to one leaves the others alone.
//
// It takes O(n) expected time. Beside the result, it allocates 2 bytes for each
// element if keys are few, rising to a key and 25 bytes if all differ. Each
// worker also has a hash table, for a small part of the keys at a time.
func GroupBy[E any, K comparable](ctx context.Context, s []E, key func(E) K) (keys []K, groups [][]E, err error) {
	if key == nil {
		return nil, nil, nilFunc("GroupBy", "key")
	}
	return keyed.Group(ctx, s, key)
}

// ReduceBy turns each element of s into a key and a value, and merges the values
// of each key with combine: values[i] is the total for keys[i]. It calls pair
// once for each element, and does not change s. After an error, both results are
// nil. The keys are ordered and compared as by [GroupBy].
//
// Combine should be associative, but need not commute: its first argument comes
// from earlier in s. Each value is passed to combine once, so combine may modify
// and return an argument. The order of merging depends only on the input, so even
// floating-point sums are the same, bit for bit, on any number of workers.
//
// It takes O(n) expected time. Beside the result, its memory follows the number of
// keys and of workers, however long s is. It is at most about a key, a value and 7
// bytes for each element, as when all keys differ. Each worker also has a hash table,
// for a small part of the keys at a time.
func ReduceBy[E any, K comparable, V any](ctx context.Context, s []E, pair func(E) (K, V), combine func(V, V) V) (keys []K, values []V, err error) {
	switch {
	case pair == nil:
		return nil, nil, nilFunc("ReduceBy", "pair")
	case combine == nil:
		return nil, nil, nilFunc("ReduceBy", "combine")
	}
	return keyed.Reduce(ctx, s, pair, combine)
}

package parallel

import (
	"cmp"
	"context"

	"github.com/magpie/magpie/forkjoin/parallel/internal/sorting"
)

// Sort sorts s in ascending order, as [slices.Sort] does: NaNs come first.
//
// It takes O(n log n) time at worst, and O(n) if s is nearly in order or
// nearly in reverse. It works in place, but for scratch space of up to 600 KiB
// a worker, which is reused. If s is nearly in order, it also takes up to a
// twelfth of s, and a few bytes for each misplaced element.
// After an error, s holds its elements in an unspecified order.
func Sort[S ~[]E, E cmp.Ordered](ctx context.Context, s S) error {
	return sorting.Natural(ctx, s)
}

// SortFunc sorts s in the ascending order given by cmp, as [slices.SortFunc]
// does. Several goroutines call cmp at once. Equal elements end in an
// unspecified order, which is the same every time, on any number of workers.
//
// It makes O(n log n) comparisons at worst, and O(n) if s is nearly in order
// or nearly in reverse. It works in place, but for what [Sort] takes if s is
// nearly in order, and a copy if s is short and cmp slow. Even if cmp is
// inconsistent or panics, or ctx ends, s still holds exactly its elements.
func SortFunc[S ~[]E, E any](ctx context.Context, s S, cmp func(a, b E) int) error {
	if cmp == nil {
		return nilFunc("SortFunc", "cmp")
	}
	return sorting.Unstable(ctx, s, cmp)
}

// SortStableFunc is like [SortFunc], but keeps equal elements in their
// original order. It makes O(n log n) comparisons and moves at worst, and
// allocates at most one copy of s.
func SortStableFunc[S ~[]E, E any](ctx context.Context, s S, cmp func(a, b E) int) error {
	if cmp == nil {
		return nilFunc("SortStableFunc", "cmp")
	}
	return sorting.Stable(ctx, s, cmp)
}

// SortBy sorts s in ascending order of key, as [cmp.Compare] orders keys: NaNs
// come first. Elements with equal keys keep their original order. It calls key
// once for each element, before it moves any, and is several times faster than
// sorting with a comparison. After an error, s still holds exactly its elements.
//
// It takes O(n log n) time at worst. It allocates a copy of s, and for each
// element up to 16 bytes if the keys are numbers, or 24 if they are strings.
// Each worker also has room for a small part of the elements at a time.
func SortBy[S ~[]E, E any, K cmp.Ordered](ctx context.Context, s S, key func(E) K) error {
	if key == nil {
		return nilFunc("SortBy", "key")
	}
	return sorting.ByKey(ctx, s, key)
}

// MergeFunc merges a and b, which are sorted by cmp, into a new slice. Of equal
// elements, those of a come first. It does not change either. If they are not sorted,
// the result still has exactly their elements. After an error, it is nil.
//
// It takes linear time, and allocates little but the result.
func MergeFunc[S ~[]E, E any](ctx context.Context, a, b S, cmp func(a, b E) int) (S, error) {
	if cmp == nil {
		return nil, nilFunc("MergeFunc", "cmp")
	}
	return sorting.Merge(ctx, a, b, cmp)
}

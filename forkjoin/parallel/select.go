package parallel

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/forkjoin/parallel/internal/sorting"
)

// TopFunc returns a new slice of the first k elements of s, in the order that
// [SortStableFunc] would give them, or of all if there are fewer. It does not change
// s. A negative k is an error. After an error, the result is nil.
//
// It takes O(n + k log k) time on any input, and about one comparison for each
// element if k is small. It allocates room for a few times k elements for each worker,
// but never for more than a few times n.
func TopFunc[S ~[]E, E any](ctx context.Context, s S, k int, cmp func(a, b E) int) (S, error) {
	switch {
	case k < 0:
		return nil, fmt.Errorf("parallel.TopFunc: k is negative (%d)", k)
	case cmp == nil:
		return nil, nilFunc("TopFunc", "cmp")
	}
	return sorting.Top(ctx, s, k, cmp)
}

// NthFunc puts at s[n] the element that a sort would, with nothing greater before it
// and nothing less after it. The order is otherwise unspecified. An n that is not an
// index of s is an error.
//
// It works in place, and takes time linear in len(s) on any input. Even if cmp is
// inconsistent or panics, or ctx ends, s still holds exactly its elements.
func NthFunc[S ~[]E, E any](ctx context.Context, s S, n int, cmp func(a, b E) int) error {
	switch {
	case n < 0 || n >= len(s):
		return fmt.Errorf("parallel.NthFunc: n is %d, outside a slice of length %d", n, len(s))
	case cmp == nil:
		return nilFunc("NthFunc", "cmp")
	}
	return sorting.Nth(ctx, s, n, cmp)
}

package parallel

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"
)

// Sizes at which a sort changes its method, set with the sort and shapes suites
// of the bench module.
const (
	// shortSort is the length below which package slices does the whole job,
	// since on some inputs the methods here would lose microseconds to it.
	// A costly comparison is worth sharing sooner, from serialGrains grains.
	shortSort = 1000

	// A grain is the shortest piece that is worth handing to another worker.
	// Each stands for a few tens of microseconds: less, and waking the worker
	// costs more than it gains; more, and mid-sized sorts stay serial.
	numberGrain  = 8192
	compareGrain = 1024
	costlyGrain  = 16

	// A slice of fewer than serialGrains grains is sorted without a run.
	serialGrains = 4
)

// Sort sorts s in ascending order, as [slices.Sort] does: NaNs come first.
//
// It takes O(n log n) time at worst, and O(n) if s is nearly in order or
// nearly in reverse. It works in place, but for scratch space of up to 400 KiB
// a worker, which is reused, and a sixteenth of s if s is nearly in order.
// After an error, s holds its elements in an unspecified order.
func Sort[S ~[]E, E cmp.Ordered](ctx context.Context, s S) error {
	if len(s) < shortSort {
		return onCaller(ctx, func(scope) { slices.Sort(s) })
	}
	return sortKind(ctx, reflect.TypeFor[E]().Kind(), unsafe.Pointer(&s[0]), len(s))
}

// sortKind sorts the n elements at p as their underlying type. Go has no safe
// conversion from a slice of a named type to a slice of its underlying type,
// nor a way to do arithmetic on a cmp.Ordered that is known to be a number.
func sortKind(ctx context.Context, kind reflect.Kind, p unsafe.Pointer, n int) error {
	switch kind {
	case reflect.Int:
		return sortNumbers(ctx, (*int)(p), n)
	case reflect.Int8:
		return sortNumbers(ctx, (*int8)(p), n)
	case reflect.Int16:
		return sortNumbers(ctx, (*int16)(p), n)
	case reflect.Int32:
		return sortNumbers(ctx, (*int32)(p), n)
	case reflect.Int64:
		return sortNumbers(ctx, (*int64)(p), n)
	case reflect.Uint:
		return sortNumbers(ctx, (*uint)(p), n)
	case reflect.Uint8:
		return sortNumbers(ctx, (*uint8)(p), n)
	case reflect.Uint16:
		return sortNumbers(ctx, (*uint16)(p), n)
	case reflect.Uint32:
		return sortNumbers(ctx, (*uint32)(p), n)
	case reflect.Uint64:
		return sortNumbers(ctx, (*uint64)(p), n)
	case reflect.Uintptr:
		return sortNumbers(ctx, (*uintptr)(p), n)
	case reflect.Float32:
		return sortNumbers(ctx, (*float32)(p), n)
	case reflect.Float64:
		return sortNumbers(ctx, (*float64)(p), n)
	case reflect.String:
		return quicksort(ctx, unsafe.Slice((*string)(p), n), stringOrder{}, strings.Compare, compareGrain)
	}
	panic("parallel: unknown ordered kind " + kind.String())
}

func sortNumbers[E number](ctx context.Context, first *E, n int) error {
	return quicksort(ctx, unsafe.Slice(first, n), numberOrder[E]{}, cmp.Compare[E], numberGrain)
}

// SortFunc sorts s in the ascending order given by cmp, as [slices.SortFunc]
// does. Several goroutines call cmp at once. Equal elements end in an order
// that may depend on the number of workers.
//
// It makes O(n log n) comparisons at worst, and O(n) if s is nearly in order
// or nearly in reverse. It works in place, but for a sixteenth of s if s is
// nearly in order. Even if cmp is inconsistent or panics, or ctx ends, s still
// holds exactly its elements.
func SortFunc[S ~[]E, E any](ctx context.Context, s S, cmp func(a, b E) int) error {
	if cmp == nil {
		return nilFunc("SortFunc", "cmp")
	}
	grain, err := sortShort(ctx, s, cmp, slices.SortFunc)
	if grain == 0 || err != nil {
		return err
	}
	return quicksort(ctx, s, funcOrder[E](cmp), cmp, grain)
}

// SortStableFunc is like [SortFunc], but keeps equal elements in their
// original order. It makes O(n log n) comparisons and moves at worst, and
// allocates at most one copy of s.
func SortStableFunc[S ~[]E, E any](ctx context.Context, s S, cmp func(a, b E) int) error {
	if cmp == nil {
		return nilFunc("SortStableFunc", "cmp")
	}
	grain, err := sortShort(ctx, s, cmp, slices.SortStableFunc)
	if grain == 0 || err != nil {
		return err
	}
	return mergesort(ctx, s, cmp, grain)
}

// sortShort sorts s with serial and returns 0, if that is the quickest way.
// Otherwise it returns the grain that suits cmp.
func sortShort[S ~[]E, E any](ctx context.Context, s S, cmp func(a, b E) int, serial func(S, func(a, b E) int)) (grain int, err error) {
	err = onCaller(ctx, func(scope) {
		switch {
		case len(s) >= serialGrains*costlyGrain && isCostly(s, cmp):
			grain = costlyGrain
		case len(s) >= shortSort:
			grain = compareGrain
		default:
			serial(s, cmp)
		}
	})
	return grain, err
}

// startSort calls sort in a run, unless n elements are too few to share.
func startSort(ctx context.Context, n, grain int, sort func(scope)) error {
	if n < serialGrains*grain {
		return onCaller(ctx, sort)
	}
	return run(ctx, nil, sort)
}

// epoch lets isCostly read the monotonic clock alone, at half the price of
// time.Now.
var epoch = time.Now()

// isCostly reports whether cmp is so slow that even a short piece is worth
// sharing, or interrupting. A wrong answer costs only time.
func isCostly[E any](s []E, cmp func(a, b E) int) bool {
	const samples, limit = 4, time.Microsecond
	cmp(s[1], s[0]) // warms the caches
	start := time.Since(epoch)
	for i := range samples {
		cmp(s[i+1], s[i])
	}
	return time.Since(epoch)-start > samples*limit
}

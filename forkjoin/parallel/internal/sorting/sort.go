package sorting

import (
	"cmp"
	"context"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Natural is parallel.Sort.
func Natural[E cmp.Ordered](ctx context.Context, s []E) error {
	if control.Short(ctx, len(s), shortSort) {
		return control.OnCaller(ctx, func(control.Scope) { slices.Sort(s) })
	}
	return sortKind(ctx, reflect.TypeFor[E]().Kind(), unsafe.Pointer(&s[0]), len(s))
}

// sortKind sorts the n elements at p as their underlying type. Go has no safe
// conversion from a slice of a named type to a slice of its underlying type,
// nor a way to do arithmetic on a cmp.Ordered that is known to be a number.
func sortKind(ctx context.Context, kind reflect.Kind, p unsafe.Pointer, n int) error {
	switch sized(kind) {
	case reflect.Int8:
		return sortNumbers(ctx, (*int8)(p), n)
	case reflect.Int16:
		return sortNumbers(ctx, (*int16)(p), n)
	case reflect.Int32:
		return sortNumbers(ctx, (*int32)(p), n)
	case reflect.Int64:
		return sortNumbers(ctx, (*int64)(p), n)
	case reflect.Uint8:
		return sortNumbers(ctx, (*uint8)(p), n)
	case reflect.Uint16:
		return sortNumbers(ctx, (*uint16)(p), n)
	case reflect.Uint32:
		return sortNumbers(ctx, (*uint32)(p), n)
	case reflect.Uint64:
		return sortNumbers(ctx, (*uint64)(p), n)
	case reflect.Float32:
		return sortNumbers(ctx, (*float32)(p), n)
	case reflect.Float64:
		return sortNumbers(ctx, (*float64)(p), n)
	case reflect.String:
		return sortNatural(ctx, unsafe.Slice((*string)(p), n), stringOrder{}, strings.Compare, compareGrain)
	}
	panic("parallel: unknown ordered kind " + kind.String())
}

// sized gives the kinds whose size depends on the machine as those of that size, since
// each copy of the sort takes time to compile.
func sized(kind reflect.Kind) reflect.Kind {
	signed, unsigned := reflect.Int64, reflect.Uint64
	if bits.UintSize == 32 {
		signed, unsigned = reflect.Int32, reflect.Uint32
	}
	switch kind {
	case reflect.Int:
		return signed
	case reflect.Uint, reflect.Uintptr:
		return unsigned
	}
	return kind
}

func sortNumbers[E number](ctx context.Context, first *E, n int) error {
	return sortNatural(ctx, unsafe.Slice(first, n), numberOrder[E]{}, cmp.Compare[E], numberGrain)
}

func sortNatural[E any](ctx context.Context, s []E, o order[E], cmp func(a, b E) int, grain int) error {
	sort := func(sc control.Scope) { quicksort(sc, s, o, cmp, naturalPlan(sc, grain).on(sc, len(s))) }
	if control.Short(ctx, len(s), serialGrains*grain) {
		return control.OnCaller(ctx, sort)
	}
	return control.RunSized(ctx, nil, len(s), sort)
}

// Unstable is parallel.SortFunc.
func Unstable[E any](ctx context.Context, s []E, cmp func(a, b E) int) error {
	return withComparison(ctx, len(s), s, cmp, func(sc control.Scope, p plan) {
		switch {
		case len(s) >= shortSort:
			// This plan is not shrunk for a checking pool, which must order equal elements
			// as any other does. It has two chunks or more, and the grain is the finest.
			quicksort(sc, s, funcOrder[E](cmp), cmp, p)
		case sc.Task == nil:
			slices.SortFunc(s, cmp)
		default:
			sortByRank(sc, s, cmp, p.on(sc, len(s)))
		}
	})
}

// sortByRank gives the result of slices.SortFunc, but shares out the comparisons.
// It ranks the elements with them, and then has slices.SortFunc compare ranks.
func sortByRank[E any](sc control.Scope, s []E, cmp func(a, b E) int, p plan) {
	order, ranks := make([]int, len(s)), make([]int, len(s))
	for i := range order {
		order[i] = i
	}
	// A merge sort makes the fewest comparisons, but a check is of what a long slice gets.
	if byElement := func(i, j int) int { return cmp(s[i], s[j]) }; sc.Checking() {
		quicksort(sc, order, funcOrder[int](byElement), byElement, p)
	} else {
		mergesort(sc, order, byElement, p)
	}
	control.EachBlock(sc, max(len(s)-1, 0), 1, func(i, _, _ int) { ranks[order[i+1]] = control.Bit(cmp(s[order[i]], s[order[i+1]]) < 0) })
	if sc.Stopped() {
		return
	}
	rank := 0
	for i, at := range order {
		rank += ranks[at]
		ranks[at], order[i] = rank, i
	}
	slices.SortFunc(order, func(i, j int) int { return ranks[i] - ranks[j] })
	old := slices.Clone(s)
	for i, at := range order {
		s[i] = old[at]
	}
}

// Stable is parallel.SortStableFunc.
func Stable[E any](ctx context.Context, s []E, cmp func(a, b E) int) error {
	return withComparison(ctx, len(s), s, cmp, func(sc control.Scope, p plan) {
		if len(s) < shortSort && sc.Task == nil {
			slices.SortStableFunc(s, cmp)
		} else {
			mergesort(sc, s, cmp, p.on(sc, len(s)))
		}
	})
}

// withComparison calls work, which has n elements, with the plan that suits cmp: in
// a run, unless they are too few to share. It may time cmp on the sample, which has
// at least half of them.
func withComparison[E any](ctx context.Context, n int, sample []E, cmp func(a, b E) int, work func(control.Scope, plan)) error {
	grain := costlyGrain
	if !control.Checking(ctx) {
		done := false
		err := control.OnCaller(ctx, func(sc control.Scope) {
			if n < serialGrains*costlyGrain || !isCostly(sample, cmp) {
				grain = compareGrain
			}
			if done = n < serialGrains*grain; done {
				work(sc, comparedPlan(n, grain))
			}
		})
		if done || err != nil {
			return err
		}
	}
	p := comparedPlan(n, grain)
	return control.RunSized(ctx, cmp, n, func(sc control.Scope) { work(sc, p) })
}

// isCostly reports whether cmp is so slow that even a short piece is worth
// sharing, or interrupting. A wrong answer costs only time.
func isCostly[E any](s []E, cmp func(a, b E) int) bool {
	const samples, limit = 4, time.Microsecond
	cmp(s[1], s[0]) // warms the caches
	start := time.Since(control.Epoch)
	for i := range samples {
		cmp(s[i+1], s[i])
	}
	return time.Since(control.Epoch)-start > samples*limit
}

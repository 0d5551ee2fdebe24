package parallel_test

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

// collect returns the results of seq, and the error that ends them.
func collect[R any](seq iter.Seq2[R, error]) (results []R, err error) {
	for r, e := range seq {
		if err != nil {
			panic("the sequence went on after an error")
		}
		if err = e; e == nil {
			results = append(results, r)
		}
	}
	return results, err
}

// everyCall calls each function that takes the user's code, and has that code
// call hook. It checks that an error comes with no result.
func everyCall(t *testing.T, ctx context.Context, s []int, hook func()) map[string]func() error {
	compare := func(a, b int) int { hook(); return a - b }
	plus := func(a, b int) int { hook(); return a + b }
	same := func(x int) (int, error) { hook(); return x, nil }
	each := func(lo, hi int) error { // the number of ranges depends on the timing
		for range hi - lo {
			hook()
		}
		return nil
	}
	noSlice := func(s []int, err error) error {
		assert.True(t, err == nil || s == nil)
		return err
	}
	return map[string]func() error{
		"For":   func() error { return parallel.For(ctx, len(s), func(int) error { hook(); return nil }) },
		"Range": func() error { return parallel.Range(ctx, len(s), each) },
		"ForEach": func() error {
			return parallel.ForEach(ctx, s, func(context.Context, int) error { hook(); return nil })
		},
		"Map": func() error { return noSlice(parallel.Map(ctx, s, same)) },
		"Filter": func() error {
			return noSlice(parallel.Filter(ctx, s, func(int) bool { hook(); return true }))
		},
		"Reduce": func() error {
			total, err := parallel.Reduce(ctx, s, func(s []int) *int { hook(); return new(sum(s)) },
				func(a, b *int) *int { return new(plus(*a, *b)) })
			assert.Equal(t, err == nil, total != nil)
			return err
		},
		"Scan": func() error { return parallel.Scan(ctx, slices.Clone(s), plus) },
		"IndexFunc": func() error {
			i, err := parallel.IndexFunc(ctx, s, func(int) bool { hook(); return false })
			assert.Equal(t, -1, i)
			return err
		},
		"RangeWith": func() error {
			return testenv.ErrOf(parallel.RangeWith(ctx, len(s), func() int { return 0 }, func(_, lo, hi int) error { return each(lo, hi) }))
		},
		"ReduceRange": func() error {
			return testenv.ErrOf(parallel.ReduceRange(ctx, len(s), func(lo, hi int) int { hook(); return hi - lo }, plus))
		},
		"FlatMap": func() error {
			return noSlice(parallel.FlatMap(ctx, s, func(dst []int, x int) ([]int, error) { hook(); return append(dst, x), nil }))
		},
		"Find": func() error {
			_, ok, err := parallel.Find(ctx, len(s), func(context.Context, int) (int, bool, error) { hook(); return 1, false, nil })
			assert.False(t, ok)
			return err
		},
		"Walk": func() error { return parallel.Walk(ctx, s, func(int, func(int)) error { hook(); return nil }) },
		"Pipe": func() error {
			return parallel.Pipe(ctx, source(s), func(_ context.Context, x int) (int, error) { return same(x) }, discard)
		},
		"SortFunc":       func() error { return parallel.SortFunc(ctx, slices.Clone(s), compare) },
		"SortStableFunc": func() error { return parallel.SortStableFunc(ctx, slices.Clone(s), compare) },
		"TopFunc":        func() error { return noSlice(parallel.TopFunc(ctx, s, 3, compare)) },
		"MergeFunc": func() error {
			return noSlice(parallel.MergeFunc(ctx, testenv.UpTo(len(s)), testenv.UpTo(len(s)), compare))
		},
		"NthFunc": func() error { return parallel.NthFunc(ctx, append(slices.Clone(s), 0), len(s)/2, compare) },
		"MapSeq":  func() error { return testenv.ErrOf(collect(parallel.MapSeq(ctx, slices.Values(s), same))) },
	}
}

func TestAPanicComesBackAsAnErrorThatShowsWhere(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for _, n := range []int{20, 300, 5000} {
			var calls atomic.Int64
			for name, call := range everyCall(t, ctx, seeded(n).Perm(n), func() {
				if calls.Add(1) == 10 {
					panic("boom")
				}
			}) {
				calls.Store(0)
				err := call()
				requirePanicked(t, err, "boom")
				assert.ErrorContains(t, err, "errors_test.go", name)
			}
		}
	})
}

func TestANilPanicIsAPanicToo(t *testing.T) {
	t.Setenv("GODEBUG", "panicnil=1")
	onPools(t, func(t *testing.T, ctx context.Context) {
		for _, n := range []int{5, 5000} {
			for name, call := range everyCall(t, ctx, seeded(n).Perm(n), func() { panic(nil) }) {
				err := call()
				assert.ErrorAs(t, err, new(*forkjoin.PanicError), name)
				assert.ErrorAs(t, err, new(*runtime.PanicNilError), name)
			}
		}
	})
}

func TestCancellationPartWayIsAnError(t *testing.T) {
	onPools(t, func(t *testing.T, pool context.Context) {
		for name := range everyCall(t, pool, nil, nil) {
			ctx, cancel := context.WithCancelCause(pool)
			err := everyCall(t, ctx, seeded(1).Perm(5000), func() { cancel(errBoom) })[name]()
			cancel(nil)
			assert.ErrorIs(t, err, context.Canceled, name)
			assert.ErrorIs(t, err, errBoom, name)
		}
	})
}

func TestRefusalsDoNotDependOnSize(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	closed, err := forkjoin.New(forkjoin.Config{Workers: 1})
	require.NoError(t, err)
	require.NoError(t, closed.Close())

	for want, ctx := range map[string]context.Context{
		context.Canceled.Error():   ended,
		forkjoin.ErrClosed.Error(): forkjoin.WithPool(t.Context(), closed),
		"nil":                      nil,
	} {
		for _, n := range []int{0, 5, 100, 40_000} {
			s := seeded(n).Perm(n)
			for name, call := range everyCall(t, ctx, s, func() { t.Error("a refused call ran") }) {
				assert.ErrorContains(t, call(), want, "%s, %d elements", name, n)
			}
			assert.ErrorContains(t, parallel.Sort(ctx, s), want)
			assert.True(t, slices.Equal(seeded(n).Perm(n), s))
		}
	}
}

func TestNilSlicesWork(t *testing.T) {
	for name, call := range everyCall(t, t.Context(), nil, func() {}) {
		assert.NoError(t, call(), name)
	}
	assert.NoError(t, parallel.Sort(t.Context(), []string(nil)))
}

func TestBadArgumentsAreNamed(t *testing.T) {
	ctx, s := t.Context(), []int{1}
	same := func(x int) (int, error) { return x, nil }
	for want, err := range map[string]error{
		"For: n is negative (-1)":         parallel.For(ctx, -1, func(int) error { return nil }),
		"Range: n is negative (-2)":       parallel.Range(ctx, -2, func(_, _ int) error { return nil }),
		"For: body is nil":                parallel.For(ctx, 1, nil),
		"Range: body is nil":              parallel.Range(ctx, 0, nil),
		"ForEach: fn is nil":              parallel.ForEach(ctx, s, nil),
		"Map: fn is nil":                  testenv.ErrOf(parallel.Map[int, int](ctx, s, nil)),
		"Filter: keep is nil":             testenv.ErrOf(parallel.Filter(ctx, s, nil)),
		"Reduce: leaf is nil":             testenv.ErrOf(parallel.Reduce(ctx, s, nil, add[int])),
		"Reduce: combine is nil":          testenv.ErrOf(parallel.Reduce(ctx, s, sum, nil)),
		"Scan: combine is nil":            parallel.Scan(ctx, s, nil),
		"IndexFunc: match is nil":         testenv.ErrOf(parallel.IndexFunc(ctx, s, nil)),
		"RangeWith: n is negative (-1)":   testenv.ErrOf(parallel.RangeWith[int](ctx, -1, nil, nil)),
		"RangeWith: init is nil":          testenv.ErrOf(parallel.RangeWith(ctx, 1, nil, func(_, _, _ int) error { return nil })),
		"RangeWith: body is nil":          testenv.ErrOf(parallel.RangeWith(ctx, 1, func() int { return 0 }, nil)),
		"ReduceRange: n is negative (-1)": testenv.ErrOf(parallel.ReduceRange(ctx, -1, add[int], add)),
		"ReduceRange: leaf is nil":        testenv.ErrOf(parallel.ReduceRange(ctx, 1, nil, add[int])),
		"ReduceRange: combine is nil":     testenv.ErrOf(parallel.ReduceRange(ctx, 1, add[int], nil)),
		"FlatMap: fn is nil":              testenv.ErrOf(parallel.FlatMap[int, int](ctx, s, nil)),
		"Find: n is negative (-1)":        findErr(parallel.Find[int](ctx, -1, nil)),
		"Find: try is nil":                findErr(parallel.Find[int](ctx, 1, nil)),
		"Walk: visit is nil":              parallel.Walk(ctx, s, nil),
		"Pipe: src is nil":                parallel.Pipe(ctx, nil, relay, discard),
		"Pipe: fn is nil":                 parallel.Pipe(ctx, source(s), nil, discard),
		"Pipe: sink is nil":               parallel.Pipe(ctx, source(s), relay, nil),
		"SortFunc: cmp is nil":            parallel.SortFunc(ctx, s, nil),
		"SortStableFunc: cmp is nil":      parallel.SortStableFunc(ctx, s, nil),
		"MapSeq: seq is nil":              testenv.ErrOf(collect(parallel.MapSeq(ctx, nil, same))),
		"MapSeq: fn is nil":               testenv.ErrOf(collect(parallel.MapSeq[int, int](ctx, slices.Values(s), nil))),
	} {
		assert.EqualError(t, err, "parallel."+want)
	}
}

package parallel_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

// groupSerially is the model: the indexes of each key, in order of first appearance.
func groupSerially[K comparable](keys []K) (groups [][]int) {
	numbers := map[K]int{}
	for i, k := range keys {
		g, ok := numbers[k]
		if !ok {
			g, numbers[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[g] = append(groups[g], i)
	}
	return groups
}

// checkKeyed compares GroupBy, and a ReduceBy that concatenates, with the model.
func checkKeyed[K comparable](t *testing.T, ctx context.Context, name string, keys []K) {
	t.Helper()
	want, in, asked := groupSerially(keys), testenv.UpTo(len(keys)), make([]int, len(keys))
	check := func(fn string, gotKeys []K, groups [][]int, err error) {
		t.Helper()
		require.NoError(t, err)
		sameKey := func(k K, group []int) bool { first := keys[group[0]]; return k == first || k != k && first != first }
		if !slices.EqualFunc(groups, want, slices.Equal) || !slices.EqualFunc(gotKeys, want, sameKey) {
			t.Fatalf("%s, %s, %d keys: wrong result", fn, name, len(keys))
		}
		require.False(t, slices.ContainsFunc(asked, func(n int) bool { return n != 1 }), "a key was not asked for once")
		require.True(t, slices.IsSorted(in), "the input was changed")
		clear(asked)
	}
	gotKeys, groups, err := parallel.GroupBy(ctx, in, func(i int) K { asked[i]++; return keys[i] })
	check("GroupBy", gotKeys, groups, err)
	require.False(t, slices.ContainsFunc(groups, func(g []int) bool { return cap(g) != len(g) }))

	gotKeys, groups, err = parallel.ReduceBy(ctx, in,
		func(i int) (K, []int) { asked[i]++; return keys[i], []int{i} },
		func(a, b []int) []int { return append(a, b...) })
	check("ReduceBy", gotKeys, groups, err)
}

func TestGroupByAndReduceByAgreeWithAMapOnEveryShape(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for _, name := range []string{"random", "equal", "fifty values", "organ pipe", "sawtooth", "skewed", "clustered"} {
			for _, n := range []int{0, 1, 2, 65, 999, 8192, 13_001} {
				checkKeyed(t, ctx, name, generate(shapes[name], n, func(v uint64, _ int) uint64 { return v }))
			}
		}
	})
}

func TestGroupByAndReduceByFillTheLongestBlocks(t *testing.T) {
	if testing.Short() || testenv.Race {
		t.Skip("it needs a million elements")
	}
	// The first blocks have no repeats.
	const n, distinct = 1<<20 + 1, 70_000
	s := testenv.UpTo(n)
	keys, groups, err := parallel.GroupBy(t.Context(), s, func(i int) int { return i % distinct })
	require.NoError(t, err)
	require.True(t, slices.Equal(testenv.UpTo(distinct), keys))
	keys, counts, err := parallel.ReduceBy(t.Context(), s, func(i int) (int, int) { return i % distinct, 1 }, func(a, b int) int { return a + b })
	require.NoError(t, err)
	require.True(t, slices.Equal(testenv.UpTo(distinct), keys))
	for k, group := range groups {
		size := (n - k + distinct - 1) / distinct
		if counts[k] != size || len(group) != size || !slices.IsSorted(group) || group[0] != k || group[size-1] != k+(size-1)*distinct {
			t.Fatalf("key %d has count %d and group %v", k, counts[k], group)
		}
	}
}

func TestKeysCompareAsMapKeysDo(t *testing.T) {
	type point struct {
		x    int8
		y    float64
		name string
	}
	floats := []float64{math.NaN(), 0, math.Copysign(0, -1), 1}
	pointers := []*int{new(int), new(int), nil}
	for _, n := range []int{100, 9000} {
		checkKeyed(t, t.Context(), "floats", generate(random, n, func(v uint64, _ int) float64 { return floats[v%4] }))
		checkKeyed(t, t.Context(), "strings", generate(random, n, func(v uint64, _ int) string { return strconv.Itoa(int(v % 3000)) }))
		checkKeyed(t, t.Context(), "structs", generate(random, n, func(v uint64, _ int) point { return point{int8(v % 3), floats[v%4], fmt.Sprint(v % 5)} }))
		checkKeyed(t, t.Context(), "pointers", generate(random, n, func(v uint64, _ int) *int { return pointers[v%3] }))
		checkKeyed(t, t.Context(), "empty", make([]struct{}, n))
		if n > 100 && runtime.GOARCH == "wasm" {
			continue // there, in Go 1.26, a plain map of these keys crashes
		}
		checkKeyed(t, t.Context(), "interfaces", generate(random, n, func(v uint64, _ int) any {
			return []any{nil, 1, int8(1), "1", math.NaN(), [1]any{1}}[v%6]
		}))
	}
}

func TestAKeyThatCannotBeHashedIsAnError(t *testing.T) {
	for _, n := range []int{1, 100, 9000} {
		key := func(i int) any {
			if i == n-1 {
				return []int{i}
			}
			return i
		}
		keys, groups, err := parallel.GroupBy(t.Context(), testenv.UpTo(n), key)
		assert.ErrorAs(t, err, new(*forkjoin.PanicError))
		assert.ErrorContains(t, err, "unhashable type")
		assert.True(t, keys == nil && groups == nil)

		keys, sums, err := parallel.ReduceBy(t.Context(), testenv.UpTo(n), func(i int) (any, int) { return key(i), i }, add[int])
		assert.ErrorContains(t, err, "unhashable type")
		assert.True(t, keys == nil && sums == nil)
	}
}

// dawdle returns a function whose first calls are slow, which makes a short
// input look worth sharing.
func dawdle(delay time.Duration) func() {
	var calls atomic.Int64
	return func() {
		if calls.Load() < 10 && delay > 0 {
			calls.Add(1)
			time.Sleep(delay)
		}
	}
}

func TestReduceByRoundsAlikeWhateverTheWorkersAndTheTiming(t *testing.T) {
	for _, n := range []int{500, 30_000} {
		in := generate(shapes["skewed"], n, newRecord)
		var want []float64
		onPools(t, func(t *testing.T, ctx context.Context) {
			for _, delay := range []time.Duration{0, 20 * time.Microsecond} {
				wait := dawdle(delay)
				_, sums, err := parallel.ReduceBy(ctx, in,
					func(r record) (uint64, float64) { wait(); return r.key % 5000, 1 / float64(r.id+1) },
					func(a, b float64) float64 { return a + b })
				require.NoError(t, err)
				if want == nil {
					want = sums
				}
				require.True(t, slices.Equal(want, sums))
			}
		})
	}
}

// keyedCalls calls each keyed function on s, with a key function that calls hook.
func keyedCalls(ctx context.Context, s []int, hook func(i int)) map[string]func() error {
	key := func(i int) int { hook(i); return -i }
	return map[string]func() error{
		"SortBy": func() error { return parallel.SortBy(ctx, slices.Clone(s), key) },
		"SortBy strings": func() error {
			return parallel.SortBy(ctx, slices.Clone(s), func(i int) string { return strconv.Itoa(key(i)) })
		},
		"GroupBy": func() error {
			_, _, err := parallel.GroupBy(ctx, s, key)
			return err
		},
		"ReduceBy": func() error {
			_, _, err := parallel.ReduceBy(ctx, s, func(i int) (int, int) { return key(i), i }, add[int])
			return err
		},
	}
}

func TestSlowKeysOfAShortInputAreShared(t *testing.T) {
	ctx := poolContext(t, forkjoin.Config{Workers: 2})
	var gate chan struct{}
	for name, call := range keyedCalls(ctx, testenv.UpTo(3), func(i int) {
		switch i {
		case 0:
			time.Sleep(time.Millisecond)
		case 1:
			assert.NoError(t, pass(gate))
		case 2:
			close(gate)
		}
	}) {
		gate = make(chan struct{})
		assert.NoError(t, call(), name)
	}
}

func TestKeyedCallsStopSoonAfterCancellation(t *testing.T) {
	onPools(t, func(t *testing.T, pool context.Context) {
		for _, n := range []int{4000, 100_000} {
			for name := range keyedCalls(pool, nil, nil) {
				ctx, cancel := context.WithCancel(pool)
				var calls, late atomic.Int64
				err := keyedCalls(ctx, testenv.UpTo(n), func(int) {
					if calls.Add(1) == 600 {
						cancel()
					} else if ctx.Err() != nil {
						late.Add(1)
					}
				})[name]()
				cancel()
				require.ErrorIs(t, err, context.Canceled, name)
				assert.Less(t, late.Load(), int64(1500), name)
			}
		}
	})
}

func TestKeyedCallsAndSortsHonourALimit(t *testing.T) {
	const limit = 2
	ctx := parallel.WithLimit(poolContext(t, forkjoin.Config{Workers: 8}), limit)
	var going, calls atomic.Int64
	hook := func(int) {
		assert.LessOrEqual(t, going.Add(1), int64(limit))
		if n := calls.Add(1); n < 5 || n%8192 == 0 {
			time.Sleep(100 * time.Microsecond)
		}
		going.Add(-1)
	}
	compare := func(a, b int) int { hook(a); return a - b }
	for _, n := range []int{200, 20_000} {
		all := keyedCalls(ctx, testenv.UpTo(n), hook)
		all["SortFunc"] = func() error { return parallel.SortFunc(ctx, seeded(n).Perm(n/4), compare) }
		all["SortStableFunc"] = func() error { return parallel.SortStableFunc(ctx, seeded(n).Perm(n/4), compare) }
		for name, call := range all {
			calls.Store(0)
			assert.NoError(t, call(), name)
		}
	}
}

func TestKeyedCallsAllocateNoMoreThanTheySay(t *testing.T) {
	const n = 300_000
	ctx := poolContext(t, forkjoin.Config{Workers: 1})
	// The bytes for each element, on a 64-bit machine, with the result and the
	// test's own copy. The keys all differ. The rest is two tables, and their growth.
	most := map[string]float64{"SortBy": 8 + 8 + 16, "GroupBy": (8 + 24 + 8) + 8 + 25, "ReduceBy": (8 + 8) + 8 + 8 + 7}
	calls := keyedCalls(ctx, seeded(n).Perm(n), func(int) {})
	for name, bytes := range most {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.NoError(t, calls[name]())
		runtime.ReadMemStats(&after)
		assert.Less(t, float64(after.TotalAlloc-before.TotalAlloc), 1.1*bytes*n+4e6, name)
	}
}

func TestNilKeyFunctionsAreNamed(t *testing.T) {
	ctx, s := t.Context(), []int{1}
	assert.EqualError(t, parallel.SortBy[[]int, int, int](ctx, s, nil), "parallel.SortBy: key is nil")
	_, _, err := parallel.GroupBy[int, int](ctx, s, nil)
	assert.EqualError(t, err, "parallel.GroupBy: key is nil")
	_, _, err = parallel.ReduceBy[int, int](ctx, s, nil, add[int])
	assert.EqualError(t, err, "parallel.ReduceBy: pair is nil")
	_, _, err = parallel.ReduceBy(ctx, s, func(i int) (int, int) { return i, i }, nil)
	assert.EqualError(t, err, "parallel.ReduceBy: combine is nil")
}

func TestKeyedCallsFailAlikeAtAnySize(t *testing.T) {
	closed, err := forkjoin.New(forkjoin.Config{Workers: 1})
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	for _, n := range []int{0, 5, 40_000} {
		for name, call := range keyedCalls(forkjoin.WithPool(t.Context(), closed), testenv.UpTo(n), func(int) { t.Error("a refused call ran") }) {
			assert.ErrorIs(t, call(), forkjoin.ErrClosed, name)
		}
		var none context.Context
		for name, call := range keyedCalls(none, testenv.UpTo(n), func(int) { t.Error("a refused call ran") }) {
			assert.ErrorContains(t, call(), "nil", name)
		}
		for _, call := range keyedCalls(t.Context(), testenv.UpTo(n+1), func(i int) {
			if i == n {
				panic("boom")
			}
		}) {
			requirePanicked(t, call(), "boom")
		}
	}
}

func TestAPanicInCombineIsAnError(t *testing.T) {
	// The only repeat is in the last block, and so waits for the second step.
	for _, n := range []int{2, 9000} {
		keys, values, err := parallel.ReduceBy(t.Context(), testenv.UpTo(n),
			func(i int) (int, int) { return i % (n - 1), i }, func(_, _ int) int { panic("boom") })
		requirePanicked(t, err, "boom")
		assert.True(t, keys == nil && values == nil)
	}
}

func TestReduceByAllocatesForItsKeysAndNotForItsInput(t *testing.T) {
	const keys = 10_000
	type value [8]uint64
	ctx := poolContext(t, forkjoin.Config{Workers: 1})
	allocated := func(n int) uint64 {
		var before, after runtime.MemStats
		i, in := 0, make([]struct{}, n)
		runtime.ReadMemStats(&before)
		got, _, err := parallel.ReduceBy(ctx, in,
			func(struct{}) (int, value) { i++; return i % keys, value{1} },
			func(a, b value) value { return value{a[0] + b[0]} })
		runtime.ReadMemStats(&after)
		require.NoError(t, err)
		require.Len(t, got, keys)
		return after.TotalAlloc - before.TotalAlloc
	}
	// A part for every block would take 100 MB.
	assert.Less(t, allocated(1_300_000), uint64(25e6))
}

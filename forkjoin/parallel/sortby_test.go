package parallel_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

// checkSortBy sorts the indexes of keys, and checks that each key is asked for
// once and that the order is the stable one.
func checkSortBy[K cmp.Ordered](t *testing.T, ctx context.Context, name string, keys []K) {
	t.Helper()
	got, asked := testenv.UpTo(len(keys)), make([]int, len(keys))
	require.NoError(t, parallel.SortBy(ctx, got, func(i int) K {
		asked[i]++
		return keys[i]
	}))
	for at, i := range got {
		// An order that is strict shows that no index is doubled.
		if asked[i] != 1 || at > 0 && cmp.Or(cmp.Compare(keys[got[at-1]], keys[i]), got[at-1]-i) >= 0 {
			t.Fatalf("%s, %d keys of type %T: wrong at %d", name, len(keys), keys[0], at)
		}
	}
}

func TestSortByIsStableOnEveryShape(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for name, sh := range shapes {
			for _, n := range []int{0, 1, 2, 7, 30, 999, 5000} {
				checkSortBy(t, ctx, name, generate(sh, n, func(v uint64, _ int) int64 { return int64(v) }))
				checkSortBy(t, ctx, name, generate(sh, n, func(v uint64, _ int) string { return strconv.FormatUint(v, 7) }))
			}
		}
	})
}

func TestSortByIsStableWhenItDealsIntoBuckets(t *testing.T) {
	ctx := poolContext(t, forkjoin.Config{Workers: 3})
	for name, sh := range shapes {
		checkSortBy(t, ctx, name, generate(sh, 70_000, func(v uint64, _ int) uint64 { return v }))
	}
}

func TestSortBySharesLongRunsOfTies(t *testing.T) {
	ctx := poolContext(t, forkjoin.Config{Workers: 2})
	checkSortBy(t, ctx, "far outliers", generate(random, 100_000, func(v uint64, i int) uint64 {
		return v%3<<20 + v>>50 + uint64(i%33_333/33_332)<<63
	}))
	checkSortBy(t, ctx, "paths", generate(random, 70_000, func(v uint64, _ int) string {
		return strconv.FormatUint(v%3, 10) + "/a/shared/middle/" + strconv.FormatUint(v>>50, 10)
	}))
}

func checkKeyKind[K ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr](t *testing.T) {
	keys := generate(random, 500, func(v uint64, _ int) K { return K(v) })
	checkSortBy(t, t.Context(), "kinds", keys)
	checkKeyed(t, t.Context(), "kinds", append(keys, keys...))
}

func TestKeysMayBeOfEveryKindAndOfNamedTypes(t *testing.T) {
	type (
		delta int16
		word  string
		temp  float32
	)
	for _, check := range []func(*testing.T){
		checkKeyKind[int], checkKeyKind[int8], checkKeyKind[int16], checkKeyKind[int32], checkKeyKind[int64],
		checkKeyKind[uint], checkKeyKind[uint8], checkKeyKind[uint16], checkKeyKind[uint32], checkKeyKind[uint64],
		checkKeyKind[uintptr], checkKeyKind[delta],
	} {
		check(t)
	}
	checkSortBy(t, t.Context(), "named", generate(random, 500, func(v uint64, _ int) temp { return temp(int64(v)) }))
	checkSortBy(t, t.Context(), "named", generate(random, 500, func(v uint64, _ int) word { return word(fmt.Sprint(v)) }))
}

func TestSortByTakesAllNaNsAndBothZerosAsEqual(t *testing.T) {
	special := []float64{math.NaN(), math.Copysign(math.NaN(), -1), math.Inf(1), math.Inf(-1), 0,
		math.Copysign(0, -1), math.MaxFloat64, -math.SmallestNonzeroFloat64}
	key := func(v uint64, _ int) float64 {
		if v%16 < 8 {
			return special[v%8]
		}
		return math.Float64frombits(v)
	}
	for _, n := range []int{6, 20, 1000, 70_000} {
		checkSortBy(t, t.Context(), "floats", generate(random, n, key))
		checkSortBy(t, t.Context(), "floats", generate(random, n, func(v uint64, i int) float32 { return float32(key(v, i)) }))
	}
}

func TestSortByOrdersAwkwardStrings(t *testing.T) {
	for name, gen := range awkwardStrings {
		for _, n := range []int{50, 1000, 10_000} {
			checkSortBy(t, t.Context(), name, generate(random, n, gen))
		}
	}
}

// An expiring context ends once its Err has been asked for a given number of
// times. It stops a sort part way through steps that call no user's function.
type expiring struct {
	context.Context
	cancel context.CancelFunc
	left   *atomic.Int64
}

func (c expiring) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

func TestSortByKeepsEveryElementWheneverItIsStopped(t *testing.T) {
	pool := poolContext(t, forkjoin.Config{Workers: 2})
	for name, sort := range map[string]func(context.Context, []record) error{
		"numbers": func(ctx context.Context, s []record) error {
			return parallel.SortBy(ctx, s, func(r record) uint64 { return r.key })
		},
		"strings": func(ctx context.Context, s []record) error {
			return parallel.SortBy(ctx, s, func(r record) string { return fmt.Sprintf("%016x", r.key) })
		},
	} {
		in, failures := generate(shapes["clustered"], 3000, newRecord), 0
		for polls := int64(0); ; polls += 1 + polls/4 {
			ctx, cancel := context.WithCancel(pool)
			s, left := slices.Clone(in), new(atomic.Int64)
			left.Store(polls)
			err := sort(expiring{ctx, cancel, left}, s)
			cancel()
			requireSameRecords(t, in, s)
			if err == nil {
				require.True(t, slices.IsSortedFunc(s, byKey), name)
				break
			}
			require.ErrorIs(t, err, context.Canceled)
			failures++
		}
		require.Positive(t, failures)
	}
}

// Nothing can hold a sort in the steps after the keys, so this cancels it after
// ever longer delays. It passes wherever they fall.
func TestALongSortByKeepsEveryElementWheneverItIsStopped(t *testing.T) {
	pool := poolContext(t, forkjoin.Config{Workers: 1})
	in := generate(random, 70_000, newRecord)
	for delay := 10 * time.Microsecond; ; delay += delay / 2 {
		ctx, cancel := context.WithCancel(pool)
		s := slices.Clone(in)
		err := parallel.SortBy(ctx, s, func(r record) uint64 {
			if r.id == len(in)-1 {
				time.AfterFunc(delay, cancel)
			}
			return r.key
		})
		cancel()
		requireSameRecords(t, in, s)
		if err == nil {
			require.True(t, slices.IsSortedFunc(s, byKey))
			return
		}
		require.ErrorIs(t, err, context.Canceled)
	}
}

func FuzzSortBy(f *testing.F) {
	f.Add([]byte(strings.Repeat("the quick brown fox, \x00\xff and the lazy dog ", 12)))
	f.Fuzz(func(t *testing.T, data []byte) {
		checkSortBy(t, t.Context(), "bytes", data)
		checkSortBy(t, t.Context(), "words", strings.Split(string(data), " "))
	})
}

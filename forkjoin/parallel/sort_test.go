package parallel_test

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

// A shape gives element i of n.
type shape func(r *rand.Rand, i, n int) uint64

func noisy(oneIn int, base shape) shape {
	return func(r *rand.Rand, i, n int) uint64 {
		if r.IntN(oneIn) == 0 {
			return uint64(r.IntN(n))
		}
		return base(r, i, n)
	}
}

func random(r *rand.Rand, _, _ int) uint64     { return r.Uint64() }
func ascending(_ *rand.Rand, i, _ int) uint64  { return uint64(i) }
func descending(_ *rand.Rand, i, n int) uint64 { return uint64(n - i) }

var shapes = map[string]shape{
	"random":          random,
	"sorted":          ascending,
	"reversed":        descending,
	"nearly sorted":   noisy(100, ascending),
	"nearly reversed": noisy(100, descending),
	"half sorted":     noisy(8, ascending),
	"equal":           func(*rand.Rand, int, int) uint64 { return 7 },
	"two values":      func(r *rand.Rand, _, _ int) uint64 { return r.Uint64N(2) * math.MaxUint64 },
	"fifty values":    func(r *rand.Rand, _, _ int) uint64 { return r.Uint64N(50) * 0x9e3779b97f4a7c15 },
	"organ pipe":      func(_ *rand.Rand, i, n int) uint64 { return uint64(min(i, n-i)) },
	"sawtooth":        func(_ *rand.Rand, i, _ int) uint64 { return uint64(i % 100) },
	"rotated":         func(_ *rand.Rand, i, n int) uint64 { return uint64((i + 1) % n) },
	"skewed":          func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() >> r.IntN(64) },
	"appended to": func(r *rand.Rand, i, n int) uint64 {
		if i >= n-n/50 {
			return r.Uint64N(uint64(n))
		}
		return uint64(i)
	},
	"half zeros": func(r *rand.Rand, _, _ int) uint64 { return r.Uint64N(2) * r.Uint64() },
	"sentinel":   func(r *rand.Rand, _, n int) uint64 { return r.Uint64N(uint64(n)) | uint64(r.IntN(50)/49)*math.MaxInt64 },
	"clustered":  func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() & 0xe000_0030_0000_0fff },
}

func generate[E any](sh shape, n int, convert func(v uint64, i int) E) []E {
	r := seeded(n)
	s := make([]E, n)
	for i := range s {
		s[i] = convert(sh(r, i, n), i)
	}
	return s
}

// A record is ordered by its key alone. Its id is its place in the input.
type record struct {
	key uint64
	id  int
}

func newRecord(v uint64, i int) record { return record{v, i} }
func byKey(a, b record) int            { return cmp.Compare(a.key, b.key) }

func requireSameRecords(t *testing.T, in, out []record) {
	t.Helper()
	seen := make([]bool, len(in))
	for _, r := range out {
		if seen[r.id] || r != in[r.id] {
			t.Fatalf("record %v is doubled or damaged", r)
		}
		seen[r.id] = true
	}
}

var funcSorts = map[string]func(context.Context, []record, func(a, b record) int) error{
	"SortFunc":       parallel.SortFunc[[]record],
	"SortStableFunc": parallel.SortStableFunc[[]record],
}

// checkSort compares Sort with slices.Sort on one input.
func checkSort[E cmp.Ordered](t *testing.T, ctx context.Context, name string, in []E) []E {
	t.Helper()
	got := slices.Clone(in)
	require.NoError(t, parallel.Sort(ctx, got))
	if want := slices.Sorted(slices.Values(in)); slices.Compare(got, want) != 0 {
		t.Fatalf("%s, %d elements of type %T: wrong result", name, len(in), in)
	}
	return got
}

func TestSortsAgreeWithPackageSlicesOnEveryShape(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for name, sh := range shapes {
			checkSort(t, ctx, name, generate(sh, 40_000, func(v uint64, _ int) uint64 { return v }))
			for _, n := range []int{0, 1, 2, 64, 999, 1000, 1025, 6000} {
				checkSort(t, ctx, name, generate(sh, n, func(v uint64, _ int) int64 { return int64(v) }))
				checkSort(t, ctx, name, generate(sh, n, func(v uint64, _ int) string { return strconv.FormatUint(v, 7) }))
				checkFuncSorts(t, ctx, name, generate(sh, n, newRecord))
			}
		}
	})
}

func checkFuncSorts(t *testing.T, ctx context.Context, name string, in []record) {
	t.Helper()
	got := slices.Clone(in)
	require.NoError(t, parallel.SortFunc(ctx, got, byKey))
	require.True(t, slices.IsSortedFunc(got, byKey), "SortFunc, %s, %d elements", name, len(in))
	requireSameRecords(t, in, got)

	copy(got, in)
	require.NoError(t, parallel.SortStableFunc(ctx, got, byKey))
	stable := slices.IsSortedFunc(got, func(a, b record) int { return cmp.Or(byKey(a, b), a.id-b.id) })
	require.True(t, stable, "SortStableFunc, %s, %d elements", name, len(in))
	requireSameRecords(t, in, got)
}

func TestSortsLongEnoughToPartitionAndMergeInParallel(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for _, name := range []string{"random", "two values"} {
			checkSort(t, ctx, name, generate(shapes[name], 300_001, func(v uint64, _ int) uint32 { return uint32(v) }))
			checkSort(t, ctx, name, generate(shapes[name], 20_001, func(v uint64, _ int) string { return fmt.Sprint(v) }))
			checkFuncSorts(t, ctx, name, generate(shapes[name], 70_001, newRecord))
		}
	})
}

// checksum does not depend on the order of s. It leaves out NaNs.
func checksum[E cmp.Ordered](s []E) (sum uint64) {
	for _, x := range s {
		if zero := *new(E); x < zero || x >= zero {
			sum += maphash.Comparable(checksumSeed, x)
		}
	}
	return sum
}

var checksumSeed = maphash.MakeSeed()

// checkLongSort is checkSort for a slice that package slices would be slow to sort.
func checkLongSort[E cmp.Ordered](t *testing.T, ctx context.Context, name string, s []E) {
	t.Helper()
	want := checksum(s)
	require.NoError(t, parallel.Sort(ctx, s))
	require.Equal(t, want, checksum(s), "%s: elements were lost", name)
	require.True(t, slices.IsSorted(s), "%s: not sorted", name)
}

func TestSortDistributesLongSlicesOfNumbers(t *testing.T) {
	const n = 270_001
	ctx := poolContext(t, forkjoin.Config{Workers: 1})
	for _, name := range []string{"random", "half sorted", "organ pipe", "skewed", "clustered"} {
		checkLongSort(t, ctx, name, generate(shapes[name], n, func(v uint64, _ int) uint64 { return v }))
	}
	checkLongSort(t, ctx, "int16", generate(random, n, func(v uint64, _ int) int16 { return int16(v) }))
	checkLongSort(t, ctx, "int64", generate(random, n, func(v uint64, _ int) int64 { return int64(v) }))
	checkLongSort(t, ctx, "float32", generate(random, n, func(v uint64, _ int) float32 { return math.Float32frombits(uint32(v)) }))
	checkLongSort(t, ctx, "float64", generate(random, n, func(v uint64, _ int) float64 { return math.Float64frombits(v) }))
}

// Nothing can hold Sort part way, so this cancels it after ever longer delays.
// It passes wherever they fall.
func TestALongSortKeepsEveryElementWheneverItIsStopped(t *testing.T) {
	pool := poolContext(t, forkjoin.Config{Workers: 1})
	in := generate(random, 270_001, func(v uint64, _ int) uint64 { return v })
	for delay := 200 * time.Microsecond; ; delay *= 2 {
		s := slices.Clone(in)
		ctx, cancel := context.WithTimeout(pool, delay)
		err := parallel.Sort(ctx, s)
		cancel()
		require.Equal(t, checksum(in), checksum(s))
		if err == nil {
			require.True(t, slices.IsSorted(s))
			return
		}
		require.ErrorIs(t, err, context.DeadlineExceeded)
	}
}

func TestSortFuncSortsLargeElements(t *testing.T) {
	type large struct {
		record
		_ [8]uint64
	}
	for name, sh := range shapes {
		in := generate(sh, 5000, newRecord)
		s, out := make([]large, len(in)), make([]record, len(in))
		for i, r := range in {
			s[i].record = r
		}
		require.NoError(t, parallel.SortFunc(t.Context(), s, func(a, b large) int { return byKey(a.record, b.record) }))
		for i, e := range s {
			out[i] = e.record
		}
		require.True(t, slices.IsSortedFunc(out, byKey), name)
		requireSameRecords(t, in, out)
	}
}

func TestSortFuncGoesByTheSignOfAnyResult(t *testing.T) {
	in := generate(shapes["fifty values"], 5000, newRecord)
	s := slices.Clone(in)
	require.NoError(t, parallel.SortFunc(t.Context(), s, func(a, b record) int {
		return []int{math.MinInt, 0, math.MaxInt}[byKey(a, b)+1]
	}))
	require.True(t, slices.IsSortedFunc(s, byKey))
	requireSameRecords(t, in, s)
}

func checkKind[E ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr](t *testing.T) {
	for name, sh := range shapes {
		checkSort(t, t.Context(), name, generate(sh, 3000, func(v uint64, _ int) E { return E(v) }))
	}
}

func TestSortHandlesEveryKindAndNamedTypes(t *testing.T) {
	type (
		id    uint64
		delta int8
		word  string
		temp  float32
		words []word
	)
	for _, check := range []func(*testing.T){
		checkKind[int], checkKind[int8], checkKind[int16], checkKind[int32], checkKind[int64],
		checkKind[uint], checkKind[uint8], checkKind[uint16], checkKind[uint32], checkKind[uint64],
		checkKind[uintptr], checkKind[id], checkKind[delta],
	} {
		check(t)
	}
	checkSort(t, t.Context(), "named", generate(random, 3000, func(v uint64, _ int) temp { return temp(int64(v)) }))

	w := words(generate(random, 3000, func(v uint64, _ int) word { return word(fmt.Sprint(v)) }))
	require.NoError(t, parallel.Sort(t.Context(), w))
	assert.True(t, slices.IsSorted(w))
}

func TestSortPutsNaNsFirstAndKeepsEveryBit(t *testing.T) {
	special := []float64{math.NaN(), math.Copysign(math.NaN(), -1), math.Inf(1), math.Inf(-1), 0,
		math.Copysign(0, -1), math.MaxFloat64, -math.SmallestNonzeroFloat64}
	sortedBits := func(s []float64) []uint64 {
		b := make([]uint64, len(s))
		for i, x := range s {
			b[i] = math.Float64bits(x)
		}
		slices.Sort(b)
		return b
	}
	ctx := poolContext(t, forkjoin.Config{Workers: 2})
	for name, gen := range map[string]func(v uint64, i int) float64{
		"any bits":     func(v uint64, _ int) float64 { return math.Float64frombits(v) },
		"special only": func(v uint64, _ int) float64 { return special[v%8] },
		"mostly NaN":   func(v uint64, _ int) float64 { return special[v%50/49*(v%8)] },
		"all NaN":      func(v uint64, _ int) float64 { return special[v%2] },
		"sorted but for a few": func(v uint64, i int) float64 {
			if v%200 < 8 {
				return special[v%200]
			}
			return float64(i - 100)
		},
	} {
		for _, n := range []int{20, 1000, 1500, 40_000} {
			in := generate(random, n, gen)
			got := checkSort(t, ctx, name, in)
			require.True(t, slices.Equal(sortedBits(in), sortedBits(got)), name)
			checkSort(t, ctx, name, generate(random, n, func(v uint64, i int) float32 { return float32(gen(v, i)) }))
		}
	}
}

var awkwardStrings = map[string]func(v uint64, i int) string{
	"only NULs": func(v uint64, _ int) string { return strings.Repeat("\x00", int(v%300)) },
	"prefixes":  func(v uint64, _ int) string { return strings.Repeat("a", int(v%300)) + "b"[:v>>63] },
	"a shared prefix": func(v uint64, _ int) string {
		return fmt.Sprint("some/long/shared/path/", v%7, "/and/more/of/it/", v%999)
	},
	"extreme bytes": func(v uint64, _ int) string {
		return strings.NewReplacer("0", "\x00", "1", "\xff").Replace(strconv.FormatUint(v>>(v%64), 2)[1:])
	},
}

func TestSortOrdersAwkwardStrings(t *testing.T) {
	for name, gen := range awkwardStrings {
		for _, n := range []int{1000, 10_000} {
			checkSort(t, t.Context(), name, generate(random, n, gen))
		}
	}
}

func TestSortsKeepEveryElementWhenTheComparisonFails(t *testing.T) {
	ctx := poolContext(t, forkjoin.Config{Workers: 2})
	for name, sort := range funcSorts {
		for _, sh := range []string{"random", "nearly sorted", "fifty values"} {
			for _, n := range []int{40, 2000, 17_000} {
				in := generate(shapes[sh], n, newRecord)
				// Every sort needs n-1 comparisons. Past that, it may finish first.
				for _, at := range []int{1, n / 2, n - 1, n + n/8, 2 * n, 9 * n} {
					for _, fail := range []func(context.CancelFunc){
						func(context.CancelFunc) { panic(errBoom) },
						func(context.CancelFunc) { runtime.Goexit() },
						func(cancel context.CancelFunc) { cancel() },
					} {
						s := slices.Clone(in)
						ctx, cancel := context.WithCancel(ctx)
						var calls atomic.Int64
						var wg sync.WaitGroup
						err := errBoom // stays, if Goexit ends the caller
						wg.Go(func() {
							err = sort(ctx, s, func(a, b record) int {
								if calls.Add(1) == int64(at) {
									fail(cancel)
								}
								return byKey(a, b)
							})
						})
						wg.Wait()
						cancel()
						require.Equal(t, calls.Load() >= int64(at), err != nil, "%s, %s, n %d, call %d: %v", name, sh, n, at, err)
						requireSameRecords(t, in, s)
					}
				}
			}
		}
	}
}

func TestSortFuncOrdersEqualElementsAlikeWhateverTheWorkersAndTheTiming(t *testing.T) {
	for _, n := range []int{63, 64, 999, 3000, 20_000} {
		in := generate(random, n, func(v uint64, i int) record { return record{v % uint64(n/4), i} })
		var want []record
		onPools(t, func(t *testing.T, ctx context.Context) {
			for _, delay := range []time.Duration{0, 20 * time.Microsecond} {
				s, wait := slices.Clone(in), dawdle(delay)
				require.NoError(t, parallel.SortFunc(ctx, s, func(a, b record) int { wait(); return byKey(a, b) }))
				if want == nil {
					want = s
				}
				require.True(t, slices.Equal(want, s), "%d elements, delay %v", n, delay)
			}
		})
	}
}

func TestANilPanicInAShortCallIsAnErrorUnderOldSettings(t *testing.T) {
	t.Setenv("GODEBUG", "panicnil=1")
	var nothing any
	calls := keyedCalls(t.Context(), testenv.UpTo(2), func(int) { panic(nothing) })
	for name, sort := range funcSorts {
		calls[name] = func() error { return sort(t.Context(), make([]record, 2), func(_, _ record) int { panic(nothing) }) }
	}
	for name, call := range calls {
		assert.ErrorAs(t, call(), new(*forkjoin.PanicError), name)
	}
}

func TestSortsStopSoonAfterCancellation(t *testing.T) {
	const n, at = 200_000, 1000
	onPools(t, func(t *testing.T, ctx context.Context) {
		for name, sort := range funcSorts {
			ctx, cancel := context.WithCancel(ctx)
			var calls, late atomic.Int64
			err := sort(ctx, generate(random, n, newRecord), func(a, b record) int {
				if calls.Add(1) == at {
					cancel()
				} else if ctx.Err() != nil {
					late.Add(1)
				}
				return byKey(a, b)
			})
			cancel()
			require.ErrorIs(t, err, context.Canceled)
			assert.Less(t, late.Load(), int64(n/10), name)
		}
	})
}

func nLogN(n int) int64 { return int64(n * bits.Len(uint(n))) }

// Each of these answers a comparison by its number alone.
var inconsistent = []func(call uint64) int{
	func(uint64) int { return -1 },
	func(uint64) int { return 1 },
	func(call uint64) int { return int(call*call*0x9e3779b97f4a7c15>>32%3) - 1 },
	func(call uint64) int { return int(min(call%97, 1))*2 - 1 },
}

func TestSortsSurviveAnInconsistentComparison(t *testing.T) {
	const n = 17_000
	in := generate(random, n, newRecord)
	onPools(t, func(t *testing.T, ctx context.Context) {
		for name, sort := range funcSorts {
			for _, answer := range inconsistent {
				s := slices.Clone(in)
				var calls atomic.Int64
				require.NoError(t, sort(ctx, s, func(_, _ record) int { return answer(uint64(calls.Add(1))) }))
				requireSameRecords(t, in, s)
				assert.Less(t, calls.Load(), 6*nLogN(n), name)
			}
		}
	})
}

// The adversary is McIlroy's (1999): it fixes an element's key only when it
// must, and then makes the likely pivot as small as it can.
type adversary struct {
	keys             []int // by id
	decided, suspect int
	calls            int64
}

const undecided = math.MaxInt

func newAdversary(n int) *adversary {
	keys := slices.Repeat([]int{undecided}, n)
	// Jumbled stretches, or the adversary would settle for sorted input.
	decided := 0
	for lo := 0; lo+500 <= n; lo += 500 {
		for i, key := range seeded(lo).Perm(40) {
			keys[lo+i] = decided + key
		}
		decided += 40
	}
	return &adversary{keys: keys, decided: decided}
}

func (adv *adversary) compare(a, b record) int {
	adv.calls++
	keys := adv.keys
	if keys[a.id] == undecided && keys[b.id] == undecided {
		if a.id != adv.suspect {
			adv.suspect = b.id
		}
		keys[adv.suspect] = adv.decided
		adv.decided++
	}
	if keys[a.id] == undecided {
		adv.suspect = a.id
	} else if keys[b.id] == undecided {
		adv.suspect = b.id
	}
	return cmp.Compare(keys[a.id], keys[b.id])
}

func TestSortsResistAnAdversary(t *testing.T) {
	const n = 20_000
	ctx := poolContext(t, forkjoin.Config{Workers: 1})
	for name, sort := range funcSorts {
		adv, s := newAdversary(n), generate(random, n, newRecord)
		require.NoError(t, sort(ctx, s, adv.compare))
		assert.True(t, slices.IsSortedFunc(s, func(a, b record) int { return cmp.Compare(adv.keys[a.id], adv.keys[b.id]) }), name)
		assert.Less(t, adv.calls, 5*nLogN(n), name)
	}
}

func TestSortsTakeFewComparisonsOnPatterns(t *testing.T) {
	const n = 20_000
	for name, sort := range funcSorts {
		for _, sh := range []string{"sorted", "equal", "rotated", "two values", "reversed", "nearly sorted"} {
			var calls atomic.Int64
			require.NoError(t, sort(t.Context(), generate(shapes[sh], n, newRecord), func(a, b record) int {
				calls.Add(1)
				return byKey(a, b)
			}))
			assert.Less(t, calls.Load(), nLogN(n)*2/3, "%s, %s", name, sh)
		}
	}
}

func TestSortsAllocateNoMoreThanTheySay(t *testing.T) {
	const n = 100_000
	ctx := poolContext(t, forkjoin.Config{Workers: 2})
	for name, copies := range map[string]float64{"SortFunc": 0.1, "SortStableFunc": 1.1} {
		// Slow first comparisons make a sort fork much more finely.
		for _, delay := range []time.Duration{0, time.Millisecond} {
			s := generate(random, n, newRecord)
			var calls atomic.Int64
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			require.NoError(t, funcSorts[name](ctx, s, func(a, b record) int {
				if calls.Load() < 10 {
					calls.Add(1)
					time.Sleep(delay)
				}
				return byKey(a, b)
			}))
			runtime.ReadMemStats(&after)
			assert.Less(t, float64(after.TotalAlloc-before.TotalAlloc), copies*n*16, "%s, delay %v", name, delay)
		}
	}
}

func FuzzSort(f *testing.F) {
	f.Add([]byte(strings.Repeat("the quick brown fox, \x00\xff and the lazy dog ", 12)))
	f.Fuzz(func(t *testing.T, data []byte) {
		checkSort(t, t.Context(), "bytes", lengthen(data))
		checkSort(t, t.Context(), "words", lengthen(strings.Split(string(data), " ")))
	})
}

// lengthen repeats s until it is too long to be left to package slices.
func lengthen[E any](s []E) []E { return slices.Repeat(s, 1000/max(len(s), 1)+1) }

package sorting

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
	"github.com/magpie/magpie/internal/testenv"
)

// An item is ordered by its key. Its id is its place in the input.
type item struct{ key, id int }

func byKey(a, b item) int { return cmp.Compare(a.key, b.key) }

// inRun calls test in a run on several workers, with seeded numbers.
func inRun(t *testing.T, test func(sc control.Scope, r *rand.Rand)) {
	ctx := forkjoin.WithPool(t.Context(), testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 3}))
	require.NoError(t, control.Run(ctx, nil, func(sc control.Scope) { test(sc, rand.New(rand.NewPCG(1, 2))) }))
}

// tinyPlan divides a few hundred elements as a real one does millions.
func tinyPlan(r *rand.Rand) plan {
	return plan{grain: 1 + r.IntN(8), pass: 1 + r.IntN(16), width: 1 + r.IntN(8), chunk: 2 + r.IntN(40), leaf: r.IntN(100), short: 2 + r.IntN(15)}
}

// disturbed returns sorted keys, with repeats, after a few stretches have been moved.
func disturbed(r *rand.Rand, n, moves, longest int) []item {
	keys, repeats := testenv.UpTo(n), 1+r.IntN(4)
	for range moves {
		lo := r.IntN(n)
		hi := min(lo+1+r.IntN(longest), n)
		stretch := slices.Clone(keys[lo:hi])
		keys = slices.Insert(slices.Delete(keys, lo, hi), r.IntN(n-len(stretch)+1), stretch...)
	}
	s := make([]item, n)
	for i, k := range keys {
		s[i] = item{k / repeats, i}
	}
	return s
}

func stablySorted(s []item) []item { return slices.SortedStableFunc(slices.Values(s), byKey) }

func sameItems(in, out []item) bool {
	return slices.Equal(in, slices.SortedFunc(slices.Values(out), func(a, b item) int { return a.id - b.id }))
}

func TestSortedPrefixIsExactAtEveryLength(t *testing.T) {
	inRun(t, func(sc control.Scope, _ *rand.Rand) {
		for pass := 1; pass < 5; pass++ {
			for want := 1; want <= 100; want++ {
				s := testenv.UpTo(101)
				s[want] = -1
				assert.Equal(t, want, sortedPrefix(sc, s[:100], naturalOrder[int]{}.ascending, pass))
			}
		}
	})
}

func TestMendSortsWhatIsNearlyInOrderAndLosesNothingOtherwise(t *testing.T) {
	inRun(t, func(sc control.Scope, r *rand.Rand) {
		const trials = 400
		mended := 0
		for range trials {
			n := 3 + r.IntN(1000)
			in := disturbed(r, n, r.IntN(8), 1+n/60)
			s := slices.Clone(in)
			if r.IntN(4) == 0 {
				slices.Reverse(s)
			}
			q := newQuicksorter(funcOrder[item](byKey), byKey, tinyPlan(r))
			q.grain = math.MaxInt // it has no branch
			if q.mend(sc, s) {
				mended++
				assert.True(t, slices.IsSortedFunc(s, byKey), "%+v", q.plan)
			}
			assert.True(t, sameItems(in, s), "%+v", q.plan)
		}
		assert.Greater(t, mended, trials/2)
		assert.Less(t, mended, trials)
	})
}

func TestSpliceMovesRunsAnyDistanceInBothDirections(t *testing.T) {
	inRun(t, func(sc control.Scope, r *rand.Rand) {
		for range 1000 {
			// Choose which numbers are strays, and then where the gaps are.
			n := 2 + r.IntN(300)
			var kept, strays []int
			for x, astray := 0, false; x < n; x++ {
				if astray = astray != (r.IntN(10) == 0); astray && x != n/2 {
					strays = append(strays, x)
				} else {
					kept = append(kept, x)
				}
			}
			var s []int
			var runs []run
			var ranks []uint32
			for len(kept) > 0 {
				gap := r.IntN(len(strays)+1) * r.IntN(2)
				s = append(s, make([]int, min(gap, n-len(s)-len(kept)))...)
				part := kept[:1+r.IntN(min(len(kept), 60))]
				runs = append(runs, run{len(s), len(s) + len(part), len(ranks)})
				s, kept = append(s, part...), kept[len(part):]
				for _, x := range strays[len(ranks):] {
					if len(kept) == 0 || x < kept[0] {
						rank, _ := slices.BinarySearch(part, x)
						ranks = append(ranks, uint32(rank))
					}
				}
			}
			s = append(s, make([]int, n-len(s))...)
			splice(sc, s, runs, strays, ranks, 1+r.IntN(20))
			assert.True(t, slices.Equal(testenv.UpTo(n), s))
		}
	})
}

func TestSortsAndSelectionAreRightUnderAnyPlan(t *testing.T) {
	inRun(t, func(sc control.Scope, r *rand.Rand) {
		for range 300 {
			n, p := 1+r.IntN(500), tinyPlan(r)
			in := disturbed(r, n, r.IntN(2+n>>r.IntN(9)), 1+r.IntN(5))
			s, want := slices.Clone(in), stablySorted(in)
			mergesort(sc, s, byKey, p)
			assert.True(t, slices.Equal(want, s), "mergesort, %+v", p)

			copy(s, in)
			quicksort(sc, s, funcOrder[item](byKey), byKey, p)
			assert.True(t, slices.IsSortedFunc(s, byKey) && sameItems(in, s), "quicksort, %+v", p)

			// Half of these take the median of medians from the start.
			copy(s, in)
			at := r.IntN(n)
			selector(byKey, p, n).nth(sc, s, at, r.IntN(2)*(maxLopsided+1))
			assert.True(t, sameItems(in, s) && s[at].key == want[at].key, "nth, %+v", p)
			assert.True(t, slices.MaxFunc(s[:at+1], byKey).key == slices.MinFunc(s[at:], byKey).key, "nth, %+v", p)
		}
	})
}

func checkIndex[K key](t *testing.T, kind *keyKind[K], keys []K) {
	t.Helper()
	const buckets = 16
	sorted := slices.Sorted(slices.Values(keys))
	sp := chooseSplitters(sorted[1:len(sorted)-1], len(keys)/buckets, kind.next)
	got, members := make([]uint16, len(keys)), make([][]K, len(sp.plain))
	kind.index(sp.keys)(got, keys)
	for i, k := range keys {
		require.Equal(t, countUpTo(sp.keys, k, cmp.Compare[K]), int(got[i]), "key %v", k)
		members[got[i]] = append(members[got[i]], k)
	}
	for b, keys := range members {
		if sp.plain[b] {
			require.Equal(t, slices.Min(keys), slices.Max(keys))
		} else {
			require.LessOrEqual(t, len(keys), 2*len(sorted)/buckets+2)
		}
	}
}

func TestSplittersCrowdNoBucketThatNeedsSorting(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, draw := range []func() uint64{
		r.Uint64,
		func() uint64 { return 7 },
		func() uint64 { return r.Uint64N(3) - 1 },
		func() uint64 { return r.Uint64() >> r.IntN(64) },
		func() uint64 { return r.Uint64N(2) * r.Uint64() },
		func() uint64 { return r.Uint64N(1000) | r.Uint64N(20)/19*math.MaxUint64 },
	} {
		words := make([]uint64, 500)
		for i := range words {
			words[i] = draw()
		}
		checkIndex(t, &wordKind, words)
		for _, format := range []string{"%d", "%016x", "a/long/prefix/%d", "%b"} {
			texts := []string{"", "\xff"}
			for _, w := range words {
				texts = append(texts, strings.ReplaceAll(fmt.Sprintf(format, w), "0", "\x00"))
			}
			checkIndex(t, &stringKind, texts)
		}
	}
}

func TestBucketsKeepEqualKeysInOrder(t *testing.T) {
	const n = 9000
	r := rand.New(rand.NewPCG(5, 6))
	ctx := forkjoin.WithPool(t.Context(), testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 2}))
	for name, draw := range map[string]func() string{
		"three values": func() string { return []string{"GET", "POST", "PUT"}[r.IntN(3)] },
		"half empty":   func() string { return strings.Repeat(strconv.Itoa(r.IntN(5000)), r.IntN(2)) },
		"paths":        func() string { return fmt.Sprint("a/", r.IntN(40), "/long/middle/", r.IntN(99)) },
		"NULs":         func() string { return strings.Repeat("\x00", r.IntN(200)) },
	} {
		keys, s := make([]string, n), testenv.UpTo(n)
		for i := range keys {
			keys[i] = draw()
		}
		want := slices.SortedStableFunc(slices.Values(s), func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
		require.NoError(t, ByKey(ctx, s, func(i int) string { return keys[i] }))
		assert.True(t, slices.Equal(want, s), name)
	}
}

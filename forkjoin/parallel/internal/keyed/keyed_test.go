package keyed

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
	"github.com/magpie/magpie/forkjoin/parallel/internal/word"
	"github.com/magpie/magpie/internal/testenv"
)

// A tree spells out how values were combined.
func tree(a, b string) string { return "(" + a + " " + b + ")" }

// mix stands for tree where there are many values.
func mix(a, b uint64) uint64 { return (a*word.Golden ^ b) + a>>31 }

func onWorkers(t *testing.T, n int) context.Context {
	return forkjoin.WithPool(t.Context(), testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: n}))
}

// byBlocks is the model: a key's values from left to right in each block, and then
// its totals from left to right.
func byBlocks[V any](keys []int, values []V, size int, combine func(V, V) V) (order []int, totals []V) {
	numbers := map[int]int{}
	for lo := 0; lo < len(keys); lo += size {
		var seen []int
		block := map[int]V{}
		for i, k := range keys[lo:min(lo+size, len(keys))] {
			if v, ok := block[k]; ok {
				block[k] = combine(v, values[lo+i])
			} else {
				block[k], seen = values[lo+i], append(seen, k)
			}
		}
		for _, k := range seen {
			if id, ok := numbers[k]; ok {
				totals[id] = combine(totals[id], block[k])
			} else {
				numbers[k], order, totals = len(order), append(order, k), append(totals, block[k])
			}
		}
	}
	return order, totals
}

func TestAShortFoldGroupsAlikeWhereverItProvesSlow(t *testing.T) {
	ctx, r := onWorkers(t, 2), rand.New(rand.NewPCG(1, 2))
	for n := 1; n < 40; n++ {
		s, keys, values := testenv.UpTo(n), make([]int, n), make([]string, n)
		for i := range keys {
			keys[i], values[i] = r.IntN(1+n/4), strconv.Itoa(i)
		}
		size := max(control.CeilDiv(n, shortBlocks), 2)
		wantKeys, want := byBlocks(keys, values, size, tree)
		pair := func(i int) (int, string) { return keys[i], values[i] }

		// Beyond n, it is part way through releasing what it holds.
		for stop := range n + 3 {
			f, done := &shortFold[int, string]{hasher: newHasher[int](), combine: tree, end: size}, min(stop, n)
			foldShort(f, s[:done], 0, size, pair)
			f.release(0, min(stop-done, len(f.held)))
			require.NoError(t, control.Run(ctx, nil, func(sc control.Scope) { foldSlowly(sc, f, s, done, size, pair) }))
			require.Equal(t, wantKeys, f.table.keys)
			require.Equal(t, want, f.values)
		}
		gotKeys, got, err := Reduce(ctx, s, pair, tree)
		require.NoError(t, err)
		require.Equal(t, wantKeys, gotKeys)
		require.Equal(t, want, got)
	}
}

func TestWavesChangeNoGrouping(t *testing.T) {
	// One worker takes several waves, and eight take one. The keys come in stages, so
	// that parts are kept whole, thinned, copied and dropped.
	const n, stage = 400_000, 50_000
	r := rand.New(rand.NewPCG(3, 4))
	s, keys, values := testenv.UpTo(n), make([]int, n), make([]uint64, n)
	for i := range keys {
		keys[i], values[i] = []int{i / 2, r.IntN(3000), i/8 + r.IntN(500), i / 2000}[i/stage%4], r.Uint64()
	}
	wantKeys, want := byBlocks(keys, values, blockSize(n, reducedBlocks), mix)
	for _, workers := range []int{1, 8} {
		gotKeys, got, err := Reduce(onWorkers(t, workers), s, func(i int) (int, uint64) { return keys[i], values[i] }, mix)
		require.NoError(t, err)
		require.True(t, slices.Equal(wantKeys, gotKeys) && slices.Equal(want, got), "%d workers", workers)
	}
}

func TestABlockLooksForRepeatsOnlyWhileItHasThem(t *testing.T) {
	for name, c := range map[string]struct {
		key         func(i int) int
		least, most int // entries
	}{
		"few keys":        {func(i int) int { return i % 100 }, 100, 100},
		"rare repeats":    {func(i int) int { return i % (maxBlock - 100) }, maxBlock, maxBlock},
		"a cycle of keys": {func(i int) int { return i % 3000 }, 3000, 7000},
	} {
		w, h := &scratch[int, int]{size: maxBlock}, newHasher[int]()
		latest := map[int]uint32{}
		for batch := range slices.Chunk(testenv.UpTo(maxBlock), control.KeyBatch) {
			ids := make([]uint32, len(batch))
			for i := range batch {
				batch[i] = c.key(batch[i])
			}
			w.number(ids, batch, &h)
			for i, k := range batch {
				if w.table.keys[ids[i]] != k || ids[i] < latest[k] {
					t.Fatalf("%s: key %d got entry %d, after %d", name, k, ids[i], latest[k])
				}
				latest[k] = ids[i]
			}
		}
		assert.GreaterOrEqual(t, len(w.table.keys), c.least, name)
		assert.LessOrEqual(t, len(w.table.keys), c.most, name)
	}
}

func TestBlocksThatSkipRepeatsKeepTheOrderOfValuesOnAnyWorkers(t *testing.T) {
	const n = 150_000
	s, r := testenv.UpTo(n), rand.New(rand.NewPCG(5, 6))
	keys := make([]int, n)
	for i := range keys {
		keys[i] = []int{r.IntN(100_000), i % 1100}[i/20_000%2]
	}
	type span struct {
		first, last int
		digest      uint64
	}
	var want []span
	for _, workers := range []int{1, 3} {
		_, got, err := Reduce(onWorkers(t, workers), s,
			func(i int) (int, span) { return keys[i], span{i, i, uint64(i)} },
			func(a, b span) span {
				if a.last >= b.first || keys[a.last] != keys[b.first] {
					panic("out of order")
				}
				return span{a.first, b.last, mix(a.digest, b.digest)}
			})
		require.NoError(t, err)
		if want == nil {
			want = got
		}
		require.True(t, slices.Equal(want, got))
	}
	gotKeys, groups, err := Group(onWorkers(t, 2), s, func(i int) int { return keys[i] })
	require.NoError(t, err)
	require.Len(t, groups, len(want))
	for id, g := range groups {
		if gotKeys[id] != keys[g[0]] || g[0] != want[id].first || g[len(g)-1] != want[id].last || !slices.IsSorted(g) {
			t.Fatalf("key %d has group %v", gotKeys[id], g)
		}
	}
}

package parallel_test

import (
	"context"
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

func TestWalkReachesWhatASerialSearchDoes(t *testing.T) {
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		for seed, n := range []int{1, 2, 10, 300, 3000, 3000, 3000} {
			r := seeded(seed)
			edges := make([][]int, n)
			for v := range edges {
				for range r.IntN(2 + seed) {
					edges[v] = append(edges[v], (v+r.IntN(1+n>>seed))%n)
				}
			}
			roots := r.Perm(n)[:1+r.IntN(min(n, 5))]
			search := func(walk func(visit func(int, func(int)) error)) []int32 {
				arrivals := make([]int32, n)
				walk(func(v int, add func(int)) error {
					if atomic.AddInt32(&arrivals[v], 1) == 1 {
						for _, w := range edges[v] {
							add(w)
						}
					}
					return nil
				})
				return arrivals
			}
			want := search(func(visit func(int, func(int)) error) {
				for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
					visit(queue[0], func(w int) { queue = append(queue, w) })
				}
			})
			before := slices.Clone(roots)
			assert.Equal(t, want, search(func(visit func(int, func(int)) error) { assert.NoError(t, parallel.Walk(ctx, roots, visit)) }))
			assert.Equal(t, before, roots)
		}
	})
}

func TestTheStackOfAWalkDoesNotFollowAPath(t *testing.T) {
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		n := testenv.Scaled(100_000)
		var leaves atomic.Int64
		assert.NoError(t, parallel.Walk(ctx, []int{0}, func(v int, add func(int)) error {
			switch {
			case v < 0:
				leaves.Add(1)
			case v < n:
				add(v + 1) // the older, which thieves take
				add(-1)
			}
			if v%1000 == 0 {
				assert.Zero(t, runtime.Callers(2000, make([]uintptr, 1)))
			}
			return nil
		}))
		assert.EqualValues(t, n, leaves.Load())
	})
}

// The owner dawdles over a leaf, so that a thief takes each step of the path.
func TestAWalkGoesOnAfterAnyNumberOfHandOvers(t *testing.T) {
	const n = 500
	for _, cfg := range []forkjoin.Config{{Workers: 2, MaxSpares: -1}, {Workers: 4}} {
		var last atomic.Int64
		require.NoError(t, parallel.Walk(poolContext(t, cfg), []int{1}, func(v int, add func(int)) error {
			assert.Zero(t, runtime.Callers(2000, make([]uintptr, 1)))
			if v < 0 {
				for spins := 0; last.Load() <= int64(-v) && spins < 200; spins++ {
					runtime.Gosched()
				}
			} else if last.Store(int64(v)); v < n {
				add(v + 1)
				add(-v)
			}
			return nil
		}))
		assert.EqualValues(t, n, last.Load())
	}
}

func TestWhatOneVisitAddsReachesEveryWorker(t *testing.T) {
	for _, n := range []int{2, 3, 8} {
		arrive := meet(n)
		require.NoError(t, parallel.Walk(poolContext(t, forkjoin.Config{Workers: n}), []int{100}, func(depth int, add func(int)) error {
			switch depth {
			case 0:
				return arrive()
			case 1:
				for range n {
					add(0)
				}
			default:
				add(depth - 1)
			}
			return nil
		}))
	}
}

func TestAVisitMayAddFromANestedLoop(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		visits := make([]int, 5000)
		require.NoError(t, parallel.Walk(ctx, []int{-1}, func(v int, add func(int)) error {
			if v >= 0 {
				visits[v]++
				return nil
			}
			err := parallel.For(ctx, len(visits), func(i int) error { add(i); return nil })
			clear(visits) // none is visited until this visit returns
			return err
		}))
		assert.Equal(t, slices.Repeat([]int{1}, len(visits)), visits)
	})
}

func TestAnEndlessWalkStopsAtAnError(t *testing.T) {
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		var visits atomic.Int64
		var late atomic.Value
		assert.Equal(t, errBoom, parallel.Walk(ctx, []int{0}, func(_ int, add func(int)) error {
			add(0)
			add(0)
			if visits.Add(1) == 3000 {
				late.Store(add)
				return errBoom
			}
			return nil
		}))
		assert.PanicsWithError(t, "parallel.Walk: add was called after its visit had returned", func() { late.Load().(func(int))(0) })
	})
}

package parallel_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

// nap is a declared wait, so a spare would start another call beside it.
func nap() { forkjoin.Blocking(func() { time.Sleep(time.Second) }) }

func TestEveryCallReachesItsLimitAndKeepsToIt(t *testing.T) {
	for name := range everyCall(t, t.Context(), nil, nil) {
		for _, limit := range []int{1, 3} {
			t.Run(fmt.Sprint(name, ", limit ", limit), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					ctx := poolContext(t, forkjoin.Config{Workers: 8, Threads: forkjoin.Threads{Unlocked: true}})
					var g gauge
					hook := func() { g.during(func() { time.Sleep(time.Second) }) }
					require.NoError(t, everyCall(t, parallel.WithLimit(ctx, limit), seeded(1).Perm(300), hook)[name]())
					assert.EqualValues(t, limit, g.peak.Load())
				})
			})
		}
	}
}

func TestSparesDoNotPassALimit(t *testing.T) {
	for _, name := range []string{"For", "RangeWith", "Reduce", "Find", "Walk", "MapSeq", "Pipe"} {
		synctest.Test(t, func(t *testing.T) {
			ctx := parallel.WithLimit(poolContext(t, forkjoin.Config{Workers: 2}), 4)
			var g gauge
			require.NoError(t, everyCall(t, ctx, testenv.UpTo(40), func() { g.during(nap) })[name]())
			assert.EqualValues(t, 4, g.peak.Load(), name)
		})
	}
}

func TestALimitOfOneNeedsNoLock(t *testing.T) {
	ctx := parallel.WithLimit(poolContext(t, forkjoin.Config{Workers: 4}), 1)
	calls := 0
	for name, call := range everyCall(t, ctx, seeded(1).Perm(2000), func() { calls++ }) {
		before := calls
		assert.NoError(t, call(), name)
		assert.Greater(t, calls, before, name)
	}
}

func TestEachCallHasItsOwnLimitWhichCanBeLifted(t *testing.T) {
	limited := parallel.WithLimit(poolContext(t, forkjoin.Config{Workers: 8}), 2)
	together := func(ctx context.Context, n int, arrive func() error) error {
		return parallel.For(ctx, n, func(int) error { return arrive() })
	}

	arrive := meet(4)
	assert.NoError(t, parallel.For(limited, 2, func(int) error { return together(limited, 2, arrive) }))
	for _, n := range []int{0, -1, math.MaxInt} {
		assert.NoError(t, together(parallel.WithLimit(limited, n), 5, meet(5)))
	}
	assert.NoError(t, findErr(parallel.Find(limited, 1, func(ctx context.Context, _ int) (int, bool, error) {
		return 0, false, together(ctx, 5, meet(5))
	})))
	assert.NoError(t, parallel.Pipe(limited, source([]int{5}), func(ctx context.Context, n int) (int, error) {
		return 0, together(ctx, n, meet(n))
	}, discard))
}

func TestAStreamHoldsTwiceItsLimit(t *testing.T) {
	for _, limit := range []int{1, 3, 5} {
		synctest.Test(t, func(t *testing.T) {
			ctx := parallel.WithLimit(poolContext(t, forkjoin.Config{Workers: 2}), limit)
			var read atomic.Int64
			counted := func(yield func(int) bool) {
				for read.Store(0); read.Load() < 100 && yield(int(read.Add(1)-1)); {
				}
			}
			var held []int
			sink := func(x int) error {
				time.Sleep(time.Minute)
				held = append(held, int(read.Load())-x)
				return nil
			}
			for x, err := range parallel.MapSeq(ctx, counted, identity) {
				require.NoError(t, err)
				sink(x)
			}
			assert.LessOrEqual(t, slices.Max(held), 2*limit)
			require.NoError(t, parallel.Pipe(ctx, infallible(counted), relay, sink))
			assert.Equal(t, 2*limit, slices.Max(held))
		})
	}
}

func TestAStreamWhoseFunctionWaitsReachesALargeLimit(t *testing.T) {
	// Pipe widens at once, and MapSeq as it yields results.
	for name, elements := range map[string]int{"MapSeq": 1200, "Pipe": 250} {
		for _, workers := range []int{1, 2} { // with one, the limit is too large for lanes
			synctest.Test(t, func(t *testing.T) {
				ctx := poolContext(t, forkjoin.Config{Workers: workers})
				var g gauge
				require.NoError(t, everyCall(t, parallel.WithLimit(ctx, 200), testenv.UpTo(elements), func() { g.during(nap) })[name]())
				assert.EqualValues(t, 200, g.peak.Load(), "%s on %d", name, workers)
			})
		}
	}
}

func TestALargeLimitWidensNoStreamThatOnlyComputes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := parallel.WithLimit(poolContext(t, forkjoin.Config{Workers: 2}), 200)
		var read atomic.Int64
		endless := func(yield func(int) bool) {
			for yield(int(read.Add(1))) {
			}
		}
		assert.Equal(t, errBoom, parallel.Pipe(ctx, infallible(endless), relay, func(int) error {
			time.Sleep(time.Second)
			return errBoom
		}))
		assert.EqualValues(t, 2*16, read.Load())
	})
}

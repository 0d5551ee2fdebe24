package parallel_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/forkjoin/profile"
	"github.com/magpie/magpie/internal/testenv"
)

// These tests run on a bubble's clock, where a sleep stands for work and a pool
// has as many processors as workers.

const tick = 10 * time.Millisecond

func ticks(n int) { time.Sleep(time.Duration(n) * tick) }

// halving returns a visit that takes a tick for each node of a binary tree of n.
func halving(n int) func(int, func(int)) error {
	return func(v int, add func(int)) error {
		ticks(1)
		for child := 2*v + 1; child < min(2*v+3, n); child++ {
			add(child)
		}
		return nil
	}
}

func TestCallsKeepAWidePoolBusy(t *testing.T) {
	const workers = 192
	reduce := func(n int) func(context.Context) error {
		return func(ctx context.Context) error {
			return testenv.ErrOf(parallel.ReduceRange(ctx, n, func(lo, hi int) int { ticks(hi - lo); return 0 }, add))
		}
	}
	for name, c := range map[string]struct {
		ideal int
		call  func(context.Context) error
	}{
		"For": {5, func(ctx context.Context) error {
			return parallel.For(ctx, 5*workers, func(int) error { ticks(1); return nil })
		}},
		"Find": {5, func(ctx context.Context) error {
			return findErr(parallel.Find(ctx, 5*workers, func(context.Context, int) (int, bool, error) { ticks(1); return 0, false, nil }))
		}},
		"Reduce":      {10, reduce(10 * workers)},
		"long Reduce": {400, reduce(400 * workers)},
		"Walk":        {8 + 4, func(ctx context.Context) error { return parallel.Walk(ctx, []int{0}, halving(1023)) }},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx := poolContext(t, forkjoin.Config{Workers: workers, Threads: forkjoin.Threads{Unlocked: true}})
				start := time.Now()
				require.NoError(t, c.call(ctx))
				assert.LessOrEqual(t, int(time.Since(start)/tick), c.ideal*3/2)
			})
		})
	}
}

func TestMeasureGivesTheSpanOfEachKindOfCall(t *testing.T) {
	slowFor := func(ctx context.Context) error {
		return parallel.For(ctx, 12, func(int) error { ticks(1); return nil })
	}
	for name, c := range map[string]struct {
		work, span int
		call       func(context.Context) error
	}{
		"For":          {12, 1, slowFor},
		"For, limited": {12, 4, func(ctx context.Context) error { return slowFor(parallel.WithLimit(ctx, 3)) }},
		"Find": {12, 1, func(ctx context.Context) error {
			return findErr(parallel.Find(ctx, 12, func(context.Context, int) (int, bool, error) { ticks(1); return 0, false, nil }))
		}},
		"Reduce": {8 + 7*10, 1 + 3*10, func(ctx context.Context) error {
			return testenv.ErrOf(parallel.ReduceRange(ctx, 8, func(_, _ int) int { ticks(1); return 0 }, func(_, _ int) int { ticks(10); return 0 }))
		}},
		"long Reduce": {384, 1, func(ctx context.Context) error {
			return testenv.ErrOf(parallel.ReduceRange(ctx, 1e6, func(_, _ int) int { ticks(1); return 0 }, add))
		}},
		"Walk": {31, 5, func(ctx context.Context) error { return parallel.Walk(ctx, []int{0}, halving(31)) }},
		"Walk, limited": {31, 1 + 15, func(ctx context.Context) error {
			return parallel.Walk(parallel.WithLimit(ctx, 2), []int{0}, halving(31))
		}},
		"wide Walk": {100, 1, func(ctx context.Context) error { return parallel.Walk(ctx, make([]int, 100), halving(1)) }},
	} {
		for _, workers := range []int{1, 4} {
			t.Run(fmt.Sprint(name, ", ", workers, " workers"), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					r, err := profile.Measure(poolContext(t, forkjoin.Config{Workers: workers}), nil, func(task *forkjoin.Task) error { return c.call(task.Context()) })
					require.NoError(t, err)
					assert.Equal(t, [2]int{c.work, c.span}, [2]int{int(r.Work / tick), int(r.Span / tick)})
				})
			})
		}
	}
}

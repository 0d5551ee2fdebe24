package parallel_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/forkjoin/profile"
	"github.com/magpie/magpie/internal/testenv"
)

var errBoom = errors.New("boom")

// poolContext returns a context that carries a new pool, which lasts for t.
func poolContext(t *testing.T, cfg forkjoin.Config) context.Context {
	t.Helper()
	return forkjoin.WithPool(context.Background(), testenv.Start(t, forkjoin.New, cfg))
}

// onPools runs test on pools of 1, 2 and 8 workers.
func onPools(t *testing.T, test func(t *testing.T, ctx context.Context)) {
	for _, n := range []int{1, 2, 8} {
		t.Run(fmt.Sprint(n, " workers"), func(t *testing.T) {
			test(t, poolContext(t, forkjoin.Config{Workers: n}))
		})
	}
}

// onEveryPath runs test on pools as onPools does, under limits, and in measured
// runs, which divide their work in another way.
func onEveryPath(t *testing.T, test func(t *testing.T, ctx context.Context)) {
	onPools(t, test)
	for _, limit := range []int{0, 1, 3} {
		ctx := parallel.WithLimit(poolContext(t, forkjoin.Config{Workers: 4}), limit)
		t.Run(fmt.Sprint("limit ", limit), func(t *testing.T) { test(t, ctx) })
		t.Run(fmt.Sprint("measured, limit ", limit), func(t *testing.T) {
			_, err := profile.Measure(ctx, nil, func(task *forkjoin.Task) error {
				test(t, task.Context())
				return nil
			})
			assert.NoError(t, err)
		})
	}
}

// A gauge counts the calls that are going at once.
type gauge struct{ now, peak atomic.Int64 }

// during counts a call of fn.
func (g *gauge) during(fn func()) {
	defer g.now.Add(-1)
	n := g.now.Add(1)
	for peak := g.peak.Load(); n > peak && !g.peak.CompareAndSwap(peak, n); {
		peak = g.peak.Load()
	}
	fn()
}

func seeded(n int) *rand.Rand { return rand.New(rand.NewPCG(uint64(n), 1)) }

// pass waits for a gate to open.
func pass(gate <-chan struct{}) error {
	select {
	case <-gate:
		return nil
	case <-time.After(testenv.Patience):
		return errors.New("the gate never opened")
	}
}

func requirePanicked(t *testing.T, err error, value any) {
	t.Helper()
	var p *forkjoin.PanicError
	require.ErrorAs(t, err, &p)
	require.Equal(t, value, p.Value)
}

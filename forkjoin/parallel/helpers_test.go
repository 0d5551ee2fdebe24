package parallel_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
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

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
)

var errBoom = errors.New("boom")

// patience is how long a test waits at a gate before it reports a hang.
const patience = 20 * time.Second

// poolContext returns a context that carries a new pool, which lasts for t.
func poolContext(t *testing.T, cfg forkjoin.Config) context.Context {
	t.Helper()
	p, err := forkjoin.New(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	return forkjoin.WithPool(context.Background(), p)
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

// upTo returns 0, 1, ..., n-1.
func upTo(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}

// pass waits for a gate to open.
func pass(gate <-chan struct{}) error {
	select {
	case <-gate:
		return nil
	case <-time.After(patience):
		return errors.New("the gate never opened")
	}
}

func requirePanicked(t *testing.T, err error, value any) {
	t.Helper()
	var p *forkjoin.PanicError
	require.ErrorAs(t, err, &p)
	require.Equal(t, value, p.Value)
}

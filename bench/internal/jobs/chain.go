package jobs

import (
	"context"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
)

// ThenChain builds a whole chain of n stages, and then resolves its head.
func ThenChain(ctx context.Context, n int) error {
	head, last := forkjoin.NewPromise[int]()
	for range n {
		last = forkjoin.Then(ctx, last, func(_ context.Context, v int) (int, error) { return v + 1, nil })
	}
	head.Resolve(0)
	got, err := last.Get(ctx)
	if err != nil {
		return err
	}
	return harness.Expect(got, n)
}

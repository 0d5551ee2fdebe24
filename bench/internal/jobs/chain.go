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

// Siblings forks first, and n tasks that each add 1 to the result of the one
// before. It joins the last. first is held back until the chain is whole, or a
// second worker would finish the links as fast as they were made.
func Siblings(t *forkjoin.Task, n int, first func(*forkjoin.Task) (int, error)) (int, error) {
	linked := make(chan struct{})
	last := forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) {
		<-linked
		return first(t)
	})
	for range n {
		before := last
		last = forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) {
			v, err := before.Join(t)
			return v + 1, err
		})
	}
	close(linked)
	return last.Join(t)
}

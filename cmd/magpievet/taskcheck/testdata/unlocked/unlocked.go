// Package unlocked shares an iterator with workers that are not locked, as it may.
package unlocked

import (
	"context"
	"iter"

	"github.com/magpie/magpie/forkjoin"
)

func first(ctx context.Context, seq iter.Seq[int]) (int, error) {
	p, err := forkjoin.New(forkjoin.Config{Threads: forkjoin.Threads{Unlocked: true}})
	if err != nil {
		return 0, err
	}
	defer p.Close()
	next, stop := iter.Pull(seq)
	defer stop()
	return forkjoin.Async(ctx, p, func(*forkjoin.Task) (int, error) {
		v, _ := next()
		return v, nil
	}).Get(ctx)
}

package parallel

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/pool"
	taskscope "github.com/magpie/magpie/forkjoin/internal/scope"
)

// This file holds all that the package needs beyond the public API of forkjoin.

// refusal returns the error that a run on the pool of ctx would be refused with.
func refusal(ctx context.Context) error { return pool.Check(ctx) }

// contextError returns the error of a run whose context has ended, or nil.
func contextError(ctx context.Context) error { return taskscope.Error(ctx) }

// panicError wraps the result of recover, where nil means runtime.Goexit.
func panicError(recovered any) error { return engine.NewPanicError(recovered) }

// checking reports whether ctx carries a checking pool.
func checking(ctx context.Context) bool { return ctx != nil && pool.CheckerOf(ctx) != nil }

// checking reports whether the scope is a task's on a checking pool.
func (sc scope) checking() bool { return sc.t != nil && (*engine.Task)(sc.t).Checking() }

// seed returns the seed of the checking pool that the scope is on.
func (sc scope) seed() int { return int((*engine.Task)(sc.t).Delegate().Seed()) }

// withCancel is context.WithCancel. On a checking pool it takes no lock of ctx,
// which would put the calls that share ctx in order.
func withCancel(ctx context.Context) (context.Context, context.CancelFunc) {
	if c := pool.CheckerOf(ctx); c != nil {
		return c.WithCancel(ctx)
	}
	return context.WithCancel(ctx)
}

// measured reports whether the scope is a task's in a measured run.
func (sc scope) measured() bool { return sc.t != nil && (*engine.Task)(sc.t).Measured() }

// workers returns the size of t's pool.
func workers(t *forkjoin.Task) int { return (*engine.Task)(t).Workers() }

// runFor is forkjoin.Run on the pool of ctx, for a call that was given the
// function user.
func runFor(ctx context.Context, user any, root func(*forkjoin.Task) (struct{}, error)) error {
	_, err := forkjoin.Run(ctx, nil, root)
	return err
}

package parallel

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// WithLimit lets each call made with the returned context have at most n calls
// of its function going at once, whatever they wait for. A stream then holds at
// most 2n elements. An n below 1 lifts the limit.
//
// It only lowers parallelism: the pool's size still applies. A nested call has
// an n of its own, and the contexts that [Find] and [Pipe] pass on have no limit.
// WithLimit panics if ctx is nil, as the functions of package context do.
func WithLimit(ctx context.Context, n int) context.Context {
	return control.WithLimit(ctx, n)
}

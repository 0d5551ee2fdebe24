package parallel

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// WithLimit lets each call made with the returned context have at most n calls
// of its function going at once, whatever they wait for. An n below 1 lifts the limit.
//
// A stream then holds at most 2n elements. It reads further ahead than usual only
// if calls of its function wait in [forkjoin.Blocking], a join or Get: [Pipe] at
// once, and [MapSeq] by steps, as it yields results.
//
// The pool's size still applies to calls that compute. A nested call has
// an n of its own, and the contexts that [ForEach], [Find] and [Pipe] pass on have no limit.
// WithLimit panics if ctx is nil, as the functions of package context do.
func WithLimit(ctx context.Context, n int) context.Context {
	return control.WithLimit(ctx, n)
}

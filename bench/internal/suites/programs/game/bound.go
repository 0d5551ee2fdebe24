package game

import (
	"context"
	"sync/atomic"
)

// A bound is the alpha that the moves of one position share.
type bound struct{ alpha atomic.Int64 }

func (b *bound) get() int { return int(b.alpha.Load()) }

// try searches the position after a move, raises the bound to the move's value,
// and reports whether that is a cut-off.
func (b *bound) try(ctx context.Context, next position, depth, beta int) bool {
	value := -search(ctx, next, depth-1, -beta, -b.get())
	if ctx.Err() != nil {
		return false
	}
	for old := b.get(); value > old && !b.alpha.CompareAndSwap(int64(old), int64(value)); {
		old = b.get()
	}
	return value >= beta
}

func newBound(alpha int) *bound {
	b := new(bound)
	b.alpha.Store(int64(alpha))
	return b
}

package parallel

import (
	"context"
	"sync/atomic"
)

type limitKey struct{}

// WithLimit lets each call made with the returned context have at most n calls
// of its function going at once, whatever they wait for. A stream then holds at
// most 2n elements. An n below 1 lifts the limit.
//
// It only lowers parallelism: the pool's size still applies. A nested call has
// an n of its own, and the contexts that [Find] and [Pipe] pass on have no limit.
// WithLimit panics if ctx is nil, as the functions of package context do.
func WithLimit(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, limitKey{}, max(n, 0))
}

// limitOf returns the limit that ctx carries, or 0.
func limitOf(ctx context.Context) int {
	if ctx == nil {
		return 0
	}
	n, _ := ctx.Value(limitKey{}).(int)
	return n
}

// unlimited returns ctx without its limit.
func unlimited(ctx context.Context) context.Context {
	if limitOf(ctx) == 0 {
		return ctx
	}
	return WithLimit(ctx, 0)
}

// A limit bounds the threads of control in one call of the package. The call
// starts with one, and takes a place for each that it adds. The methods of a nil
// limit allow everything.
//
// A shared count would order the branches of an observed run. There, the places
// are dealt out instead, and each branch has a limit of its own.
type limit struct {
	n     int
	taken atomic.Int64 // places beyond the first; unused in an observed run
}

// newLimit returns a limit of n, or nil if n is 0.
func newLimit(n int) *limit {
	if n == 0 {
		return nil
	}
	return &limit{n: n}
}

// bound returns n, or the limit if that is less.
func (l *limit) bound(n int) int {
	if l == nil {
		return n
	}
	return min(n, l.n)
}

// take takes a place, and reports whether there was one.
func (l *limit) take() bool {
	if l == nil {
		return true
	}
	for {
		taken := l.taken.Load()
		if taken+1 >= int64(l.n) {
			return false
		}
		if l.taken.CompareAndSwap(taken, taken+1) {
			return true
		}
	}
}

// give undoes a take.
func (l *limit) give() {
	if l != nil {
		l.taken.Add(-1)
	}
}

package control

import (
	"context"
	"sync/atomic"
)

type limitKey struct{}

// WithLimit returns a context that carries a limit of n, or none if n is below 1.
func WithLimit(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, limitKey{}, max(n, 0))
}

// LimitOf returns the limit that ctx carries, or 0.
func LimitOf(ctx context.Context) int {
	if ctx == nil {
		return 0
	}
	n, _ := ctx.Value(limitKey{}).(int)
	return n
}

// Unlimited returns ctx without its limit.
func Unlimited(ctx context.Context) context.Context {
	if LimitOf(ctx) == 0 {
		return ctx
	}
	return WithLimit(ctx, 0)
}

// A Limit bounds the threads of control in one call of the package. The call
// starts with one, and takes a place for each that it adds. The methods of a nil
// limit allow everything.
//
// A shared count would order the branches of an observed run. There, the places
// are dealt out instead, and each branch has a limit of its own.
type Limit struct {
	n     int
	taken atomic.Int64 // places beyond the first; unused in an observed run
}

// NewLimit returns a limit of n, or nil if n is 0.
func NewLimit(n int) *Limit {
	if n == 0 {
		return nil
	}
	return &Limit{n: n}
}

// Bound returns n, or the limit if that is less.
func (l *Limit) Bound(n int) int {
	if l == nil {
		return n
	}
	return min(n, l.n)
}

// Take takes a place, and reports whether there was one.
func (l *Limit) Take() bool {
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

// Give undoes a take.
func (l *Limit) Give() {
	if l != nil {
		l.taken.Add(-1)
	}
}

package deque

import (
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// frozen is set in the top of a ring that has been replaced. Indexes only
// count up, and would need centuries to reach it.
const frozen = 1 << 62

// A ring holds the items with indexes in [top, bottom). Each ring has its own
// indexes, so every slot is cleared by exactly one goroutine, even across a
// resize.
type ring[T any] struct {
	slots []atomic.Pointer[T] // the length is a power of two
	start int64               // top when the ring was made
	next  *ring[T]            // written by the owner before it freezes the ring

	bottom atomic.Int64 // written by the owner
	_      cpu.CacheLinePad
	top    atomic.Int64 // advanced by CAS, by whoever takes the oldest item
	_      cpu.CacheLinePad
}

func newRing[T any](size, start int64) *ring[T] {
	r := &ring[T]{slots: make([]atomic.Pointer[T], size), start: start}
	r.top.Store(start)
	r.bottom.Store(start)
	return r
}

func (r *ring[T]) slot(i int64) *atomic.Pointer[T] {
	return &r.slots[int(i)&(len(r.slots)-1)]
}

// sparse reports whether the ring is worth shrinking. A resize leaves a ring
// over a quarter full, so waiting for an eighth keeps the copying amortised.
func (r *ring[T]) sparse(bottom int64) bool {
	return len(r.slots) > minSlots && bottom-r.top.Load() < int64(len(r.slots)/8)
}

// successor returns the ring that replaced r, which must be frozen. Whoever
// arrives first moves the new top past the items stolen during the copy, so
// that no thief ever waits for the owner.
func (r *ring[T]) successor() *ring[T] {
	r.next.top.CompareAndSwap(r.next.start, r.top.Load()&^frozen)
	return r.next
}

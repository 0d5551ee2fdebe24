// Package deque provides a lock-free work-stealing deque.
//
// One goroutine, the owner, pushes and pops at the bottom. Any goroutine may
// steal from the top. The algorithm is Chase and Lev's, with two changes that
// let the garbage collector do its work: whoever takes an item clears its
// slot, and the deque moves to a smaller ring once a burst has passed.
package deque

import (
	"iter"
	"sync/atomic"
)

// minSlots is the size of the smallest ring, a power of two. It trades the
// memory of an idle deque against resizing, which copies with fenced stores.
// It was set by the benchmarks of a recursion and of a loop of forks.
const minSlots = 128

// A Deque is an unbounded double-ended queue of pointers. It keeps no item
// alive once taken. Only the owner's calls resize it, so one that thieves have
// emptied gives its memory back at the next Push or Pop.
//
// The zero Deque is empty and ready to use. A Deque must not be copied.
type Deque[T any] struct {
	// ring is written by the owner. A thief that holds an outdated ring finds
	// it frozen and follows it to its successor.
	ring atomic.Pointer[ring[T]]
}

// New returns an empty deque.
func New[T any]() *Deque[T] {
	return new(Deque[T])
}

// Push adds item at the bottom. Only the owner may call it.
// It panics if item is nil, which Pop and Steal use to mean empty.
func (d *Deque[T]) Push(item *T) {
	if item == nil {
		panic("deque: Push of a nil item")
	}
	r := d.ring.Load()
	if r == nil {
		r = newRing[T](minSlots, 0)
		d.ring.Store(r)
	}
	b := r.bottom.Load()
	// A slot is the owner's again only once its taker has cleared it. Until
	// then the ring is full, or a thief is about to store nil there.
	if r.slot(b).Load() != nil || r.sparse(b) {
		r = d.resize(r)
	}
	r.slot(b).Store(item)
	r.bottom.Store(b + 1) // hands the slot to thieves
}

// Pop removes and returns the newest item, or nil if the deque is empty.
// Only the owner may call it.
func (d *Deque[T]) Pop() *T {
	r := d.ring.Load()
	if r == nil {
		return nil
	}
	b := r.bottom.Load()
	if r.sparse(b) {
		r = d.resize(r)
	}
	if r.top.Load() >= b {
		return nil
	}
	// Reserve the slot, then read top. StealIf reads top, then bottom, so
	// either the thief sees the reservation or both go on to the CAS below.
	b--
	r.bottom.Store(b)
	if t := r.top.Load(); t >= b {
		won := t == b && r.top.CompareAndSwap(t, t+1)
		r.bottom.Store(b + 1)
		if !won {
			return nil
		}
	}
	return r.slot(b).Swap(nil)
}

// Peek returns the item that Pop would, without removing it; a thief may take
// it at any moment. Only the owner may call it.
func (d *Deque[T]) Peek() *T {
	r := d.ring.Load()
	if r == nil {
		return nil
	}
	b := r.bottom.Load()
	if r.top.Load() >= b {
		return nil
	}
	return r.slot(b - 1).Load()
}

// Steal removes and returns the oldest item. It returns nil only if the deque
// was empty at some moment during the call. Any goroutine may call it.
func (d *Deque[T]) Steal() *T {
	return d.StealIf(nil)
}

// StealIf is like Steal, but leaves the oldest item in place and returns nil
// unless accept returns true for it. A nil accept takes any item.
//
// accept may be called several times, and with an item that another goroutine
// has just taken. The item returned was in the deque throughout the call that
// accepted it.
func (d *Deque[T]) StealIf(accept func(*T) bool) *T {
	for r := d.ring.Load(); r != nil; {
		t := r.top.Load()
		if t&frozen != 0 {
			r = r.successor()
			continue
		}
		if t >= r.bottom.Load() {
			return nil
		}
		item := r.slot(t).Load()
		if item == nil {
			continue // taken since top was read
		}
		if accept != nil && !accept(item) {
			if r.top.Load() == t {
				return nil
			}
			continue
		}
		if r.top.CompareAndSwap(t, t+1) {
			r.slot(t).Store(nil) // hands the slot back to Push
			return item
		}
	}
	return nil
}

// Backward yields the items, newest first, and leaves them in place. Any goroutine may
// call it. While others use the deque it may miss an item, repeat one, or yield one that
// has just been taken.
func (d *Deque[T]) Backward() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		r := d.ring.Load()
		if r == nil {
			return
		}
		for i, t := r.bottom.Load()-1, r.top.Load()&^frozen; i >= t; i-- {
			if item := r.slot(i).Load(); item != nil && !yield(item) {
				return
			}
		}
	}
}

// Len returns the number of items. While other goroutines use the deque, it
// may be out of date by the time it returns.
func (d *Deque[T]) Len() int {
	// A frozen ring goes on counting the items that thieves take from its successor, and
	// that may yet count those taken from the frozen one.
	var taken int64
	for r := d.ring.Load(); r != nil; r = r.next {
		b, t := r.bottom.Load(), r.top.Load()
		if t&frozen == 0 {
			return int(max(b-max(t, taken), 0))
		}
		taken = t - frozen
	}
	return 0
}

// resize moves the items of r to a ring at most half full, and returns it.
func (d *Deque[T]) resize(r *ring[T]) *ring[T] {
	t, b := r.top.Load(), r.bottom.Load()
	size := int64(minSlots)
	for size < 2*(b-t) {
		size *= 2
	}
	next := newRing[T](size, t)
	for i := t; i < b; i++ {
		next.slot(i).Store(r.slot(i).Load())
	}
	next.bottom.Store(b)
	r.next = next

	// Thieves went on taking from r during the copy. Freezing stops them and
	// fixes which items they got; the copies of those are the owner's to clear.
	for taken := r.top.Or(frozen); t < taken; t++ {
		next.slot(t).Store(nil)
	}
	d.ring.Store(r.successor())
	return next
}

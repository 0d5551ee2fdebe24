package control

import (
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"golang.org/x/sys/cpu"
)

// A Cursor is the iterations, from next up to end, that one member of a loop has
// yet to start. Its owner takes from the front with one atomic addition, and
// thieves take from the back under the loop's lock, as in the THE protocol of
// Cilk-5 (Frigo et al., 1998).
type Cursor struct {
	_    cpu.CacheLinePad
	next atomic.Uint64 // written by the owner; may pass end
	end  atomic.Uint64 // written under the loop's lock

	// Fixed.
	loop   *loop
	stride uint64 // in an observed run, from the start of one piece to the next
	_      cpu.CacheLinePad
}

func (c *Cursor) set(lo, hi uint64) {
	c.next.Store(lo)
	c.end.Store(hi)
}

// setPiece gives c the piece that starts at lo, and reports whether there is one.
func (c *Cursor) setPiece(lo uint64) bool {
	n := uint64(c.loop.n)
	c.set(lo, min(lo+uint64(c.loop.grain), n))
	return lo < n
}

func (c *Cursor) len() uint64 {
	next, end := c.next.Load(), c.end.Load()
	return end - min(next, end)
}

// halve takes the back half of c, rounded up. The loop's lock is held.
func (c *Cursor) halve() (lo, hi uint64) {
	hi = c.end.Load()
	lo = hi - (c.len()+1)/2
	// Lower end, then read next. The owner raises next, then reads end. So either
	// it sees the theft, or its claim is seen here and is left to it.
	c.end.Store(lo)
	if next := c.next.Load(); next > lo {
		lo = min(next, hi)
		c.end.Store(lo)
	}
	return lo, hi
}

// Refill follows a claim, starting at from, that seemed to pass the end of c. It
// undoes the claim, finds c more iterations if it has none, and reports whether
// there were any.
func (c *Cursor) Refill(from int) bool {
	l := c.loop
	if c.stride != 0 {
		grain := uint64(l.grain)
		return c.setPiece((c.end.Load()-1)/grain*grain + c.stride)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if uint64(from) < c.end.Load() {
		c.next.Store(uint64(from))
		return true
	}
	lo, hi := l.steal()
	if lo == hi {
		return false
	}
	c.set(lo, hi)
	return true
}

// Skip drops the iterations that c holds now.
func (c *Cursor) Skip() { c.next.Store(uint64(c.loop.n)) }

// One claims one iteration. If it reports false, refill must follow.
func (c *Cursor) One() (i int, ok bool) {
	next := c.next.Add(1) - 1
	return int(next), next < c.end.Load()
}

// Each calls body for the member's iterations, one at a time, and fails t's run
// if it fails.
func (c *Cursor) each(t *forkjoin.Task, body func(i int) error) {
	for t.Err() == nil {
		if i, ok := c.One(); ok {
			if err := body(i); err != nil {
				t.Fail(err)
			}
		} else if !c.Refill(i) {
			return
		}
	}
}

// claim claims up to most iterations, and no more than those left >> shift, so
// that the last ones can be shared. It gives an empty range if the loop has none
// left, or if t's run has stopped.
func (c *Cursor) claim(t *forkjoin.Task, most int, shift uint) (lo, hi int) {
	for t.Err() == nil {
		n := max(min(uint64(most), c.len()>>shift), 1)
		next := c.next.Add(n)
		if next <= c.end.Load() {
			return int(next - n), int(next)
		}
		if !c.Refill(int(next - n)) {
			break
		}
	}
	return 0, 0
}

// Indexes yields the member's iterations one at a time, until t's run stops. It
// costs a few more nanoseconds for each than one does.
func (c *Cursor) Indexes(t *forkjoin.Task) iter.Seq[int] {
	return func(yield func(int) bool) {
		for {
			if i, hi := c.claim(t, 1, 0); i == hi || !yield(i) {
				return
			}
		}
	}
}

// Few claims a few iterations, for a loop that would rather share the cost of a
// claim than keep every iteration within reach. It ends as claim does.
func (c *Cursor) Few(t *forkjoin.Task) (lo, hi int) {
	const most, shift = 16, 5
	return c.claim(t, most, shift)
}

// pace returns the length for the next range. While nobody has joined, the ranges
// grow from one piece. After that, they shrink to one as c empties, so that the
// members end together.
func (c *Cursor) pace() int {
	l := c.loop
	if c != &l.first || c.end.Load() != uint64(l.n) {
		const pieces = 4 // at most; with 1, a shared loop of 20 µs takes 1 µs longer
		return max(l.grain, int(min(c.len()/pieces, uint64(pieces*l.grain), MaxPiece)))
	}
	done := int(min(c.next.Load(), uint64(l.solo)))
	return max(l.grain, min(3*done, l.solo))
}

// Span claims a range for a Range body. It ends as claim does.
func (c *Cursor) Span(t *forkjoin.Task) (lo, hi int) { return c.claim(t, c.pace(), 0) }

// Aligned is span for a loop over the leaves of a binary tree. It rounds the
// length up to a power of two, and stops at the next multiple of that.
func (c *Cursor) Aligned(t *forkjoin.Task) (lo, hi int) {
	size := uint64(1) << bits.Len(uint(c.pace()-1))
	return c.claim(t, int(size-c.next.Load()&(size-1)), 0)
}

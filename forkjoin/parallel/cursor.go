package parallel

import (
	"iter"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"golang.org/x/sys/cpu"
)

// A cursor is the iterations, from next up to end, that one member of a loop has
// yet to start. Its owner takes from the front with one atomic addition, and
// thieves take from the back under the loop's lock, as in the THE protocol of
// Cilk-5 (Frigo et al., 1998).
type cursor struct {
	_    cpu.CacheLinePad
	next atomic.Uint64 // written by the owner; may pass end
	end  atomic.Uint64 // written under the loop's lock

	// The owner's alone.
	loop   *loop
	step   int    // the length of the next range
	stride uint64 // in an observed run, from the start of one piece to the next
	_      cpu.CacheLinePad
}

func (c *cursor) set(lo, hi uint64) {
	c.next.Store(lo)
	c.end.Store(hi)
}

// setPiece gives c the piece that starts at lo, and reports whether there is one.
func (c *cursor) setPiece(lo uint64) bool {
	n := uint64(c.loop.n)
	c.set(lo, min(lo+uint64(c.loop.grain), n))
	return lo < n
}

func (c *cursor) len() uint64 {
	next, end := c.next.Load(), c.end.Load()
	return end - min(next, end)
}

// halve takes the back half of c, rounded up. The loop's lock is held.
func (c *cursor) halve() (lo, hi uint64) {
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

// refill follows a claim, starting at from, that seemed to pass the end of c. It
// undoes the claim, finds c more iterations if it has none, and reports whether
// there were any.
func (c *cursor) refill(from uint64) bool {
	l := c.loop
	if c.stride != 0 {
		grain := uint64(l.grain)
		return c.setPiece((c.end.Load()-1)/grain*grain + c.stride)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if from < c.end.Load() {
		c.next.Store(from)
		return true
	}
	lo, hi := l.steal()
	if lo == hi {
		return false
	}
	c.set(lo, hi)
	c.step = l.grain
	return true
}

// skip drops the iterations that c holds now.
func (c *cursor) skip() { c.next.Store(uint64(c.loop.n)) }

// indexes yields the member's iterations one at a time, until t's run stops.
func (c *cursor) indexes(t *forkjoin.Task) iter.Seq[int] {
	return func(yield func(int) bool) {
		for t.Err() == nil {
			if i := c.next.Add(1) - 1; i < c.end.Load() {
				if !yield(int(i)) {
					return
				}
			} else if !c.refill(i) {
				return
			}
		}
	}
}

// soloRanges is about how many ranges a loop has if nobody joins it. Fewer make a
// short loop cheaper, but leave more in one range if a worker comes late.
const soloRanges = 8

// ranges yields the member's iterations a range at a time, until t's run stops.
// A range is one piece long, except that they grow while nobody has joined.
func (c *cursor) ranges(t *forkjoin.Task) iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		for t.Err() == nil {
			step := max(min(uint64(c.step), c.len()), 1)
			hi := c.next.Add(step)
			if end := c.end.Load(); hi <= end {
				c.pace(end)
				if !yield(int(hi-step), int(hi)) {
					return
				}
			} else if !c.refill(hi - step) {
				return
			}
		}
	}
}

// pace sets the length of the next range, given the end that c has now.
func (c *cursor) pace(end uint64) {
	if l := c.loop; c == &l.first && end == uint64(l.n) {
		c.step = max(min(2*c.step, l.n/soloRanges, maxPiece), l.grain)
	} else {
		c.step = l.grain
	}
}

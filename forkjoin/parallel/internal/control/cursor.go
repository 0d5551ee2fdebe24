package control

import (
	"iter"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"golang.org/x/sys/cpu"
)

// A Cursor is the iterations, from next up to end, that one member of a loop has
// yet to start. Its owner takes from the front with one atomic addition, and
// thieves take from the back under its lock, as in the THE protocol of Cilk-5
// (Frigo et al., 1998). Only the owner may call its exported methods.
type Cursor struct {
	_      cpu.CacheLinePad
	next   atomic.Uint64 // written by the owner; may pass end
	mu     sync.Mutex
	end    atomic.Uint64          // written under mu
	thefts atomic.Uint64          // written under mu; see loop.sweep
	link   atomic.Pointer[Cursor] // the next in the loop's ring; written by those who join

	// Fixed.
	loop     *loop
	branches [3]func(*forkjoin.Task) // serve and two invitations, bound once

	// The owner's own.
	look  *Cursor // the last that it looked at for a victim
	batch batch
	dry   bool // it has found the front exhausted
	_     cpu.CacheLinePad
}

func (c *Cursor) init(l *loop) {
	c.loop, c.look = l, c
	invitation := c.join
	c.branches = [...]func(*forkjoin.Task){c.serve, invitation, invitation}
}

// set gives c a range. It writes next first and len reads it last, so a cursor
// that is reserved never looks empty on the way.
func (c *Cursor) set(lo, hi uint64) {
	c.next.Store(lo)
	c.end.Store(hi)
}

func (c *Cursor) len() uint64 {
	end := c.end.Load()
	return end - min(c.next.Load(), end)
}

// alone reports whether nobody has joined the loop. A thief links its cursor before it steals.
func (c *Cursor) alone() bool { return c.link.Load() == c }

// One claims one iteration. If it reports false, Retry must follow.
func (c *Cursor) One() (i int, ok bool) {
	next := c.next.Add(1) - 1
	return int(next), next < c.end.Load()
}

// Retry follows a One that gave i and false. It returns an iteration, or reports
// false if the loop has none left or t's run has stopped.
func (c *Cursor) Retry(t *forkjoin.Task, i int) (int, bool) {
	lo, hi := c.salvage(uint64(i), 1)
	if lo == hi {
		lo, hi = c.claim(t, 1, 1, 0)
	}
	return lo, lo < hi
}

// salvage follows a claim of n iterations that seemed to pass the end of c, and
// returns the part that no thief has kept.
func (c *Cursor) salvage(from, n uint64) (lo, hi int) {
	if from >= uint64(c.loop.n) {
		return 0, 0
	}
	c.mu.Lock()
	end := c.end.Load()
	c.mu.Unlock()
	return int(from), int(max(from, min(from+n, end)))
}

// claim claims from least to most iterations, or all that c has if that is fewer.
// Within those bounds it takes what c has >> shift, so that the members end together.
// It gives an empty range if the loop has none left, or if t's run has stopped.
func (c *Cursor) claim(t *forkjoin.Task, least, most uint64, shift uint) (lo, hi int) {
	for lo == hi && t.Err() == nil {
		if left := c.len(); left > 0 {
			n := min(max(least, min(left>>shift, most)), left)
			next := c.next.Add(n)
			if next <= c.end.Load() {
				return int(next - n), int(next)
			}
			lo, hi = c.salvage(next-n, n)
		} else if i, ok := c.refill(t); !ok {
			break
		} else if i >= 0 && t.Err() == nil {
			return i, i + 1
		}
	}
	return lo, hi
}

// Skip drops the iterations that c holds now.
func (c *Cursor) Skip() { c.next.Store(uint64(c.loop.n)) }

// Indexes yields the member's iterations one at a time, until t's run stops. It
// costs a few more nanoseconds for each than One does.
func (c *Cursor) Indexes(t *forkjoin.Task) iter.Seq[int] {
	return func(yield func(int) bool) {
		for {
			if i, hi := c.claim(t, 1, 1, 0); i == hi || !yield(i) {
				return
			}
		}
	}
}

// Few claims a few iterations, for a loop that would rather share the cost of a
// claim than keep every iteration within reach. It ends as claim does.
func (c *Cursor) Few(t *forkjoin.Task) (lo, hi int) {
	const most, shift = 16, 5
	least := uint64(1)
	if c.loop.quiet && c.alone() {
		least = min(c.loop.opening, most)
	}
	return c.claim(t, least, most, shift)
}

// Span claims a range for a Range body. While nobody has joined, the ranges grow.
// After that, they shrink to a grain as c empties. It ends as claim does.
func (c *Cursor) Span(t *forkjoin.Task) (lo, hi int) {
	l := c.loop
	if c.alone() {
		n := max(l.opening, min(3*min(c.next.Load(), l.solo), l.solo))
		return c.claim(t, n, n, 0)
	}
	const grains, shift = 4, 2 // with 1 grain, a shared loop of 20 µs takes 1 µs longer
	return c.claim(t, l.grain, min(grains*l.grain, MaxPiece), shift)
}

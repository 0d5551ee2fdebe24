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
		lo, hi = c.claim(t, func() uint64 { return 1 })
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

// claim claims about size() iterations. It gives an empty range if the loop has
// none left, or if t's run has stopped.
func (c *Cursor) claim(t *forkjoin.Task, size func() uint64) (lo, hi int) {
	for lo == hi && t.Err() == nil {
		if left := c.len(); left > 0 {
			n := max(min(size(), left), 1)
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
			if i, hi := c.claim(t, func() uint64 { return 1 }); i == hi || !yield(i) {
				return
			}
		}
	}
}

// Few claims a few iterations, for a loop that would rather share the cost of a
// claim than keep every iteration within reach. It takes fewer as c empties, so
// that the last ones can be shared. It ends as claim does.
func (c *Cursor) Few(t *forkjoin.Task) (lo, hi int) {
	const most, parts = 16, 32
	return c.claim(t, func() uint64 { return min(most, c.len()/parts) })
}

// Span claims a range for a Range body. It ends as claim does.
func (c *Cursor) Span(t *forkjoin.Task) (lo, hi int) { return c.claim(t, c.pace) }

// pace returns the length for the next range. While nobody has joined, the ranges
// grow. After that, they shrink to a grain as c empties, so that the members end
// together.
func (c *Cursor) pace() uint64 {
	l := c.loop
	if c.link.Load() == c {
		return max(l.opening, min(3*min(c.next.Load(), l.solo), l.solo))
	}
	const grains = 4 // at most; with 1, a shared loop of 20 µs takes 1 µs longer
	return max(l.grain, min(c.len()/grains, grains*l.grain, MaxPiece))
}

package control

import (
	"math"

	"github.com/magpie/magpie/forkjoin"
)

// This file is how a member whose cursor is empty finds more iterations. The
// cursors of a loop form a ring, which only grows. A theft locks two of them, and
// writes nothing that the others share.

// candidates is how many cursors a thief compares. More find a longer range,
// which saves thefts, but each is a cache miss.
const candidates = 4

// refill finds iterations for the empty cursor c, and reports whether there were
// any. A single one may be returned as i, already claimed. Otherwise i is -1, and
// they are in c, unless a thief has been quicker.
func (c *Cursor) refill(t *forkjoin.Task) (i int, ok bool) {
	if c.loop.front.pieces > 0 && !c.dry {
		return c.advance(t), true
	}
	victim := c.victim()
	if victim != nil {
		c.rob(victim)
	}
	return -1, victim != nil
}

// victim returns a cursor that had iterations just now, or nil if none will again.
// The loop's front is exhausted.
func (c *Cursor) victim() (best *Cursor) {
	if c.alone() {
		return nil
	}
	var most uint64
	for i, start := 0, c.look; i < candidates; i++ {
		c.look = c.look.link.Load()
		if n := c.look.len(); n > most {
			best, most = c.look, n
		}
		if c.look == start {
			break
		}
	}
	if best == nil {
		return c.loop.sweep()
	}
	return best
}

// sweep is victim by a search of the whole ring.
//
// A range may move from a cursor that a lap has yet to reach to one that it has
// passed. But the thief's cursor looks full before the victim's counts the theft,
// which comes before it looks empty. So a lap has missed nothing if it finds no
// more thefts than the one before.
func (l *loop) sweep() *Cursor {
	start := l.hint.Load()
	if start == nil {
		start = &l.first
	}
	for before := uint64(0); !l.drained.Load(); {
		var thefts uint64
		for c := start; ; {
			if c.len() > 0 {
				if c != start {
					l.hint.Store(c)
				}
				return c
			}
			thefts += c.thefts.Load()
			if c = c.link.Load(); c == start {
				break
			}
		}
		if thefts == before {
			l.drained.Store(true)
		}
		before = thefts
	}
	return nil
}

// rob moves the back half of victim, rounded up, to the empty cursor c.
//
// It waits for its own lock only after it has seen iterations in victim, which was
// therefore not yet robbing anyone. So thieves cannot wait for each other in a cycle.
func (c *Cursor) rob(victim *Cursor) {
	victim.mu.Lock()
	defer victim.mu.Unlock()
	n := victim.len()
	if n == 0 {
		return
	}
	c.reserve()
	victim.thefts.Add(1)
	c.fill(victim.cut((n + 1) / 2))
}

// cut takes the last n iterations of c, or those of them that its owner has not
// claimed. c is locked.
func (c *Cursor) cut(n uint64) (lo, hi uint64) {
	hi = c.end.Load()
	lo = hi - n
	// Lower end, then read next. The owner raises next, then reads end. So either
	// it sees the theft, or its claim is seen here and is left to it.
	c.end.Store(lo)
	if next := c.next.Load(); next > lo {
		lo = min(next, hi)
		c.end.Store(lo)
	}
	return lo, hi
}

// reserve locks the empty cursor c and makes it look full, so that no sweep misses
// the iterations that are on their way to it. fill must follow.
func (c *Cursor) reserve() {
	c.mu.Lock()
	c.end.Store(math.MaxUint64)
}

func (c *Cursor) fill(lo, hi uint64) {
	c.set(lo, hi)
	c.mu.Unlock()
}

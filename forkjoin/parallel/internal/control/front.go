package control

import (
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"golang.org/x/sys/cpu"
)

// A front is the pieces of a loop that no cursor has had yet. Its members take
// them in order, before they rob each other. A plain loop has none: its first
// member starts with everything. An ordered one has a piece for each iteration.
type front struct {
	// Fixed. Piece k starts at first + k*stride.
	pieces, first, stride, length uint64

	// maxBatch is the most pieces that a member takes at once. If it is over 1,
	// the pieces are adjacent.
	maxBatch uint64

	_     cpu.CacheLinePad
	taken atomic.Int64 // may pass pieces
	_     cpu.CacheLinePad
}

func (f *front) exhausted() bool { return f.pieces == 0 || uint64(f.taken.Load()) >= f.pieces }

// advance gives the empty cursor c the next pieces, if there still are any. Its
// result is refill's i.
func (c *Cursor) advance(t *forkjoin.Task) int {
	l, f, n := c.loop, &c.loop.front, uint64(1)
	if f.maxBatch > 1 {
		if c.batch.taken >= batchSample {
			c.batch.resize(l.width, f.maxBatch)
		}
		n = max(c.batch.size, 1)
		if c.batch.taken += n; !c.alone() && c.relieve(n) {
			return -1
		}
	}
	if n*f.length == 1 {
		if k := ticket(t, &f.taken, l.width); k < f.pieces {
			return int(f.first + k*f.stride)
		}
		c.dry = true
		return -1
	}
	c.reserve()
	var lo, hi uint64
	if k := uint64(f.taken.Add(int64(n))) - n; k < f.pieces {
		lo = f.first + k*f.stride
		hi = min(lo+n*f.length, uint64(l.n))
	}
	c.fill(lo, hi)
	c.dry = lo == hi
	return -1
}

// relieve looks at one other member, and robs it if the front has left it far
// behind, as when a slow iteration holds up the rest of its batch. It reports
// whether it did. n is the size of c's own batches.
func (c *Cursor) relieve(n uint64) bool {
	if c.look = c.look.link.Load(); c.look == c || c.look.len() == 0 {
		return false
	}
	l := c.loop
	if c.look.end.Load() >= uint64(max(l.front.taken.Load()-int64(4*n)*int64(l.width), 0)) {
		return false
	}
	c.rob(c.look)
	return true
}

// A batch decides how many pieces a member takes from the front at once. That is
// one, which keeps them strictly in order, unless they are so quick that the
// members would queue for the front's counter.
type batch struct {
	size   uint64
	taken  uint64        // since the last look at the clock
	since  time.Duration // that look
	streak uint64        // the pieces before it that were quick, in a row
}

const (
	// frontPeriod is the time that the front should have between takes, by all the
	// members together: a few cache misses.
	frontPeriod = 500 * time.Nanosecond

	// batchSample is the least number of pieces that are timed together.
	batchSample = 32

	// batchPerWorker bounds a batch, and so how far out of order a piece may start.
	// So does streakPerPiece, which keeps a short search in strict order.
	batchPerWorker = 32
	streakPerPiece = 128
)

// resize times the last pieces, in a loop that plans for width workers.
func (b *batch) resize(width int, most uint64) {
	now := time.Since(Epoch)
	fit := b.taken * uint64(width) * uint64(frontPeriod) / uint64(max(now-b.since, 1))
	if b.streak += b.taken; fit < 2 {
		b.streak = 0
	}
	b.size, b.taken, b.since = min(fit, b.streak/streakPerPiece, most), 0, now
}

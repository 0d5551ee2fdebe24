package control

import (
	"context"
	"sync"

	"github.com/magpie/magpie/forkjoin"
)

// A loop is done by its members: the task that started it, and the workers that
// join it. Each member takes iterations from the front of a range of its own, its
// cursor. One that has none left takes the back half of another's. It needs no
// help from the owner for that, so no iteration waits behind a running one.
//
// A worker joins by stealing an invitation, a branch that every member offers as
// it starts. A member stays until no cursor has anything left. So a loop that
// nobody joins costs one branch, and one that is shared costs a few for each
// worker, however uneven its iterations are.
type loop struct {
	// Fixed while it runs.
	n     int
	grain int // the iterations in a piece
	solo  int // the most in a range while nobody has joined
	limit *limit
	work  func(Scope, *Cursor) // a member's part: it uses up the cursor

	// The loop's own methods, bound once for all its uses.
	root     func(*forkjoin.Task) error
	branches [2]func(*forkjoin.Task) // the first member, and its invitation

	mu      sync.Mutex // guards the rest, and writing the end of any cursor
	cursors []*Cursor
	turn    int  // where in cursors the next search starts
	drained bool // a search found nothing, so none will

	first Cursor
}

// idleLoops holds loops for reuse, which takes a fifth off the time of a short one.
var idleLoops = sync.Pool{New: func() any {
	l := new(loop)
	l.first.loop, l.root = l, l.runAsRoot
	l.branches = [...]func(*forkjoin.Task){l.first.serve, l.join}
	return l
}}

const (
	// PiecesPerWorker trades the cost of a call against the share of a loop
	// that one call of a Range body can hold up. The loops suite of the bench
	// module set it.
	PiecesPerWorker = 32

	// soloRanges is about how many ranges Range makes for each worker if none
	// joins it, and leastRanges how many in all. Fewer make a short loop cheaper,
	// but leave more in one range for a worker that comes late, or a context that ends.
	soloRanges  = 4
	leastRanges = 10

	// MaxPiece bounds the iterations that Range does between looks at its run.
	MaxPiece = 1 << 16

	// candidates is how many cursors a thief compares. More find a longer range,
	// which saves thefts, but hold the lock for longer.
	candidates = 4
)

// Share does the iterations below n, by calling work once for each member. The
// scope must be a task's.
func Share(sc Scope, n int, work func(Scope, *Cursor)) {
	l := newLoop(n, sc.Limit, work)
	l.run(sc.Task)
	l.release()
}

// RunLoop is run for an algorithm that is just one call of share.
func RunLoop(ctx context.Context, user any, n int, work func(Scope, *Cursor)) error {
	l := newLoop(n, NewLimit(LimitOf(ctx)), work)
	err := runFor(ctx, AliasOf(user), l.root)
	l.release()
	return err
}

func newLoop(n int, limit *limit, work func(Scope, *Cursor)) *loop {
	l := idleLoops.Get().(*loop)
	l.n, l.limit, l.work = n, limit, work
	return l
}

// release gives up a loop that has ended. One that was observed has no cursors,
// and is not reused, since that would order its next user after its last.
func (l *loop) release() {
	if len(l.cursors) > 0 {
		clear(l.cursors)
		l.limit, l.work, l.cursors, l.drained = nil, nil, l.cursors[:0], false
		idleLoops.Put(l)
	}
}

func (l *loop) runAsRoot(t *forkjoin.Task) error {
	l.run(t)
	return t.Err()
}

func (l *loop) run(t *forkjoin.Task) {
	sc := Scope{Task: t, Limit: l.limit}
	width := sc.Width()
	pieces := width * PiecesPerWorker
	l.grain = min(CeilDiv(l.n, pieces), MaxPiece)
	if sc.Observed() {
		if l.n == 0 {
			return
		}
		if sc.Checking() {
			pieces, l.grain = CheckedCut(sc, l.n)
		}
		l.deal(sc, sc.Limit.Bound(min(pieces, CeilDiv(l.n, l.grain))))
		return
	}
	l.solo = min(max(l.n/max(width*soloRanges, leastRanges), l.grain), MaxPiece)
	l.first.set(0, uint64(l.n))
	l.cursors = append(l.cursors, &l.first)
	switch l.limit.Bound(l.n) {
	case 0:
	case 1:
		l.first.serve(t)
	default:
		forkjoin.Do(t, l.branches[:]...)
	}
}

// serve does the part of the member that has c.
func (c *Cursor) serve(t *forkjoin.Task) {
	Scope{Task: t, Limit: c.loop.limit}.Guard(func(sc Scope) { c.loop.work(sc, c) })
}

// join is an invitation. A member that joins offers two more, so that a wide
// pool fills in logarithmic time.
func (l *loop) join(t *forkjoin.Task) {
	if t.Err() != nil || !l.limit.Take() {
		return
	}
	defer l.limit.Give()
	if c := l.enter(); c != nil {
		forkjoin.Do(t, c.serve, l.branches[1], l.branches[1])
	}
}

// enter returns a cursor for a new member, or nil if there is nothing to take.
func (l *loop) enter() *Cursor {
	l.mu.Lock()
	defer l.mu.Unlock()
	lo, hi := l.steal()
	if lo == hi {
		return nil
	}
	c := &Cursor{loop: l}
	c.set(lo, hi)
	l.cursors = append(l.cursors, c)
	return c
}

// steal takes the back half of some cursor. The range is empty only if they all
// are. l.mu is held, and the caller puts the range in a cursor before it unlocks.
func (l *loop) steal() (lo, hi uint64) {
	for lo == hi && !l.drained {
		var victim *Cursor
		var most uint64
		for looked, seen := 0, 0; looked < len(l.cursors) && seen < candidates; looked++ {
			if l.turn++; l.turn >= len(l.cursors) {
				l.turn = 0
			}
			c := l.cursors[l.turn]
			n := c.len()
			if seen += Bit(n > 0); n > most {
				victim, most = c, n
			}
		}
		if victim == nil {
			l.drained = true
		} else {
			lo, hi = victim.halve()
		}
	}
	return lo, hi
}

// A checked loop has up to checkedMembers members, each of them a goroutine, and
// up to checkedPieces pieces.
const (
	checkedMembers = 256
	checkedPieces  = 1 << 17
)

// CheckedCut returns the members and the grain of a checked loop. The race detector
// cannot tell apart the iterations of one member, so a long loop is cut differently
// for each seed. Half of them give even neighbours to different members.
func CheckedCut(sc Scope, n int) (members, grain int) {
	if n <= checkedMembers {
		return n, 1
	}
	seed := sc.seed()
	members = checkedMembers - 1 - 2*(seed%(checkedMembers/4))
	if seed%4 < 2 {
		return members, CeilDiv(n, checkedPieces)
	}
	return members, min(CeilDiv(n, members), MaxPiece)
}

// deal does the loop in an observed run. Each of a fixed number of members is a
// branch, and they get the pieces in turn.
func (l *loop) deal(sc Scope, members int) {
	var halves Branch[[2]int]
	some := func(sc Scope, r [2]int) {
		if mid := (r[0] + r[1]) / 2; mid > r[0] {
			halves.Split(sc, [2]int{r[0], mid}, [2]int{mid, r[1]})
			return
		}
		c := &Cursor{loop: l, stride: uint64(members) * uint64(l.grain)}
		c.setPiece(uint64(r[0]) * uint64(l.grain))
		sc.Guard(func(sc Scope) { l.work(sc, c) })
	}
	halves = BranchOf(some)
	some(sc, [2]int{0, members})
}

// Each calls body for every index below n, and fails the run if it fails.
func Each(sc Scope, n int, body func(i int) error) { Share(sc, n, Singly(body)) }

// Singly returns the work of a member that calls body for one index at a time.
func Singly(body func(i int) error) func(Scope, *Cursor) {
	return func(sc Scope, c *Cursor) { c.each(sc.Task, body) }
}

// EachBlock cuts the indexes below n into blocks of the given size, the last
// perhaps shorter, and calls body with the number and bounds of each.
func EachBlock(sc Scope, n, size int, body func(b, lo, hi int)) {
	Each(sc, CeilDiv(n, size), func(b int) error {
		lo := b * size
		body(b, lo, lo+min(size, n-lo))
		return nil
	})
}

func CeilDiv(n, d int) int { return n/d + Bit(n%d != 0) }

// Bit returns 1 for true and 0 for false. It compiles without a branch.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

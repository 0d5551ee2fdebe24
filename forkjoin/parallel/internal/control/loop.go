package control

import (
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
)

// A loop is done by its members: the task that started it, and the workers that
// join it. Each member takes iterations from the front of a range of its own, its
// [Cursor]. One that has none left takes the back half of another's. It needs no
// help from the owner for that, so no iteration waits behind a running one.
//
// A worker joins by stealing an invitation, a branch that every member offers as
// it starts. A member stays until no cursor has anything left. So a loop that
// nobody joins costs one branch, and one that is shared costs a few for each
// worker, however uneven its iterations are.
type loop struct {
	// Fixed while it runs.
	plan
	work  Work
	limit *Limit // of the members' scopes
	seats *Limit // each member but the first takes a place

	// Written only by a search of the whole ring.
	hint    atomic.Pointer[Cursor] // where the last one found a victim, or nil
	drained atomic.Bool            // one found nothing, so none will

	spare atomic.Pointer[Cursor] // from the loop's last use, for the first to join

	first Cursor
	front front
}

// Work is a member's part of a loop.
type Work interface {
	// Serve uses up the cursor, unless the scope stops.
	Serve(Scope, *Cursor)
}

// idleLoops holds loops for reuse, which takes a fifth off the time of a short one.
var idleLoops = sync.Pool{New: func() any { return newLoop() }}

func newLoop() *loop {
	l := new(loop)
	l.first.init(l)
	l.first.link.Store(&l.first)
	return l
}

// share does the iterations below n. If ordered is set, it starts them in order.
func share(sc Scope, n int, ordered bool, work Work) {
	if n == 0 {
		return
	}
	if sc.Observed() {
		dealOut(sc, n, ordered, work)
		return
	}
	l := idleLoops.Get().(*loop)
	l.plan, l.work, l.limit, l.seats = planFor(sc, n), work, sc.Limit, sc.Limit
	if ordered {
		l.front.pieces, l.front.stride, l.front.length = uint64(n), 1, 1
		l.front.maxBatch = uint64(batchPerWorker * l.width)
	} else {
		l.first.set(0, uint64(n))
	}
	l.run(sc.Task)
	l.reset()
	idleLoops.Put(l)
}

func (l *loop) run(t *forkjoin.Task) {
	if l.seats.Bound(l.n) == 1 {
		l.first.serve(t)
	} else {
		forkjoin.Do(t, l.first.branches[:2]...)
	}
}

// reset makes a loop that has ended as good as new. After one that nobody joined,
// it costs no atomic write.
func (l *loop) reset() {
	c := &l.first
	if !c.alone() {
		m := c.link.Swap(c)
		m.set(0, 0)
		m.thefts.Store(0)
		m.look, m.batch, m.dry = m, batch{}, false
		m.link.Store(nil)
		l.spare.Store(m)
		c.thefts.Store(0)
		l.hint.Store(nil)
		l.drained.Store(false)
	}
	if c.len() > 0 {
		c.set(0, 0)
	}
	if l.front.pieces > 0 {
		l.front = front{}
	}
	l.work, l.limit, l.seats = nil, nil, nil
	c.look, c.batch, c.dry = c, batch{}, false
}

// serve does the part of the member that has c.
func (c *Cursor) serve(t *forkjoin.Task) {
	Scope{Task: t, Limit: c.loop.limit}.Guard(func(sc Scope) { c.loop.work.Serve(sc, c) })
}

// join is an invitation from the member that has c. A member that joins offers two
// more, so that a wide pool fills in logarithmic time, or one if there are only two workers.
func (c *Cursor) join(t *forkjoin.Task) {
	l := c.loop
	if t.Err() != nil || l.front.exhausted() && c.len() == 0 && (c.alone() || l.sweep() == nil) || !l.seats.Take() {
		return
	}
	defer l.seats.Give()
	m := l.spare.Swap(nil)
	if m == nil {
		m = new(Cursor)
		m.init(l)
	}
	for {
		next := c.link.Load()
		if m.link.Store(next); c.link.CompareAndSwap(next, m) {
			break
		}
	}
	if l.front.exhausted() {
		m.rob(c)
	}
	forkjoin.Do(t, m.branches[:1+min(max(l.width-1, 1), 2)]...)
}

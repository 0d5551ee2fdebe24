package control

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// Walk calls visit for each of the roots and for each element that a visit adds,
// and fails the run if it fails. The scope must be a task's.
func Walk[E any](sc Scope, roots []E, visit func(e E, add func(E)) error) {
	w := &walk[E]{visit: visit, eager: sc.Observed(), left: slices.Clone(roots)}
	if !w.eager {
		w.board = make([]atomic.Pointer[walker[E]], slotsPerWorker*sc.Width())
	}
	for len(w.left) > 0 && !sc.Stopped() {
		w.pass(sc)
	}
}

// maxGenerations bounds the nesting of a walk's tasks, and so its stack. Work
// that would go deeper is left for another pass. That costs a pause while the
// tasks unwind, once in this many hand-overs.
const maxGenerations = 64

// slotsPerWorker leaves room on a walk's board for some spares.
const slotsPerWorker = 2

// A walk is shared as a loop is, but its members have piles for cursors. Since
// piles grow, a member that finds none to halve leaves, and one with elements to
// spare invites others again. A visit or a theft locks only the piles concerned.
type walk[E any] struct {
	// Fixed.
	visit func(E, func(E)) error

	// eager is set in an observed run, where a visit must be seen to follow only
	// the one that added its element. So a member keeps one element, and its
	// invitations take the rest with them. It needs no board.
	eager bool

	// board is where a member whose pile is empty finds others. One that has no slot
	// here is still reached by its invitations.
	board []atomic.Pointer[walker[E]]

	mu   sync.Mutex
	left []E // for the next pass
}

// A walker is a member of a walk.
type walker[E any] struct {
	pile[E]
	generation int
	invited    atomic.Int32 // the invitations to its pile that nobody has taken up
	gone       atomic.Bool

	// Its own.
	slot   *atomic.Pointer[walker[E]] // on the board, or nil
	patron *walker[E]                 // see hasPatron
	_      cpu.CacheLinePad
}

// pass visits the elements that were left, and what they lead to.
func (w *walk[E]) pass(sc Scope) {
	m := new(walker[E])
	m.fill(w.left)
	w.left = nil
	w.serve(sc, m)

	// While this task waits, a member may have its place.
	if sc.Limit != nil && !w.eager {
		sc.Limit.Give()
		defer sc.Limit.Take()
	}
	sc.Task.Wait()
}

// serve makes visits until m can find no element, or must leave them to the next
// pass because no member is left that could share them out.
func (w *walk[E]) serve(sc Scope, m *walker[E]) {
	w.post(m)
	defer w.leave(m)
	add := m.add
	for !sc.Stopped() {
		e, n := m.pop()
		switch {
		case n == 0:
			if w.restock(m) {
				continue
			}
			return
		case n == 1:
		case m.generation < maxGenerations:
			// With two invitations, a wide pool fills in logarithmic time.
			for m.invited.Load() < 2 && w.invite(&sc, m, m.generation+1) && w.eager && m.spare() > 0 {
			}
			if w.eager && sc.Stopped() {
				return // an invitation went first
			}
		case !w.hasPatron(m):
			add(e)
			return
		}
		if err := w.visit(e, add); err != nil {
			sc.Task.Fail(err)
		}
	}
}

// invite forks a task that will join the walk with half of host's pile, and reports
// whether the limit allowed it.
func (w *walk[E]) invite(sc *Scope, host *walker[E], generation int) bool {
	return sc.fork(func() func(Scope) {
		if w.eager {
			m := &walker[E]{generation: generation}
			m.rob(host)
			return func(sc Scope) { w.serve(sc, m) }
		}
		host.invited.Add(1)
		return func(sc Scope) { w.join(sc, host, generation) }
	})
}

// join makes a new member, if there is anything for it to do.
func (w *walk[E]) join(sc Scope, host *walker[E], generation int) {
	// Count down, then look. The host pops, then reads the count. So its spare
	// elements are found here, or it invites again.
	host.invited.Add(-1)
	m := &walker[E]{generation: generation}
	if !m.rob(host) {
		if host = w.steal(m); host == nil {
			return
		}
	}
	if generation < maxGenerations && host.spare() > 0 {
		w.invite(&sc, host, generation+1) // it may be in a long visit
	}
	w.serve(sc, m)
}

// rob fills m's empty pile with half of victim's, and reports whether that had any.
func (m *walker[E]) rob(victim *walker[E]) bool {
	half := victim.halve()
	if len(half) > 0 {
		m.fill(half)
	}
	return len(half) > 0
}

// restock refills m's empty pile, and reports whether it could.
func (w *walk[E]) restock(m *walker[E]) bool { return w.steal(m) != nil }

// steal robs some member on the board for m, and returns it, or nil.
func (w *walk[E]) steal(m *walker[E]) (victim *walker[E]) {
	w.search(func(slot *atomic.Pointer[walker[E]]) bool {
		if other := slot.Load(); other != nil && other != m && m.rob(other) {
			victim = other
		}
		return victim != nil
	})
	return victim
}

// hasPatron reports whether there is a member that could share out m's elements,
// though m is too deep to invite anyone itself.
func (w *walk[E]) hasPatron(m *walker[E]) bool {
	if m.slot == nil {
		return false
	}
	return m.patron != nil && !m.patron.gone.Load() || w.search(func(slot *atomic.Pointer[walker[E]]) bool {
		other := slot.Load()
		if other == nil || other.generation >= maxGenerations {
			return false
		}
		m.patron = other
		return true
	})
}

// post puts m on the board, if there is room.
func (w *walk[E]) post(m *walker[E]) {
	w.search(func(slot *atomic.Pointer[walker[E]]) bool {
		if slot.Load() == nil && slot.CompareAndSwap(nil, m) {
			m.slot = slot
		}
		return m.slot != nil
	})
}

// search calls found for the slots of the board, from a random one, until that
// reports true. It reports whether it did.
func (w *walk[E]) search(found func(*atomic.Pointer[walker[E]]) bool) bool {
	n := uint32(len(w.board))
	if n == 0 {
		return false
	}
	start := rand.Uint32() % n
	for i := range n {
		if found(&w.board[(start+i)%n]) {
			return true
		}
	}
	return false
}

func (w *walk[E]) leave(m *walker[E]) {
	if m.slot != nil {
		m.slot.Store(nil)
	}
	m.gone.Store(true)
	if rest := m.close(); len(rest) > 0 {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.left = append(w.left, rest...)
	}
}

package parallel

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
	"golang.org/x/sys/cpu"
)

// Walk calls visit, in parallel and in any order, for each of the roots and for
// each element that a visit passes to add. It returns the first error to occur,
// and starts no more visits after it.
//
// An element is visited once for each time that it is added, so a walk of a
// graph must mark what it has seen. The elements that a visit adds are visited
// after it has returned. Until then any goroutine may call its add; afterwards
// none may.
//
// Walk's stack does not grow with the length of a path. It holds the elements
// that are yet to be visited, and each worker goes depth first to keep them few.
func Walk[E any](ctx context.Context, roots []E, visit func(e E, add func(E)) error) error {
	if visit == nil {
		return nilFunc("Walk", "visit")
	}
	return control.Run(ctx, visit, func(sc control.Scope) {
		pass := (&walk[E]{visit: visit}).pass
		if sc.Observed() {
			pass = newTreeWalk(visit).pass
		}
		for left := slices.Clone(roots); len(left) > 0 && !sc.Stopped(); {
			left = pass(sc, left)
		}
	})
}

// maxGenerations bounds the nesting of a walk's tasks, and so its stack. Work
// that would go deeper is left for another pass. That costs a pause while the
// tasks unwind, once in this many hand-overs.
const maxGenerations = 64

// A walk is shared as a loop is, but its members have piles for cursors. Since
// piles grow, a member that finds none to halve leaves, and one with elements to
// spare invites others again.
type walk[E any] struct {
	visit func(E, func(E)) error

	inviters atomic.Int64 // members whose generation lets them invite

	mu      sync.Mutex // guards the rest; taken before any pile's
	members []*walker[E]
	turn    int // where in members the next search starts
	left    []E // for the next pass
}

// A walker is a member of a walk.
type walker[E any] struct {
	pile[E]
	generation int
	invited    atomic.Int32 // its invitations that nobody has taken up
	_          cpu.CacheLinePad
}

// pass visits items and what they lead to, and returns what it left.
func (w *walk[E]) pass(sc control.Scope, items []E) []E {
	m := new(walker[E])
	m.fill(items)
	w.members, w.left = append(w.members, m), nil
	w.inviters.Add(1)
	w.serve(sc, m)

	// While this task waits, a member may have its place.
	sc.Limit.Give()
	sc.Task.Wait()
	sc.Limit.Take()
	return w.left
}

// serve makes visits until m can find no element, or must leave them to the next
// pass because no member is left that could share them out.
func (w *walk[E]) serve(sc control.Scope, m *walker[E]) {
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
			w.invite(sc, m)
		case w.inviters.Load() == 0:
			add(e)
			return
		}
		sc.Task.Fail(w.visit(e, add))
	}
}

// invite forks a task that will join the walk, unless m has enough such waiting.
// With two, a wide pool fills in logarithmic time.
func (w *walk[E]) invite(sc control.Scope, m *walker[E]) {
	if m.invited.Load() < 2 && sc.Limit.Take() {
		w.fork(sc, m)
	}
}

// fork is the part of invite that allocates.
func (w *walk[E]) fork(sc control.Scope, parent *walker[E]) {
	parent.invited.Add(1)
	sc.Task.Go(func(t *forkjoin.Task) error {
		defer sc.Limit.Give()
		// Count down, then search. The parent pops, then reads the count. So its
		// spare elements are found here, or it invites again.
		parent.invited.Add(-1)
		sc.On(t).Guard(func(sc control.Scope) { w.join(sc, parent.generation+1) })
		return nil
	})
}

// join makes a new member, if there is anything for it to do.
func (w *walk[E]) join(sc control.Scope, generation int) {
	m := &walker[E]{generation: generation}
	w.mu.Lock()
	found := w.steal(m)
	if found {
		w.members = append(w.members, m)
	}
	w.mu.Unlock()
	if !found {
		return
	}
	if generation < maxGenerations {
		w.inviters.Add(1)
		w.invite(sc, m) // for the half that it left, whose owner may be in a long visit
	}
	w.serve(sc, m)
}

// restock refills m's empty pile, and reports whether it could.
func (w *walk[E]) restock(m *walker[E]) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.steal(m)
}

// steal is restock with w.mu held.
func (w *walk[E]) steal(m *walker[E]) bool {
	if len(w.left) > 0 && m.generation < maxGenerations {
		m.fill(w.left)
		w.left = nil
		return true
	}
	for range w.members {
		w.turn = (w.turn + 1) % len(w.members)
		if half := w.members[w.turn].halve(); len(half) > 0 {
			m.fill(half)
			return true
		}
	}
	return false
}

func (w *walk[E]) leave(m *walker[E]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.Index(w.members, m)
	w.members = slices.Delete(w.members, i, i+1)
	w.left = append(w.left, m.close()...)
	if m.generation < maxGenerations {
		w.inviters.Add(-1)
	}
}

package parallel

import "github.com/magpie/magpie/forkjoin/parallel/internal/control"

// A treeWalk is a walk in an observed run. Every element is a branch, which
// follows only the visit that added it.
type treeWalk[E any] struct {
	visit  func(E, func(E)) error
	halves control.Recursion[subtrees[E], []E]
}

type subtrees[E any] struct {
	roots      []E
	generation int
}

func newTreeWalk[E any](visit func(E, func(E)) error) *treeWalk[E] {
	w := &treeWalk[E]{visit: visit}
	w.halves = control.RecursionOf(w.descend)
	return w
}

func (w *treeWalk[E]) pass(sc control.Scope, items []E) []E {
	return w.descend(sc, subtrees[E]{items, 0})
}

// descend visits s, and returns the elements that lie too deep.
func (w *treeWalk[E]) descend(sc control.Scope, s subtrees[E]) []E {
	for len(s.roots) == 1 && !sc.Stopped() {
		var added pile[E]
		sc.Task.Fail(w.visit(s.roots[0], added.add))
		s.roots = added.close()
		s.generation += control.Bit(len(s.roots) > 1)
	}
	mid := len(s.roots) / 2
	if mid == 0 || s.generation > maxGenerations || sc.Stopped() {
		return s.roots
	}
	a, b := w.halves.Split(sc, subtrees[E]{s.roots[:mid:mid], s.generation}, subtrees[E]{s.roots[mid:], s.generation})
	return append(a, b...)
}

package parallel

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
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
	return control.Run(ctx, visit, func(sc control.Scope) { control.Walk(sc, roots, visit) })
}

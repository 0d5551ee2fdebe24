package sorting

import (
	"math/bits"
	"sync"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// A stash keeps scratch space between sorts. On a checking pool it keeps none,
// since passing it on would order two branches and so hide their races.
type stash[T any] struct{ pool sync.Pool }

func (s *stash[T]) get(sc control.Scope) *T {
	if !checked(sc) {
		if x := s.pool.Get(); x != nil {
			return x.(*T)
		}
	}
	return new(T)
}

func (s *stash[T]) put(sc control.Scope, x *T) {
	if !checked(sc) {
		s.pool.Put(x)
	}
}

// checked reports whether the scope, of either kind, has a checking pool.
func checked(sc control.Scope) bool { return sc.Checking() || control.Checking(sc.Ctx) }

// resize returns n elements of *buf, which it replaces if it is too short.
func resize[E any](buf *[]E, n int) []E {
	if len(*buf) < n {
		*buf = make([]E, 1<<bits.Len(uint(n-1)))
	}
	return (*buf)[:n]
}

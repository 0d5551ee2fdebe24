package scope

import (
	"maps"
	"weak"
)

// A table holds a *T for the contexts that have each Done channel. It keeps none
// alive, since a context that is dropped need never end. The zero table is empty.
type table[T any] struct {
	byDone map[<-chan struct{}]weak.Pointer[T]
	room   int // additions to go before byDone is swept
}

// minRoom is the least number of additions between two sweeps.
const minRoom = 16

func (t *table[T]) find(done <-chan struct{}) *T { return t.byDone[done].Value() }

// add records v. Now and then it drops the entries that have been collected, and
// those for which over, unless it is nil, reports true.
func (t *table[T]) add(done <-chan struct{}, v *T, over func(<-chan struct{}) bool) {
	if t.room--; t.room < 0 {
		maps.DeleteFunc(t.byDone, func(done <-chan struct{}, v weak.Pointer[T]) bool {
			return over != nil && over(done) || v.Value() == nil
		})
		// A map never shrinks, and neither does its clone.
		t.byDone, t.room = maps.Collect(maps.All(t.byDone)), len(t.byDone)+minRoom
	}
	t.byDone[done] = weak.Make(v)
}

package deque

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// none stands for a nil item.
const none = -1

func idOf(item *int) int {
	if item == nil {
		return none
	}
	return *item
}

// fill pushes the ids from lo up to hi.
func fill(d *Deque[int], lo, hi int) {
	for id := lo; id < hi; id++ {
		d.Push(new(id))
	}
}

// drain calls take until it returns nil.
func drain(take func() *int) (ids []int) {
	for item := take(); item != nil; item = take() {
		ids = append(ids, *item)
	}
	return ids
}

// startingAt returns an empty deque with the given ring size and first index.
func startingAt(size, index int64) *Deque[int] {
	d := New[int]()
	d.ring.Store(newRing[int](size, index))
	return d
}

func slots[T any](d *Deque[T]) int { return len(d.ring.Load().slots) }

func TestEmptyDequeGivesNothing(t *testing.T) {
	emptied := New[int]()
	fill(emptied, 0, 2)
	emptied.Pop()
	emptied.Steal()
	for name, d := range map[string]*Deque[int]{"zero": {}, "new": New[int](), "emptied": emptied} {
		assert.Nil(t, d.Pop(), name)
		assert.Nil(t, d.Peek(), name)
		assert.Nil(t, d.Steal(), name)
		assert.Nil(t, d.StealIf(func(*int) bool { panic("nothing to accept") }), name)
		assert.Zero(t, d.Len(), name)

		fill(d, 7, 8)
		assert.Equal(t, []int{7}, drain(d.Steal), name)
	}
}

func TestPopTakesNewestAndStealOldest(t *testing.T) {
	d := New[int]()
	fill(d, 0, 5)
	assert.Equal(t, 4, idOf(d.Pop()))
	assert.Equal(t, 0, idOf(d.Steal()))
	assert.Equal(t, 3, idOf(d.Peek()))
	assert.Equal(t, 3, d.Len())
	assert.Equal(t, []int{3, 2, 1}, drain(d.Pop))
}

func TestBackwardYieldsTheNewestFirstAndTakesNothing(t *testing.T) {
	ids := func(d *Deque[int]) (ids []int) {
		for item := range d.Backward() {
			ids = append(ids, *item)
		}
		return ids
	}
	assert.Empty(t, ids(new(Deque[int])))

	d := startingAt(4, 3) // the items wrap round the ring
	fill(d, 0, 4)
	d.Steal()
	assert.Equal(t, []int{3, 2, 1}, ids(d))
	for item := range d.Backward() {
		assert.Equal(t, 3, *item)
		break
	}
	assert.Equal(t, []int{1, 2, 3}, drain(d.Steal))
	assert.Empty(t, ids(d))
}

func TestBackwardPassesOverWhatIsTakenMeanwhile(t *testing.T) {
	d := New[int]()
	fill(d, 0, 4)
	var ids []int
	for item := range d.Backward() {
		ids = append(ids, *item)
		d.Steal()
	}
	assert.Equal(t, []int{3, 2}, ids)
}

func TestPushOfNilPanicsAndChangesNothing(t *testing.T) {
	d := New[int]()
	fill(d, 0, 2)
	assert.PanicsWithValue(t, "deque: Push of a nil item", func() { d.Push(nil) })
	assert.Equal(t, []int{0, 1}, drain(d.Steal))
}

func TestOnePointerMayBePushedManyTimes(t *testing.T) {
	d := New[struct{}]()
	item := new(struct{})
	for range 3 * minSlots {
		d.Push(item)
	}
	for range 3 * minSlots {
		require.Same(t, item, d.Steal())
	}
	assert.Nil(t, d.Steal())
}

func TestStealIfLooksOnlyAtTheOldest(t *testing.T) {
	d := New[int]()
	fill(d, 0, 3)
	even := func(id *int) bool { return *id%2 == 0 }
	assert.Equal(t, 0, idOf(d.StealIf(even)))
	assert.Nil(t, d.StealIf(even))
	assert.Equal(t, []int{1, 2}, drain(d.Steal))
}

func TestStealIfAsksAgainWhenTheOldestHasGone(t *testing.T) {
	for _, firstAnswer := range []bool{false, true} {
		d := New[int]()
		fill(d, 0, 2)
		var asked []int
		got := d.StealIf(func(id *int) bool {
			if asked = append(asked, *id); *id == 0 {
				d.Steal()
				return firstAnswer
			}
			return true
		})
		assert.Equal(t, 1, idOf(got))
		assert.Equal(t, []int{0, 1}, asked)
	}
}

func TestPanicInAcceptLosesNothing(t *testing.T) {
	d := New[int]()
	fill(d, 0, 2)
	assert.Panics(t, func() { d.StealIf(func(*int) bool { panic("no") }) })
	assert.Equal(t, []int{0, 1}, drain(d.Steal))
}

func TestBehavesLikeASlice(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	d := New[int]()
	var model []int
	sizes := map[int]bool{}
	for id := range 100_000 {
		pushOdds := 7 - id/2500%2*5 // tides, so that the ring grows and shrinks
		switch {
		case rng.IntN(10) < pushOdds || len(model) == 0:
			d.Push(new(id))
			model = append(model, id)
		case rng.IntN(2) == 0:
			require.Equal(t, model[0], idOf(d.Steal()))
			model = model[1:]
		default:
			require.Equal(t, model[len(model)-1], idOf(d.Peek()))
			require.Equal(t, model[len(model)-1], idOf(d.Pop()))
			model = model[:len(model)-1]
		}
		require.Equal(t, len(model), d.Len())
		sizes[slots(d)] = true
	}
	assert.GreaterOrEqual(t, len(sizes), 5, "ring sizes met")
}

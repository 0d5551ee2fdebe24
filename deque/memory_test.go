package deque

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRingFollowsTheNumberOfItems(t *testing.T) {
	const burst = 1 << 15
	d := New[int]()
	for id := range burst {
		d.Push(new(id))
		require.LessOrEqual(t, slots(d), max(minSlots, 2*d.Len()))
	}
	for id := burst - 1; id >= 0; id-- {
		require.Equal(t, id, idOf(d.Pop()))
		require.LessOrEqual(t, slots(d), max(minSlots, 8*(d.Len()+1)))
	}
	assert.Equal(t, minSlots, slots(d))
}

func TestRingEmptiedByThievesIsFreedByTheOwnersNextCall(t *testing.T) {
	for name, call := range map[string]func(*Deque[int]){
		"Push": func(d *Deque[int]) { fill(d, 0, 1) },
		"Pop":  func(d *Deque[int]) { d.Pop() },
	} {
		d := New[int]()
		fill(d, 0, 10_000)
		big := weak.Make(&d.ring.Load().slots[0])
		drain(d.Steal)
		call(d)
		runtime.GC()
		assert.Nil(t, big.Value(), name)
		assert.Equal(t, minSlots, slots(d), name)
	}
}

func TestSteadyUseAllocatesNothing(t *testing.T) {
	// These lengths lie on each side of a resize, where a ring could thrash.
	for _, length := range []int{0, minSlots - 1, minSlots, minSlots + 1, 4 * minSlots} {
		d, item := New[int](), new(0)
		fill(d, 0, length)
		use := func() {
			for range 10 * minSlots {
				d.Push(item)
				d.Pop()
				d.Push(item)
				d.Steal()
			}
		}
		use()
		settled := d.ring.Load()
		// The count includes the runtime's own rare allocations, which a mean
		// rounds away. It would round a rare resize away too, so check the ring.
		assert.Zero(t, testing.AllocsPerRun(20, use), "with %d items", length)
		assert.Same(t, settled, d.ring.Load(), "with %d items", length)
	}
}

func TestTakenItemsAreNotKeptAlive(t *testing.T) {
	type item [32]byte // too large to share an allocation
	for _, n := range []int{1, 3, minSlots, 10 * minSlots} {
		for name, take := range map[string]func(*Deque[item]) *item{
			"Pop":   (*Deque[item]).Pop,
			"Steal": (*Deque[item]).Steal,
		} {
			d := New[item]()
			for range n {
				d.Push(new(item))
			}
			var taken []weak.Pointer[item]
			for _, count := range []int{n / 2, n - n/2} {
				for range count {
					p := take(d)
					require.NotNil(t, p)
					taken = append(taken, weak.Make(p))
				}
				runtime.GC()
				for i, p := range taken {
					require.Nil(t, p.Value(), "%s number %d of %d", name, i, n)
				}
			}
			runtime.KeepAlive(d)
		}
	}
}

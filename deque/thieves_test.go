package deque

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// requireEachOnce fails unless ids holds each number below n exactly once.
func requireEachOnce(t *testing.T, n int, ids []int) {
	t.Helper()
	times := make([]int, n)
	for _, id := range ids {
		times[id]++
	}
	if id := slices.IndexFunc(times, func(k int) bool { return k != 1 }); id >= 0 {
		t.Fatalf("id %d was taken %d times", id, times[id])
	}
}

func requireClear(t *testing.T, d *Deque[int]) {
	t.Helper()
	r := d.ring.Load()
	for i := range r.slots {
		require.Nil(t, r.slots[i].Load(), "slot %d", i)
	}
}

// Indexes have 64 bits and are cut down to an int to find a slot, so they wrap
// at the end of each ring and, on a 32-bit system, at 2³¹ and 2³².
func TestEachItemIsTakenOnceAcrossWraparound(t *testing.T) {
	lead := int64(20_000)
	if testing.Short() {
		lead = 2_000
	}
	for _, bit := range []int{31, 32, 61} {
		t.Run(fmt.Sprintf("2^%d", bit), func(t *testing.T) {
			edge := int64(1) << bit
			d := startingAt(2, edge-lead)
			stolen := make([][]int, 3)
			var stop atomic.Bool
			var wg sync.WaitGroup
			for i := range stolen {
				wg.Go(func() {
					for !stop.Load() {
						stolen[i] = append(stolen[i], drain(d.Steal)...)
						runtime.Gosched()
					}
				})
			}

			rng := rand.New(rand.NewPCG(uint64(bit), 0))
			var popped []int
			var n, firstPast, grown, shrunk int
			push := func(count int) {
				for range count {
					before := slots(d)
					if d.ring.Load().bottom.Load() < edge {
						firstPast = n + 1
					}
					d.Push(new(n))
					n++
					if slots(d) > before {
						grown++
					} else if slots(d) < before {
						shrunk++
					}
				}
			}
			// Thieves may keep up with the owner, so go on until the ring has
			// changed both ways as well.
			for d.ring.Load().top.Load() < edge+lead || grown < 3 || shrunk < 3 {
				count := 1 + rng.IntN(1<<rng.IntN(10))
				push(count)
				for range rng.IntN(count + 1) {
					if item := d.Pop(); item != nil {
						popped = append(popped, *item)
					}
				}
				runtime.Gosched()
			}
			stop.Store(true)
			wg.Wait()

			all := slices.Concat(stolen...)
			requireEachOnce(t, n, slices.Concat(all, popped, drain(d.Pop)))
			requireClear(t, d)
			for _, ids := range stolen {
				assert.True(t, slices.IsSorted(ids), "a thief takes older items first")
			}
			for name, ids := range map[string][]int{"thieves": all, "the owner": popped} {
				require.NotEmpty(t, ids, name)
				assert.Less(t, slices.Min(ids), firstPast, "%s took nothing before the edge", name)
				assert.Greater(t, slices.Max(ids), firstPast, "%s took nothing after the edge", name)
			}
		})
	}
}

// pauseThief starts a thief and holds it between reading the oldest item and
// claiming it. resume lets it finish, and returns what it took.
func pauseThief(d *Deque[int]) (resume func() int) {
	paused, gate, got := make(chan struct{}), make(chan struct{}), make(chan int)
	pause := sync.OnceFunc(func() {
		close(paused)
		<-gate
	})
	go func() { got <- idOf(d.StealIf(func(*int) bool { pause(); return true })) }()
	<-paused
	return func() int {
		close(gate)
		return <-got
	}
}

func TestThievesPausedWhileATinyRingGrows(t *testing.T) {
	for _, n := range []int{3, minSlots + 1, 16 * minSlots} {
		d := startingAt(2, 1<<32-1)
		fill(d, 0, 2)
		early, late := pauseThief(d), pauseThief(d)
		fill(d, 2, n)
		require.Greater(t, slots(d), 2)

		assert.Equal(t, 0, early())
		assert.Equal(t, 1, late())
		requireEachOnce(t, n, append(drain(d.Pop), 0, 1))
		requireClear(t, d)
	}
}

func TestThiefPausedWhileTheRingGrowsEmptiesAndShrinks(t *testing.T) {
	d := startingAt(2, 0)
	fill(d, 0, 1)
	resume := pauseThief(d)
	fill(d, 1, 1000)
	requireEachOnce(t, 1000, drain(d.Pop))
	require.Equal(t, minSlots, slots(d))
	fill(d, 1000, 1001)

	assert.Equal(t, 1000, resume())
	assert.Zero(t, d.Len())
	requireClear(t, d)
}

func TestThiefPausedWhileItsSlotIsReused(t *testing.T) {
	d := startingAt(2, 0)
	fill(d, 0, 1)
	resume := pauseThief(d)
	require.Equal(t, 0, idOf(d.Pop()))
	fill(d, 1, 3)
	require.Equal(t, 2, slots(d))

	assert.Equal(t, 1, resume())
	assert.Equal(t, []int{2}, drain(d.Pop))
}

func TestPausedThiefLosesTheLastItemToTheOwner(t *testing.T) {
	d := New[int]()
	fill(d, 0, 1)
	resume := pauseThief(d)
	assert.Equal(t, 0, idOf(d.Pop()))
	assert.Equal(t, none, resume())
}

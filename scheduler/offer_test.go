package scheduler_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lendAll borrows all n workers of a new crew until the test ends, so that they
// steal only when told to.
func lendAll(t *testing.T, n int) (c *crew, workers []*worker) {
	c = start(t, config{Workers: n})
	for hint := range uint(n) {
		w := c.borrow(hint, false)
		t.Cleanup(w.Leave)
		workers = append(workers, w)
	}
	return c, workers
}

func TestThievesTakeTheOldestOfferAndItsOwnerTheNewest(t *testing.T) {
	c, workers := lendAll(t, 2)
	owner, thief := workers[0], workers[1]
	for _, depth := range []int{3, 3000, 3} {
		jobs := make([]job, depth)
		for i := range jobs {
			owner.Offer(&jobs[i])
		}
		assert.EqualValues(t, depth, c.Stats().Queued)
		assert.Nil(t, thief.Steal(func(*job) bool { return false }))
		assert.Same(t, &jobs[0], thief.Steal(nil))
		assert.Same(t, &jobs[1], thief.Steal(nil))
		owner.Shortfall()
		for i := depth - 1; i >= 0; i-- {
			require.Equal(t, i > 1, owner.Retract(), "offer %d", i)
		}
		assert.Nil(t, thief.Steal(nil))
		owner.Block() // a deep stack is given back here
		owner.Unblock()
	}
}

func TestAChoosyThiefPassesOverOlderOffers(t *testing.T) {
	_, workers := lendAll(t, 2)
	owner, thief, jobs := workers[0], workers[1], make([]job, 3)
	for i := range jobs {
		owner.Offer(&jobs[i])
	}
	assert.Same(t, &jobs[1], thief.Steal(func(j *job) bool { return j != &jobs[0] }))
	assert.Equal(t, []bool{true, false, true}, []bool{owner.Retract(), owner.Retract(), owner.Retract()})
}

func TestAnOfferWakesAParkedWorker(t *testing.T) {
	bubble(t, config{Workers: 2}, func(t *testing.T, c *crew) {
		w, g := c.borrow(0, false), newGate(t)
		defer w.Leave()
		open := job(g.opener)
		w.Offer(&open)
		assert.True(t, g.opened())
		assert.False(t, w.Retract())
	})
}

func TestAnOfferAllocatesNothingAtADepthAlreadyReached(t *testing.T) {
	_, workers := lendAll(t, 1)
	w, j := workers[0], new(job)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		w.Offer(j)
		w.Retract()
	}))
}

func TestEveryOfferGoesToItsOwnerOrToOneThief(t *testing.T) {
	_, workers := lendAll(t, 3)
	var finished atomic.Bool
	var thieves sync.WaitGroup
	for _, w := range workers[1:] {
		thieves.Go(func() {
			for !finished.Load() {
				if j := w.Steal(nil); j != nil {
					(*j)(w)
				} else if runtime.GOARCH == "wasm" {
					runtime.Gosched() // nothing preempts a goroutine there
				}
			}
		})
	}

	// Offer a tree of jobs, and see that the thieves are at work before descending.
	owner, ran := workers[0], make([]atomic.Int32, testenv.Scaled(100_000))
	var offer func(id int)
	offer = func(id int) {
		if id >= len(ran) {
			return
		}
		j := job(func(*worker) { ran[id].Add(1) })
		owner.Offer(&j)
		if id == 0 {
			testenv.Eventually(t, "a thief comes", func() bool { return ran[0].Load() > 0 })
		}
		offer(2*id + 1)
		if owner.Retract() {
			j(owner)
		}
		offer(2*id + 2)
	}
	offer(0)
	finished.Store(true)
	thieves.Wait()
	for id := range ran {
		if n := ran[id].Load(); n != 1 {
			t.Fatalf("job %d ran %d times", id, n)
		}
	}
}

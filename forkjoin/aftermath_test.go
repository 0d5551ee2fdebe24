package forkjoin_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWithoutSparesACallerDoesNotStandInForABlockedWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 1, MaxSpares: -1})
		release := testenv.NewGate()
		spawn(p, func(*task) error {
			forkjoin.Blocking(release.Wait)
			return nil
		})
		synctest.Wait()
		time.AfterFunc(time.Hour, release.Open)
		assert.NoError(t, p.Do(bg, func(w *task) error {
			assert.True(t, testenv.Closed(release.Done()), "the run started beside the blocked one")
			assert.Zero(t, w.Worker())
			return nil
		}))
	})
}

func TestAThreadThatWasAddedLeavesNothingCountedAsQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 1, MaxSpares: 1, Threads: forkjoin.Threads{Unlocked: true}})
		release := occupy(p, 2)
		assert.NoError(t, p.Do(bg, func(w *task) error {
			f := forkjoin.Fork(w, mustNotRun(t))
			f.Cancel()
			assert.ErrorIs(t, testenv.ErrOf(f.Join(w)), context.Canceled)
			return nil
		}))
		synctest.Wait()
		release.Open()
		assertAtRest(t, p, 1)
	})
}

// A cell is one element of a stream.
type cell struct{ next *forkjoin.Future[*cell] }

func TestAProducerThatStartsItsSuccessorKeepsNoCellThatWasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		more := make(chan bool)
		var produce func(*task) (*cell, error)
		produce = func(w *task) (*cell, error) {
			if !<-more {
				return nil, nil
			}
			return &cell{forkjoin.Async(w.Context(), nil, produce)}, nil
		}
		f := forkjoin.Async(bg, newPool(t, forkjoin.Config{Workers: 1}), produce)
		defer close(more)
		assertCellsAreCollected(t, func() *cell {
			more <- true
			c, err := f.Get(bg)
			require.NoError(t, err)
			f = c.next
			return c
		})
	})
}

func TestAConsumerThatStartsItsSuccessorKeepsNoCellThatWasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var consume func(context.Context, *cell) (int, error)
		consume = func(ctx context.Context, c *cell) (int, error) {
			forkjoin.Then(ctx, c.next, consume)
			return 0, nil
		}
		tail, head := forkjoin.NewPromise[*cell]()
		forkjoin.Then(forkjoin.WithPool(bg, newPool(t, forkjoin.Config{Workers: 1})), head, consume)
		assertCellsAreCollected(t, func() *cell {
			c, last := new(cell), tail
			tail, c.next = forkjoin.NewPromise[*cell]()
			last.Resolve(c)
			synctest.Wait()
			return c
		})
		tail.Reject(errBoom)
	})
}

// assertCellsAreCollected checks, in a bubble, that the first cell of a stream is
// garbage once a few more have followed it.
func assertCellsAreCollected(t *testing.T, next func() *cell) {
	first := weak.Make(next())
	for range 5 {
		next()
	}
	synctest.Wait()
	runtime.GC()
	assert.True(t, first.Value() == nil, "the first cell is alive, and with it all the rest")
}

func TestDefaultPoolFollowsAChangeBetweenTwoBriefUses(t *testing.T) {
	testenv.Alone(t, func() {
		for _, procs := range []int{2, 3} {
			runtime.GOMAXPROCS(procs)
			require.NoError(t, forkjoin.Default().Do(bg, func(*task) error { return nil }))
		}
		testenv.Eventually(t, "the pool grows", func() bool { return forkjoin.Default().Stats().Workers == 3 })
	})
}

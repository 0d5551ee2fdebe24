package forkjoin_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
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

func TestAStreamOfCallersDoesNotShutOutADetachedRun(t *testing.T) {
	for _, work := range []time.Duration{time.Millisecond, 10 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			workers := runtime.GOMAXPROCS(0)
			p := newPool(t, forkjoin.Config{Workers: workers, Threads: forkjoin.Threads{Unlocked: true}})
			release := occupy(p, workers)
			defer release.Open()
			var callers sync.WaitGroup
			defer callers.Wait()
			ctx, cancel := context.WithTimeout(bg, time.Second)
			defer cancel()
			for range 16 {
				callers.Go(func() {
					for p.Do(ctx, func(*task) error { time.Sleep(work); return nil }) == nil {
					}
				})
			}
			time.Sleep(50 * time.Millisecond)
			assertValue(t, 1, forkjoin.Async(ctx, p, returns(1)))
		})
	}
}

func TestAWaitInAnAddedRunLendsNoThreadToARunThatWasGoing(t *testing.T) {
	const bodies = 16
	loops := map[string]func(w *task, body func()){
		"splits, beneath a sleeping join": func(w *task, body func()) {
			forkStolen(w, func(w *task) (int, error) {
				body()
				forEach(w, 1, bodies, func(*task, int) { body() })
				return 0, nil
			})
		},
	}
	for name, loop := range loops {
		t.Run(name, func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
			synctest.Test(t, func(t *testing.T) {
				p := newPool(t, forkjoin.Config{Workers: 2})
				var inFlight atomic.Int32
				f := spawn(p, func(w *task) error {
					loop(w, func() {
						assert.LessOrEqual(t, inFlight.Add(1), int32(2))
						time.Sleep(time.Second)
						inFlight.Add(-1)
					})
					return nil
				})
				time.Sleep(1500 * time.Millisecond)
				assert.NoError(t, p.Do(bg, func(*task) error {
					forkjoin.Blocking(func() { time.Sleep(time.Minute) })
					return nil
				}))
				assertValue(t, 0, f)
			})
		})
	}
}

func TestAnIdlePoolKeepsNoContextOfARunThatCalledGoexit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 1})
		value := new(cell)
		kept := weak.Make(value)
		go p.Do(context.WithValue(bg, kept, value), func(*task) error {
			runtime.Goexit()
			return nil
		})
		synctest.Wait()
		testenv.Eventually(t, "the context is collected", func() bool {
			runtime.GC()
			time.Sleep(time.Second)
			return kept.Value() == nil
		})
	})
}

func TestAStandInForAnAddedRunLeavesTheQueueAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 1})
		release := occupy(p, 1)
		defer release.Open()
		ctx, cancel := context.WithTimeout(bg, time.Hour)
		defer cancel()
		f := forkjoin.Async(ctx, p, func(w *task) (int, error) {
			spawn(p, func(*task) error { release.Wait(); return nil })
			return forkjoin.Any(forkjoin.Fork(w, returns(1))).Join(w)
		})
		assertValue(t, 1, f)
	})
}

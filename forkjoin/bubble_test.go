package forkjoin_test

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

func TestDefaultPoolServesBubblesAndTheOutsideInAnyOrder(t *testing.T) {
	testenv.Alone(t, func() {
		var kept *forkjoin.Pool // as a library might, in a variable of its package
		use := func(t *testing.T) {
			other := newPool(t, forkjoin.Config{Workers: 1})
			for _, ctx := range []context.Context{t.Context(), forkjoin.WithPool(t.Context(), kept)} {
				for name, enter := range waysIn {
					assert.NoError(t, enter(ctx, other), name)
				}
			}
			kept = forkjoin.Default()
		}
		for range 3 {
			synctest.Test(t, use)
			synctest.Test(t, use)
			use(t)
		}
	})
}

func TestABubbleHasOneDefaultPoolOnItsOwnClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := forkjoin.Default(), time.Now()
		assert.NoError(t, parallel.For(t.Context(), 3*runtime.GOMAXPROCS(0), func(int) error {
			assert.Same(t, p, forkjoin.Default())
			time.Sleep(time.Hour)
			return nil
		}))
		assert.Equal(t, 3*time.Hour, time.Since(start))
	})
}

func TestNoRunIsShutOutOfABubblesDefaultPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var met, callers sync.WaitGroup
		n := runtime.GOMAXPROCS(0) + 2
		met.Add(n)
		for range n {
			callers.Go(func() {
				assert.NoError(t, forkjoin.Default().Do(bg, func(*task) error {
					met.Done()
					met.Wait()
					return nil
				}))
			})
		}
		callers.Wait()
	})
}

func TestABubblesDefaultPoolLeavesNothingBehind(t *testing.T) {
	testenv.Alone(t, func() {
		free := testenv.FreeThreads()
		var p weak.Pointer[forkjoin.Pool]
		synctest.Test(t, func(t *testing.T) {
			p = weak.Make(forkjoin.Default())
			assert.NoError(t, testenv.ErrOf(forkjoin.Async(t.Context(), p.Value(), forksAndSplits).Get(bg)))
			assert.Equal(t, free, testenv.FreeThreads())
		})
		testenv.Eventually(t, "the pool is collected", func() bool {
			runtime.GC()
			return p.Value() == nil
		})
	})
}

func TestAKeptDefaultPoolGivesTheCallersStats(t *testing.T) {
	testenv.Alone(t, func() {
		kept := forkjoin.Default()
		use := func(t *testing.T) {
			assert.NoError(t, kept.Do(bg, func(*task) error {
				assert.Positive(t, kept.Stats().Active)
				return nil
			}))
			kept = forkjoin.Default()
		}
		synctest.Test(t, use)
		synctest.Test(t, use)
		use(t)
	})
}

// The clock stands still while a goroutine waits for a mutex, so a run that waited
// for a timer could wait for ever.
func TestACallerOfABubblesDefaultPoolWaitsForNoTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32
		release := make(chan struct{})
		defer close(release)
		n := runtime.GOMAXPROCS(0) + 2
		for range n {
			go forkjoin.Default().Do(bg, func(*task) error {
				started.Add(1)
				<-release
				return nil
			})
		}
		synctest.Wait()
		assert.EqualValues(t, n, started.Load())
	})
}

// A bubble reports a deadlock only once no timer is left.
func TestAQueueThatNoThreadCanRelieveHidesNoDeadlock(t *testing.T) {
	testenv.Alone(t, func() { // the bubble's goroutines stay for good
		defer func() { assert.Contains(t, fmt.Sprint(recover()), "all goroutines in bubble are blocked") }()
		synctest.Test(t, func(t *testing.T) {
			never := make(chan int)
			for range runtime.GOMAXPROCS(0) + 300 {
				forkjoin.Async(bg, nil, func(*task) (int, error) { return <-never, nil })
			}
			<-never
		})
	})
}

func TestALoneRunInABubbleGetsARegularWorker(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			for range 100 {
				assert.NoError(t, forkjoin.Default().Do(bg, func(task *task) error {
					assert.Less(t, task.Worker(), runtime.GOMAXPROCS(0))
					return nil
				}))
			}
		})
	})
}

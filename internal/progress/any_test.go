package progress

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

func TestAWaitThroughAnyEndsWhenEveryWorkerAndSpareWaitsForIt(t *testing.T) {
	// Each needs more than the first input that is started. first is a task that waits for the
	// waiter, and is running already.
	shapes := map[string]func(pool, limit context.Context, first *future) error{
		"the first is not enough": func(pool, limit context.Context, _ *future) error {
			return testenv.ErrOf(forkjoin.Any(forkjoin.All(async(pool, pause), async(pool, pause))).Get(limit))
		},
		"the first leads to stages": func(pool, limit context.Context, _ *future) error {
			return testenv.ErrOf(forkjoin.Any(stageOn(pool, stageOn(pool, async(pool, pause)))).Get(limit))
		},
		"the first fails": func(pool, limit context.Context, _ *future) error {
			return testenv.ErrOf(forkjoin.Any(failing(pool), async(pool, pause)).Get(limit))
		},
		"the first waits for the waiter": func(pool, limit context.Context, first *future) error {
			return testenv.ErrOf(forkjoin.Any(first, async(pool, pause)).Get(limit))
		},
	}
	pools := map[string]struct {
		forkjoin.Config
		crowd int // enough to use up the spares
	}{
		"no spares":      {forkjoin.Config{Workers: 2, MaxSpares: -1}, 1},
		"one spare":      {forkjoin.Config{Workers: 2, MaxSpares: 1}, 2},
		"hooked":         {forkjoin.Config{Workers: 2, MaxSpares: 1, Threads: hooked}, 2},
		"default spares": {forkjoin.Config{Workers: 2}, 300},
	}
	for name, shape := range shapes {
		for kind, p := range pools {
			t.Run(name+"/"+kind, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					pool, made := on(t, p.Config), testenv.NewGate()
					limit, cancel := context.WithTimeout(bg, time.Second)
					defer cancel()
					var first *future
					waiter := forkjoin.Async(pool, nil, func(*task) (int, error) {
						made.Wait()
						return 0, shape(pool, limit, first)
					})
					first = async(pool, func() { waiter.Get(bg) })
					for range p.crowd {
						async(pool, func() { waiter.Get(bg) })
					}
					synctest.Wait()
					made.Open()
					<-waiter.Done()
					assert.NoError(t, testenv.ErrOf(waiter.Get(bg)))
				})
			})
		}
	}
}

func TestADeadlockThatAFailedInputOfAnyLeavesIsReported(t *testing.T) {
	shapes := map[string]func(context.Context, *future) *future{
		"directly":       func(_ context.Context, f *future) *future { return f },
		"behind a stage": func(pool context.Context, f *future) *future { return forkjoin.Any(forkjoin.Then(pool, f, same)) },
	}
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pool, made := on(t, forkjoin.Config{}), testenv.NewGate()
				limit, cancel := context.WithTimeout(bg, time.Second)
				defer cancel()
				var waiter *future
				waiter = forkjoin.Async(pool, nil, func(*task) (int, error) {
					made.Wait()
					fails := failing(pool)
					waits := forkjoin.Async(pool, nil, func(*task) (int, error) { return waiter.Get(bg) })
					return shape(pool, forkjoin.Any(fails, waits)).Get(limit)
				})
				made.Open()
				assert.ErrorIs(t, testenv.ErrOf(waiter.Get(bg)), forkjoin.ErrDeadlock)
			})
		})
	}
}

func submit(t *testing.T, e *executor.Executor, fn func() (int, error)) *future {
	f, err := executor.Submit(bg, e, func(context.Context) (int, error) { return fn() })
	assert.NoError(t, err)
	return f
}

func TestADeadlockWithASleepingStandInIsReportedBesideAnIdleWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, made := testenv.Start(t, executor.New, executor.Fixed(2)), testenv.NewGate()
		limit, cancel := context.WithTimeout(bg, time.Second)
		defer cancel()
		begin, begun := forkjoin.NewPromise[int]()
		submit(t, e, func() (int, error) { return begun.Get(bg) })
		var parent *future
		parent = submit(t, e, func() (int, error) {
			made.Wait()
			child := submit(t, e, func() (int, error) { begin.Resolve(0); return parent.Get(bg) })
			forkjoin.Any(child, begun).Get(bg) // both workers wait, so the child gets a stand-in
			pause()
			return forkjoin.Any(child).Get(limit)
		})
		synctest.Wait()
		made.Open()
		assert.ErrorIs(t, testenv.ErrOf(parent.Get(bg)), forkjoin.ErrDeadlock)
	})
}

// A task waits for itself, and for one of two full executors that wait for each other. They
// begin to at each moment around the search from that task.
func TestADeadlockIsReportedThoughAStandInEndsAnother(t *testing.T) {
	for delay := 250 * time.Microsecond; delay < 4*time.Millisecond; delay += 500 * time.Microsecond {
		synctest.Test(t, func(t *testing.T) {
			limit, cancel := context.WithTimeout(bg, time.Second)
			defer cancel()
			var queued [2]*future
			made := testenv.NewGate()
			for i := range queued {
				e := testenv.Start(t, executor.New, executor.Fixed(1))
				submit(t, e, func() (int, error) { made.Wait(); time.Sleep(delay); return queued[1-i].Get(bg) })
				queued[i] = submit(t, e, func() (int, error) { return 0, nil })
			}
			var self *future
			self = forkjoin.Async(on(t, forkjoin.Config{}), nil, func(*task) (int, error) {
				made.Wait()
				return 0, testenv.ErrOf(forkjoin.All(forkjoin.Any(self), queued[0]).Get(limit))
			})
			synctest.Wait()
			made.Open()
			assert.ErrorIs(t, testenv.ErrOf(self.Get(bg)), forkjoin.ErrDeadlock, "after %v", delay)
		})
	}
}

// Go ends the process if a bubble's timer is set from outside it.
func TestAFailedInputOfAnyLeavesTheWaitersInABubbleAlone(t *testing.T) {
	asleep, failed := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(failed)
		<-asleep
		promise, fails := forkjoin.NewPromise[int]()
		_, never := forkjoin.NewPromise[int]()
		forkjoin.Any(fails, forkjoin.Any(never))
		promise.Reject(errPlanned)
	}()
	synctest.Test(t, func(t *testing.T) {
		promise, input := forkjoin.NewPromise[int]()
		waiter := async(on(t, forkjoin.Config{}), func() { forkjoin.Any(input).Get(bg) })
		time.Sleep(1000 * time.Hour) // until the monitor has no timer set
		close(asleep)
		<-failed
		promise.Resolve(0)
		assert.NoError(t, testenv.ErrOf(waiter.Get(bg)))
	})
}

// Allocations stand for time, since a search makes some for each task that it reaches.
func TestManyWaitersThroughAnyCostLinearTime(t *testing.T) {
	const n = 500
	shapes := map[string]func(pool context.Context, first *future){
		"in a chain": func(pool context.Context, last *future) {
			for range n {
				before := forkjoin.Any(last)
				last = async(pool, func() { before.Get(bg) })
			}
		},
		"for the same inputs": func(pool context.Context, first *future) {
			inputs := make([]*future, n)
			for i := range inputs {
				inputs[i] = forkjoin.Then(pool, first, same)
			}
			shared := forkjoin.Any(inputs...)
			for range n {
				async(pool, func() { shared.Get(bg) })
			}
		},
		"for inputs that fail in turn": func(pool context.Context, _ *future) {
			inputs := make([]*future, n)
			for i := range inputs {
				inputs[i] = forkjoin.Async(pool, nil, func(*task) (int, error) {
					time.Sleep(time.Second/4 + time.Duration(i)*time.Millisecond)
					return 0, errPlanned
				})
			}
			shared := forkjoin.Any(inputs...)
			for range n {
				async(pool, func() { shared.Get(bg) })
				go shared.Get(bg)
			}
		},
	}
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			synctest.Test(t, func(t *testing.T) {
				promise, first := forkjoin.NewPromise[int]()
				shape(on(t, forkjoin.Config{}), first)
				time.Sleep(time.Second)
				promise.Resolve(0)
			})
			runtime.ReadMemStats(&after)
			assert.Less(t, after.Mallocs-before.Mallocs, uint64(n*n/2))
		})
	}
}

func TestAWaitThroughAnyIsServedUntilItEnds(t *testing.T) {
	shapes := map[string]func(pool context.Context) *future{
		"the first fails": func(pool context.Context) *future {
			return forkjoin.Any(failing(pool), async(pool, pause))
		},
		"the first was running, and fails": func(pool context.Context) *future {
			first := failing(pool)
			go first.Get(bg)
			time.Sleep(5 * time.Millisecond)
			return forkjoin.Any(first, async(pool, pause))
		},
		"the first is not enough": func(pool context.Context) *future {
			return forkjoin.Any(stageOn(pool, forkjoin.All(async(pool, pause), async(pool, pause))))
		},
		"the first leads to stages": func(pool context.Context) *future {
			return forkjoin.Any(stageOn(pool, stageOn(pool, async(pool, pause))))
		},
	}
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			for _, threads := range []forkjoin.Threads{{}, hooked} {
				synctest.Test(t, func(t *testing.T) {
					pool, held := on(t, forkjoin.Config{Workers: procs(), Threads: threads}), testenv.GateFor(t)
					for range procs() + 40 {
						async(pool, held.Wait)
					}
					time.Sleep(time.Second)
					wait := func() {
						limit, cancel := context.WithTimeout(bg, 100*time.Millisecond)
						defer cancel()
						assert.NoError(t, testenv.ErrOf(shape(pool).Get(limit)))
					}
					wait()
					run(t, pool, func(*task) { wait() })
				})
			}
		})
	}
}

func TestAWaitThroughAnyIsServedAfterEarlierWaitersGiveUp(t *testing.T) {
	waiters := map[string]func(context.Context, func()){
		"goroutines": func(_ context.Context, wait func()) { go wait() },
		"tasks": func(pool context.Context, wait func()) {
			go forkjoin.Run(pool, nil, func(*task) (int, error) { wait(); return 0, nil })
		},
	}
	for name, start := range waiters {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pool, held := on(t, forkjoin.Config{Workers: procs()}), testenv.GateFor(t)
				for range procs() + 40 {
					async(pool, held.Wait)
				}
				time.Sleep(time.Second)
				shared, ends := forkjoin.Any(failing(pool), failing(pool), async(pool, pause)), make(chan error)
				for _, patience := range []time.Duration{2 * time.Millisecond, time.Millisecond, 100 * time.Millisecond} {
					start(pool, func() {
						limit, cancel := context.WithTimeout(bg, patience)
						defer cancel()
						ends <- testenv.ErrOf(shared.Get(limit))
					})
					synctest.Wait()
				}
				assert.ErrorIs(t, <-ends, context.DeadlineExceeded)
				assert.ErrorIs(t, <-ends, context.DeadlineExceeded)
				assert.NoError(t, <-ends)
			})
		})
	}
}

func TestAWaitThroughAnyDoesNotPileTasksOnALimitedPool(t *testing.T) {
	const workers, n = 2, 300
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
	waits := map[string]func([]*future){
		"Any": func(fs []*future) { forkjoin.Any(fs...).Get(bg) },
		"Completed": func(fs []*future) {
			for range forkjoin.Completed(bg, fs...) {
			}
		},
	}
	waiters := map[string]func(*testing.T, func()){
		"a goroutine": func(_ *testing.T, wait func()) { wait() },
		"a task":      func(t *testing.T, wait func()) { run(t, bg, func(*task) { wait() }) },
		"an executor's task": func(t *testing.T, wait func()) {
			<-submit(t, testenv.Start(t, executor.New, executor.Fixed(1)), func() (int, error) { wait(); return 0, nil }).Done()
		},
	}
	for how, wait := range waits {
		for who, as := range waiters {
			t.Run(how+"/"+who, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					pool := on(t, forkjoin.Config{Workers: workers, MaxSpares: 1})
					var going gauge
					fs := make([]*future, n)
					for i := range fs {
						// Inputs end and stages become ready while others run, and each wakes the waiter.
						first := async(pool, func() { going.during(func() { time.Sleep(time.Duration(10+i*37%90) * time.Millisecond) }) })
						fs[i] = forkjoin.Then(bg, first, func(context.Context, int) (int, error) { pause(); return 0, errPlanned })
					}
					as(t, func() { wait(fs) })
					// There is the spare, and one for the waiter. The monitor may also grant a request that
					// the waiter has just dropped.
					assert.LessOrEqual(t, going.peak.Load(), int64(workers+5))
				})
			})
		}
	}
}

// failing starts a task that pauses, and then fails.
func failing(pool context.Context) *future {
	return forkjoin.Async(pool, nil, func(*task) (int, error) { pause(); return 0, errPlanned })
}

func stageOn[T any](pool context.Context, f *forkjoin.Future[T]) *future {
	return forkjoin.Then(pool, f, func(context.Context, T) (int, error) { return 0, nil })
}

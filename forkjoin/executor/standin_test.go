package executor_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A barredWait is one that may not run the task that it waits for.
type barredWait func(context.Context, *future) (int, error)

func getInTime(ctx context.Context, f *future) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return f.Get(ctx)
}

func getAny(ctx context.Context, f *future) (int, error) {
	_, unsettled := forkjoin.NewPromise[int]()
	return forkjoin.Any(unsettled, f).Get(ctx)
}

var barredWaits = map[string]barredWait{
	"timeout": getInTime,
	"Any":     getAny,
	"Completed": func(ctx context.Context, f *future) (int, error) {
		_, unsettled := forkjoin.NewPromise[int]()
		for _, err := range forkjoin.Completed(ctx, unsettled, f) {
			if err != nil {
				return 0, err
			}
			break
		}
		return f.Get(ctx)
	},
	"Any of All": func(ctx context.Context, f *future) (int, error) {
		if _, err := forkjoin.Any(forkjoin.All(f)).Get(ctx); err != nil {
			return 0, err
		}
		return f.Get(ctx)
	},
}

// eachBarredWait runs test in a bubble for each way to wait.
func eachBarredWait(t *testing.T, test func(*testing.T, barredWait)) {
	for name, wait := range barredWaits {
		bubble(t, name, func(t *testing.T) { test(t, wait) })
	}
}

// fillWithParents has two tasks take both workers of e, and only then call parent.
func fillWithParents(t *testing.T, e *executor.Executor, parent task) (parents [2]*future) {
	var both sync.WaitGroup
	both.Add(len(parents))
	for i := range parents {
		parents[i] = submit(t, e, func(ctx context.Context) (int, error) {
			both.Done()
			both.Wait()
			return parent(ctx)
		})
	}
	return parents
}

func TestParentsThatMayNotRunTheirChildrenFinishAtOnce(t *testing.T) {
	for name, cfg := range map[string]executor.Config{
		"Unbounded": executor.Fixed(2),
		"Unlocked":  unlocked(executor.Fixed(2)),
		"Bounded":   {Core: 2, Queue: executor.Bounded(2)},
		"below Max": {Core: 2, Max: 4, Queue: executor.Bounded(2)},
		"LIFO":      {Core: 2, Queue: executor.LIFO(0)},
		"Priority":  {Core: 2, Queue: executor.Priority(0)},
		"Stealing":  executor.WorkStealing(2),
	} {
		t.Run(name, func(t *testing.T) {
			eachBarredWait(t, func(t *testing.T, wait barredWait) {
				e, began := start(t, cfg), time.Now()
				child := func(context.Context) (int, error) {
					s := e.Stats()
					assert.Equal(t, [2]int64{2, 2}, [2]int64{s.Workers, s.PeakWorkers})
					assert.LessOrEqual(t, s.Active, int64(2))
					return 7, nil
				}
				for _, f := range fillWithParents(t, e, func(ctx context.Context) (int, error) { return wait(ctx, submitIn(t, ctx, e, child)) }) {
					assert.Equal(t, 7, get(t, f))
				}
				assert.Zero(t, time.Since(began))
				assert.EqualValues(t, 4, finish(t, e).Completed)
			})
		})
	}
}

func TestStandInRunsTasksThatAreQueuedAfterTheWaitBegan(t *testing.T) {
	for name, child := range map[string]func(*testing.T, *executor.Executor) *future{
		"delayed": func(t *testing.T, e *executor.Executor) *future { return after(t, e, time.Second, value(7)) },
		"stage of a promise": func(_ *testing.T, e *executor.Executor) *future {
			p, f := forkjoin.NewPromise[int]()
			time.AfterFunc(time.Second, func() { p.Resolve(6) })
			return executor.Then(bg, e, f, increment)
		},
		"stages of a delayed task": func(t *testing.T, e *executor.Executor) *future {
			return executor.Then(bg, e, executor.Then(bg, e, after(t, e, time.Second, value(5)), increment), increment)
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachBarredWait(t, func(t *testing.T, wait barredWait) {
				e, began := start(t, executor.Fixed(2)), time.Now()
				for _, f := range fillWithParents(t, e, func(ctx context.Context) (int, error) { return wait(ctx, child(t, e)) }) {
					assert.Equal(t, 7, get(t, f))
				}
				assert.Equal(t, time.Second, time.Since(began))
			})
		})
	}
}

func TestRecursionOfBarredWaitsFinishes(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		for _, cfg := range []executor.Config{executor.Fixed(1), unlocked(executor.Fixed(2)), executor.WorkStealing(2)} {
			eachBarredWait(t, func(t *testing.T, wait barredWait) {
				e := start(t, cfg)
				var leaves func(depth int) task
				leaves = func(depth int) task {
					return func(ctx context.Context) (int, error) {
						if depth == 0 {
							return 1, nil
						}
						left, right := submitIn(t, ctx, e, leaves(depth-1)), submitIn(t, ctx, e, leaves(depth-1))
						a, err := wait(ctx, left)
						assert.NoError(t, err)
						b, err := wait(ctx, right)
						return a + b, err
					}
				}
				assert.Equal(t, 16, get(t, submit(t, e, leaves(4))))
				assert.LessOrEqual(t, finish(t, e).PeakWorkers, int64(cfg.Core))
			})
		}
	})
}

func TestStandInRunsOnlyWhatIsWaitedFor(t *testing.T) {
	for _, queue := range []executor.Queue{executor.Unbounded(), executor.LIFO(0), executor.Priority(0), executor.Stealing()} {
		synctest.Test(t, func(t *testing.T) {
			e := start(t, executor.Config{Core: 1, Queue: queue})
			var ran journal[string]
			get(t, submit(t, e, func(ctx context.Context) (int, error) {
				submit(t, e, ran.task("unrelated"))
				var fs []*future
				for i, name := range []string{"a", "b", "c"} {
					fs = append(fs, submit(t, e, ran.task(name), executor.WithPriority(i)))
				}
				_, err := forkjoin.Any(forkjoin.All(fs[2], fs[0], fs[1])).Get(ctx)
				ran.Add("parent")
				return 0, err
			}))
			finish(t, e)
			assert.Equal(t, []string{"c", "a", "b", "parent", "unrelated"}, ran.All())
		})
	}
}

func TestNoStandInWhileAWorkerIsAwake(t *testing.T) {
	eachBarredWait(t, func(t *testing.T, wait barredWait) {
		e := start(t, executor.Fixed(2))
		g := occupy(t, e, 1)
		f := submit(t, e, func(ctx context.Context) (int, error) { return wait(ctx, submit(t, e, value(7))) })
		assert.EqualValues(t, 1, atRest(e).Queued)
		g.Open()
		assert.Equal(t, 7, get(t, f))
	})
}

func TestOrderedExecutorHasNoStandIn(t *testing.T) {
	eachBarredWait(t, func(t *testing.T, wait barredWait) {
		e := start(t, executor.Single())
		var ran journal[string]
		get(t, submit(t, e, func(ctx context.Context) (int, error) {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			assert.Error(t, testenv.ErrOf(wait(ctx, submit(t, e, ran.task("child")))))
			return ran.task("parent")(ctx)
		}))
		finish(t, e)
		assert.Equal(t, []string{"parent", "child"}, ran.All())
	})
}

func TestChildWhoseContextOnlyAddsValuesNeedsNoStandIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32
		e := start(t, executor.Config{Core: 1, Threads: forkjoin.Threads{OnStart: func(int) { started.Add(1) }}})
		get(t, submitIn(t, t.Context(), e, func(ctx context.Context) (int, error) {
			return submitIn(t, context.WithValue(ctx, key{}, 1), e, value(1)).Get(ctx)
		}))
		assert.EqualValues(t, 1, started.Load())
	})
}

func TestStandInCallsTheHooks(t *testing.T) {
	eachBarredWait(t, func(t *testing.T, wait barredWait) {
		var started, stopped, events atomic.Int32
		cfg := executor.Fixed(1)
		cfg.Threads.OnStart, cfg.Threads.OnStop = func(int) { started.Add(1) }, func(int) { stopped.Add(1) }
		cfg.OnDone = func(context.Context, executor.Event) { events.Add(1) }
		e := start(t, cfg)
		assert.Equal(t, 2, get(t, submit(t, e, func(ctx context.Context) (int, error) {
			return wait(ctx, submit(t, e, func(context.Context) (int, error) { return int(started.Load()), nil }))
		})))
		synctest.Wait()
		assert.EqualValues(t, 1, stopped.Load(), "the stand-in stayed")
		finish(t, e)
		assert.Equal(t, [2]int32{2, 2}, [2]int32{stopped.Load(), events.Load()})
	})
}

func TestTerminationWaitsForAStandInThatOutlastsItsWaiter(t *testing.T) {
	for _, now := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var events atomic.Int32
			e := start(t, executor.Config{Core: 1, OnDone: func(context.Context, executor.Event) {
				time.Sleep(time.Second)
				events.Add(1)
			}})
			var child *future
			parent := submit(t, e, func(ctx context.Context) (int, error) {
				child = submit(t, e, func(ctx context.Context) (int, error) {
					time.Sleep(time.Hour)
					return 0, context.Cause(ctx)
				})
				return getInTime(ctx, child)
			})
			require.ErrorIs(t, errOf(parent), context.DeadlineExceeded)
			var want error
			if now {
				want = executor.ErrShutdown
				assert.Empty(t, e.ShutdownNow())
			}
			finish(t, e)
			assert.EqualValues(t, 2, events.Load())
			assert.Equal(t, want, errOf(child))
		})
	}
}

func TestStandInSurvivesWhatItsTasksDo(t *testing.T) {
	for name, c := range map[string]struct {
		child func(*executor.Executor) error
		want  any
	}{
		"Goexit": {func(*executor.Executor) error { runtime.Goexit(); return nil }, new(*forkjoin.PanicError)},
		"panic":  {func(*executor.Executor) error { panic(errBoom) }, new(*forkjoin.PanicError)},
		"Close":  {(*executor.Executor).Close, new(*forkjoin.DeadlockError)},
	} {
		bubble(t, name, func(t *testing.T) {
			e := start(t, executor.Fixed(1))
			assert.Equal(t, 7, get(t, submit(t, e, func(ctx context.Context) (int, error) {
				bad := submit(t, e, func(context.Context) (int, error) { return 0, c.child(e) })
				v, err := forkjoin.Any(bad, submit(t, e, value(7))).Get(ctx)
				assert.ErrorAs(t, errOf(bad), c.want)
				return v, err
			})))
			assert.EqualValues(t, 1, finish(t, e).Failed)
		})
	}
}

func TestWaitForTheQueueOfAStalledExecutorIsNoDeadlock(t *testing.T) {
	eachBarredWait(t, func(t *testing.T, wait barredWait) {
		a, b := start(t, executor.Fixed(1)), start(t, executor.Fixed(1))
		slow := func(ctx context.Context) (int, error) {
			time.Sleep(time.Second)
			return call(ctx, a, value(7)) // a stand-in runs its own children
		}
		parent := submit(t, a, func(ctx context.Context) (int, error) { return wait(ctx, submit(t, a, slow)) })
		other := submit(t, b, func(ctx context.Context) (int, error) { return call(ctx, a, value(8)) })
		assert.Equal(t, [2]int{7, 8}, [2]int{get(t, parent), get(t, other)})
	})
}

func TestSleepingWorkersMakeOtherWaitsNoDearer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1, Threads: forkjoin.Threads{Unlocked: true}})
		bytesPerWait := func() uint64 {
			const waits = 50
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for range waits {
				promise, f := forkjoin.NewPromise[int]()
				waiter := forkjoin.Async(bg, p, f.Join)
				synctest.Wait()
				promise.Resolve(1)
				get(t, waiter)
			}
			runtime.ReadMemStats(&after)
			return (after.TotalAlloc - before.TotalAlloc) / waits
		}
		usual := bytesPerWait()

		n := scaled(2000)
		e, other := start(t, unlocked(executor.Fixed(n))), start(t, executor.Fixed(1))
		promise, f := forkjoin.NewPromise[int]()
		defer promise.Resolve(1)
		for range n {
			submit(t, e, f.Get)
		}
		synctest.Wait()
		submit(t, other, submit(t, e, value(1)).Get)
		synctest.Wait()
		assert.Less(t, bytesPerWait(), 2*usual)
	})
}

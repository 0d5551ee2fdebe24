package executor_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// eachKind runs fn in a bubble for each way in which n workers can be set up.
func eachKind(t *testing.T, n int, fn func(*testing.T, executor.Config)) {
	for name, cfg := range map[string]executor.Config{
		"Fixed":             executor.Fixed(n),
		"Unlocked":          unlocked(executor.Fixed(n)),
		"LIFO":              {Core: n, Queue: executor.LIFO(0)},
		"Priority":          {Core: n, Queue: executor.Priority(0)},
		"Stealing":          executor.WorkStealing(n),
		"Stealing,Unlocked": unlocked(executor.WorkStealing(n)),
	} {
		bubble(t, name, func(t *testing.T) { fn(t, cfg) })
	}
}

func TestParentsThatFillThePoolRunTheirChildren(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		g := newGate(t)
		parent := func(a, b int) task {
			return g.before(func(context.Context) (int, error) {
				x, y := submit(t, e, value(a)), submit(t, e, value(b))
				return get(t, x) + get(t, y), nil
			})
		}
		p, q := submit(t, e, parent(1, 2)), submit(t, e, parent(10, 20))
		require.EqualValues(t, 2, atRest(e).Active)
		g.Open()
		assert.Equal(t, []int{3, 30}, []int{get(t, p), get(t, q)})
		s := finish(t, e)
		assert.Equal(t, []int64{6, 2}, []int64{s.Completed, s.PeakWorkers})
	})
}

func TestRecursionOnAFewWorkers(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachKind(t, 3, func(t *testing.T, cfg executor.Config) {
			e := start(t, cfg)
			var fib func(int) task
			fib = func(n int) task {
				return func(ctx context.Context) (int, error) {
					if n < 2 {
						return n, nil
					}
					a, b := submitIn(t, ctx, e, fib(n-1)), submitIn(t, ctx, e, fib(n-2))
					return get(t, a) + get(t, b), nil
				}
			}
			assert.Equal(t, 144, get(t, submit(t, e, fib(12))))
		})
	})
}

func TestWaiterRunsOnlyTheAwaitedTask(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		var mu sync.Mutex
		bystander := func(context.Context) {
			if assert.True(t, mu.TryLock(), "ran on the waiter's stack") {
				mu.Unlock()
			}
		}
		assert.Equal(t, 3, get(t, submit(t, e, func(ctx context.Context) (int, error) {
			mu.Lock()
			defer mu.Unlock()
			assert.NoError(t, e.Execute(ctx, bystander))
			child := submit(t, e, value(1))
			assert.NoError(t, e.Execute(ctx, bystander))
			late, err := executor.After(ctx, e, time.Second, value(2))
			return get(t, late) + get(t, child), err
		})))
	})
}

func TestWaitingTaskGetsNoSpare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(2))
		p, answer := forkjoin.NewPromise[int]()
		var fs []*future
		for range 2 {
			fs = append(fs, submit(t, e, answer.Get))
		}
		fs = append(fs, submit(t, e, func(context.Context) (v int, _ error) {
			forkjoin.Blocking(func() { v = get(t, answer) })
			return v, nil
		}))
		s := atRest(e)
		assert.Equal(t, []int64{2, 1}, []int64{s.Workers, s.Queued})
		p.Resolve(5)
		for _, f := range fs {
			assert.Equal(t, 5, get(t, f))
		}
	})
}

func TestSiblingsJoinInAnyOrder(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		g := occupy(t, e, 2)
		fs := make([]*future, 101)
		for i := range 100 {
			id := i * 37 % 100
			fs[id] = submit(t, e, func(context.Context) (int, error) { return get(t, fs[id+1]) + 1, nil })
		}
		fs[100] = submit(t, e, value(0))
		g.Open()
		for id, f := range fs {
			assert.Equal(t, 100-id, get(t, f))
		}
	})
}

func TestWaiterRunsTasksBehindCombinators(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		onPool := forkjoin.WithPool(bg, testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1}))
		assert.Equal(t, 42, get(t, submit(t, e, func(ctx context.Context) (int, error) {
			a := executor.Then(ctx, e, submit(t, e, value(1)), increment)
			b := forkjoin.Then(onPool, submit(t, e, value(39)), increment)
			both, err := forkjoin.All(a, b).Get(ctx)
			if err != nil {
				return 0, err
			}
			return both[0] + both[1], nil
		})))
	})
}

func increment(_ context.Context, v int) (int, error) { return v + 1, nil }

func TestWaitWithEarlierDeadlineDoesNotRunTheTask(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		get(t, submit(t, e, func(context.Context) (int, error) {
			soon, cancel := context.WithTimeout(bg, time.Second)
			defer cancel()
			v, err := call(soon, e, value(1))
			assert.NoError(t, err, "a task with the same deadline is run")
			assert.Equal(t, 1, v)

			// A stand-in runs this one. Were it the waiter, the wait could not end.
			g := testenv.NewGate()
			child := submit(t, e, func(context.Context) (int, error) { g.Wait(); return 2, nil })
			_, err = child.Get(soon)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.False(t, testenv.Settled(child))
			g.Open()
			assert.Equal(t, 2, get(t, child))
			return 0, nil
		}))
	})
}

func TestOutsiderNeverRunsAQueuedTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, other := start(t, executor.Fixed(1)), start(t, executor.Fixed(1))
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1})
		g := occupy(t, e, 1)
		f := submit(t, e, value(1))
		waiters := forkjoin.All(submit(t, other, f.Get), forkjoin.Async(bg, p, f.Join))
		go func() { get(t, f) }()
		assert.EqualValues(t, 1, atRest(e).Queued)
		g.Open()
		got, err := waiters.Get(bg)
		assert.NoError(t, err)
		assert.Equal(t, []int{1, 1}, got)
	})
}

func TestExecutorAndPoolCallEachOther(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
			e := start(t, cfg)
			p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1, MaxSpares: -1})
			var descend func(int) task
			descend = func(depth int) task {
				return func(ctx context.Context) (int, error) {
					return forkjoin.Run(ctx, p, func(ft *forkjoin.Task) (int, error) {
						if depth == 0 {
							return 0, nil
						}
						v, err := submitIn(t, ft.Context(), e, descend(depth-1)).Join(ft)
						return v + 1, err
					})
				}
			}
			assert.Equal(t, 20, get(t, submit(t, e, descend(20))))
		})
	})
}

func TestPoolWithNoSparesWaitsForTasksThatNeedIt(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachKind(t, 2, func(t *testing.T, cfg executor.Config) {
			e := start(t, cfg)
			p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1, MaxSpares: -1})
			var fs []*future
			for i := range 30 {
				fs = append(fs, forkjoin.Async(bg, p, func(ft *forkjoin.Task) (int, error) {
					return submit(t, e, func(ctx context.Context) (int, error) {
						return forkjoin.Async(ctx, p, func(*forkjoin.Task) (int, error) { return i, nil }).Get(ctx)
					}).Join(ft)
				}))
			}
			got, err := forkjoin.All(fs...).Get(bg)
			assert.NoError(t, err)
			assert.Equal(t, testenv.UpTo(30), got)
		})
	})
}

func TestWorkerRunsATaskThatItsStolenWorkWaitsFor(t *testing.T) {
	for name, last := range map[string]task{
		"returns": value(7),
		"exits":   func(context.Context) (int, error) { runtime.Goexit(); return 0, nil },
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
				e := start(t, cfg)
				p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 2})
				var inner *future
				outer := submit(t, e, func(ctx context.Context) (int, error) {
					return 0, p.Do(ctx, func(ft *forkjoin.Task) error {
						stolen := newGate(t)
						ft.Go(func(*forkjoin.Task) error {
							inner = submit(t, e, last)
							stolen.Open()
							return errOf(inner)
						})
						stolen.Wait()
						return nil
					})
				})
				if err := errOf(outer); name == "exits" {
					assert.ErrorContains(t, err, "Goexit")
				} else if assert.NoError(t, err) {
					assert.Equal(t, 7, get(t, inner))
				}
				assert.EqualValues(t, 1, finish(t, e).PeakWorkers)
			})
		})
	}
}

func TestGoexitDoesNotLeaveANestedRunThatIsStillRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(1))
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1, Threads: forkjoin.Threads{OnStart: func(int) {}}})
		release := newGate(t)
		outer := submit(t, e, func(ctx context.Context) (int, error) {
			return 0, p.Do(ctx, func(*forkjoin.Task) error {
				// The executor's only worker runs this, on top of its wait in Do.
				err := errOf(submit(t, e, func(context.Context) (int, error) { runtime.Goexit(); return 0, nil }))
				release.Wait()
				return err
			})
		})
		synctest.Wait()
		assert.False(t, testenv.Settled(outer))
		release.Open()
		assert.ErrorContains(t, errOf(outer), "Goexit")
	})
}

// The news that one child has ended may reach its parent after that has moved on to the next.
func TestAParentThatWaitsForAllPassesOverNoChild(t *testing.T) {
	const parents, children = 2, 200
	for range 20 {
		e := start(t, executor.Fixed(parents))
		var full sync.WaitGroup
		full.Add(parents)
		parent := func(ctx context.Context) (int, error) {
			full.Done()
			full.Wait()
			fs := make([]*future, children)
			for i := range fs {
				var err error
				if fs[i], err = executor.Submit(ctx, e, func(context.Context) (int, error) { return i, nil }); err != nil {
					return 0, err
				}
			}
			ctx, cancel := context.WithTimeout(ctx, testenv.Patience)
			defer cancel()
			values, err := forkjoin.All(fs...).Get(ctx)
			return len(values), err
		}
		counts, err := executor.InvokeAll(bg, e, parent, parent)
		require.NoError(t, err)
		require.Equal(t, []int{children, children}, counts)
		require.NoError(t, e.Close())
	}
}

package forkjoin_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// poolName returns the name of the pool that w belongs to, which a refused
// wait tells.
func poolName(w *task) (string, error) {
	var self *future
	known := testenv.NewGate()
	self = forkjoin.Fork(w, func(w *task) (int, error) { known.Wait(); return self.Join(w) })
	known.Open()
	_, err := self.Join(w)
	if deadlock, ok := err.(*forkjoin.DeadlockError); ok {
		return deadlock.Cycle[0].Pool, nil
	}
	return "", err
}

func TestNilPoolMeansTheContextsElseTheDefault(t *testing.T) {
	p, q := newPool(t, forkjoin.Config{Name: "p"}), newPool(t, forkjoin.Config{Name: "q"})
	assertPool := func(ctx context.Context, p *forkjoin.Pool, want string) {
		t.Helper()
		got, err := forkjoin.Run(ctx, p, poolName)
		assert.NoError(t, err)
		assert.Equal(t, want, got)
		assertValue(t, want, forkjoin.Async(ctx, p, poolName))
	}
	inP := forkjoin.WithPool(bg, p)
	assertPool(bg, nil, "default")
	assertPool(inP, nil, "p")
	assertPool(inP, q, "q")
	assertPool(forkjoin.WithPool(inP, nil), nil, "default")
	assert.NoError(t, q.Do(inP, func(w *task) error {
		assertPool(w.Context(), nil, "q")
		assertPool(context.WithoutCancel(w.Context()), nil, "q")
		assertPool(forkjoin.WithPool(w.Context(), p), nil, "p")
		return nil
	}))
	assertValue(t, "p", forkjoin.Then(inP, resolved(0), func(ctx context.Context, _ int) (string, error) {
		return forkjoin.Run(ctx, nil, poolName)
	}))
}

func TestNestedRunsNeedNoOtherThread(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		var nest func(ctx context.Context, n int) (int, error)
		nest = func(ctx context.Context, n int) (int, error) {
			if n == 0 {
				return 0, nil
			}
			return forkjoin.Run(ctx, p, func(w *task) (int, error) {
				ctx := w.Context()
				if n%2 == 0 {
					ctx = bg
				}
				v, err := nest(ctx, n-1)
				return v + 1, err
			})
		}
		v, err := nest(bg, 50)
		require.NoError(t, err)
		assert.Equal(t, 50, v)
		assert.Zero(t, p.Stats().Spares)
	}, 1)
}

// eachPair runs test in a bubble with two pools, in every mix of the kinds of
// thread, that have no spares.
func eachPair(t *testing.T, workers int, test func(t *testing.T, p, q *forkjoin.Pool)) {
	kinds := map[string]forkjoin.Threads{
		"locked":   {},
		"unlocked": {Unlocked: true},
		"hooked":   {OnStart: func(int) {}},
	}
	for pName, pThreads := range kinds {
		for qName, qThreads := range kinds {
			t.Run(pName+","+qName, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					test(t,
						newPool(t, forkjoin.Config{Name: "p", Workers: workers, MaxSpares: -1, Threads: pThreads}),
						newPool(t, forkjoin.Config{Name: "q", Workers: workers, MaxSpares: -1, Threads: qThreads}))
				})
			})
		}
	}
}

func TestRunsMayAlternateBetweenFullPools(t *testing.T) {
	eachPair(t, 1, func(t *testing.T, p, q *forkjoin.Pool) {
		var bounce func(p, q *forkjoin.Pool, n int) (int, error)
		bounce = func(p, q *forkjoin.Pool, n int) (int, error) {
			return forkjoin.Run(bg, p, func(w *task) (int, error) {
				if n == 0 {
					return forkFib(w, 5)
				}
				return bounce(q, p, n-1)
			})
		}
		v, err := bounce(p, q, 8)
		assert.NoError(t, err)
		assert.Equal(t, 5, v)
		assertAtRest(t, p, 1)
		assertAtRest(t, q, 1)
	})
}

func TestFullPoolsMayJoinEachOthersQueuedTasks(t *testing.T) {
	eachPair(t, 1, func(t *testing.T, p, q *forkjoin.Pool) {
		for range 20 {
			fromP, fromQ := make(chan *future, 1), make(chan *future, 1)
			swap := func(out, in chan *future, v int) func(*task) (int, error) {
				return func(w *task) (int, error) {
					out <- forkjoin.Fork(w, returns(v))
					return (<-in).Join(w)
				}
			}
			a, b := forkjoin.Async(bg, p, swap(fromP, fromQ, 1)), forkjoin.Async(bg, q, swap(fromQ, fromP, 2))
			assertValue(t, []int{2, 1}, forkjoin.All(a, b))
		}
	})
}

func TestTasksThatWaitForEachOthersBusyPoolsSleep(t *testing.T) {
	eachPair(t, 2, func(t *testing.T, p, q *forkjoin.Pool) {
		busyP, busyQ := occupy(p, 1), occupy(q, 1)
		var met sync.WaitGroup
		met.Add(2)
		callInto := func(other *forkjoin.Pool) func(*task) (int, error) {
			return func(*task) (int, error) {
				met.Done()
				met.Wait()
				return forkjoin.Run(bg, other, returns(1))
			}
		}
		both := forkjoin.All(forkjoin.Async(bg, p, callInto(q)), forkjoin.Async(bg, q, callInto(p)))
		synctest.Wait() // would not return if they kept waking each other
		busyP.Open()
		busyQ.Open()
		assertValue(t, []int{1, 1}, both)
	})
}

func TestWaiterRunsNoTaskOfAPoolThatHasNoFreeSlot(t *testing.T) {
	eachPair(t, 1, func(t *testing.T, p, q *forkjoin.Pool) {
		busy := occupy(q, 1)
		run := spawn(p, func(*task) error { return testenv.ErrOf(forkjoin.Run(bg, q, returns(1))) })
		synctest.Wait()
		assert.False(t, testenv.Settled(run))
		busy.Open()
		assertValue(t, 0, run)
	})
}

func TestGoroutineWithATasksContextIsNotThatTask(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		contexts, g := make(chan context.Context), testenv.NewGate()
		run := forkjoin.Async(bg, p, func(w *task) (int, error) {
			contexts <- w.Context()
			g.Wait()
			return 1, nil
		})
		ctx := <-contexts
		var wg sync.WaitGroup
		wg.Go(func() { assert.NotErrorIs(t, testenv.ErrOf(run.Get(ctx)), forkjoin.ErrDeadlock) })
		wg.Go(func() { assert.NoError(t, testenv.ErrOf(forkjoin.Run(ctx, nil, run.Join))) })
		synctest.Wait()
		g.Open()
		wg.Wait()
	}, 1, 2)
}

// Threads are reused, so a closed pool must leave no trace on them.
func TestClosedPoolsLeaveTasksOfOthersRecognised(t *testing.T) {
	eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
		for range 30 {
			old := newPool(t, forkjoin.Config{Workers: 2})
			require.NoError(t, old.Do(bg, func(*task) error { return nil }))
			p := newPool(t, forkjoin.Config{Workers: 1, MaxSpares: -1, Threads: threads})
			require.NoError(t, old.Close())
			assertValue(t, 1, forkjoin.Async(bg, p, func(w *task) (int, error) {
				return forkjoin.Fork(w, returns(1)).Get(bg)
			}))
			require.NoError(t, p.Close())
		}
	})
}

package forkjoin_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// waits are the ways in which a task can wait for a future.
var waits = map[string]func(*task, *future) (int, error){
	"Join": func(w *task, f *future) (int, error) { return f.Join(w) },
	"Get":  func(_ *task, f *future) (int, error) { return f.Get(bg) },
}

// forkAll forks fn(i, futures) for each i in order. No fn starts until every
// future is known.
func forkAll(w *task, order []int, fn func(w *task, i int, fs []*future) (int, error)) []*future {
	fs := make([]*future, len(order))
	known := testenv.NewGate()
	defer known.Open()
	for _, i := range order {
		fs[i] = forkjoin.Fork(w, func(w *task) (int, error) {
			known.Wait()
			return fn(w, i, fs)
		})
	}
	return fs
}

// assertSiblingChain has each sibling wait for the one before it.
func assertSiblingChain(t *testing.T, p *forkjoin.Pool, order []int, wait func(*task, *future) (int, error)) {
	var fs []*future
	require.NoError(t, p.Do(bg, func(w *task) error {
		fs = forkAll(w, order, func(w *task, i int, fs []*future) (int, error) {
			if i == 0 {
				return 0, nil
			}
			v, err := wait(w, fs[i-1])
			return v + 1, err
		})
		return nil
	}))
	for i, f := range fs {
		if v, err := f.Get(bg); v != i || err != nil {
			t.Fatalf("sibling %d gave %d, %v", i, v, err)
		}
	}
}

func TestSiblingsJoinTheOneBeforeInAnyOrder(t *testing.T) {
	const n = 60
	backwards := testenv.UpTo(n)
	slices.Reverse(backwards)
	orders := [][]int{testenv.UpTo(n), backwards, rand.New(rand.NewPCG(1, 1)).Perm(n)}
	testenv.EachProcs(t, func(t *testing.T) {
		eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
			for _, wait := range waits {
				for _, order := range orders {
					assertSiblingChain(t, p, order, wait)
				}
			}
		}, 1, 2)
	})
}

// The chain is long enough that quadratic time would not finish.
func TestLongChainOfSiblingsFinishes(t *testing.T) {
	for name, wait := range waits {
		t.Run(name, func(t *testing.T) {
			eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
				for _, workers := range []int{1, 2} {
					p := newPool(t, forkjoin.Config{Workers: workers, MaxSpares: 4, Threads: threads})
					assertSiblingChain(t, p, testenv.UpTo(testenv.Scaled(100_000)), wait)
				}
			})
		})
	}
}

func TestMutexMayBeHeldAcrossAStolenSplit(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
			p := newPool(t, forkjoin.Config{Workers: 4, Threads: threads})
			var mu sync.Mutex
			ran := make(tally, 64)
			require.NoError(t, p.Do(bg, func(w *task) error {
				for i := range ran {
					w.Go(func(w *task) error {
						forkjoin.Blocking(mu.Lock)
						defer mu.Unlock()
						bothStolen(w, idle, func(w *task) { runtime.Gosched(); ran.mark(w, i) })
						return nil
					})
				}
				return nil
			}))
			ran.assertOnce(t)
		})
	})
}

func TestMutexMayBeHeldAcrossAnyWait(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
			var mu sync.Mutex
			ran := make(tally, 64)
			require.NoError(t, p.Do(bg, func(w *task) error {
				forEach(w, 0, len(ran), func(w *task, i int) {
					mu.Lock()
					defer mu.Unlock()
					fib(w, 12)
					w.Go(func(w *task) error { return testenv.ErrOf(forkFib(w, 6)) })
					w.Fail(p.Do(w.Context(), func(w *task) error { ran.mark(w, i); return nil }))
					w.Wait()
				})
				return nil
			}))
			ran.assertOnce(t)
		}, 2, 8)
	})
}

func TestNestingFollowsTheTreeNotTheNumberOfTasks(t *testing.T) {
	const height = 3
	eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
		p := newPool(t, forkjoin.Config{Workers: 4, MaxSpares: 4, Threads: threads})
		var depth [8]int // by worker
		var tree func(w *task, level int) error
		tree = func(w *task, level int) error {
			d := &depth[w.Worker()]
			*d++
			defer func() { *d-- }()
			if *d > level {
				t.Errorf("%d tasks on one stack at level %d", *d, level)
				return errBoom
			}
			if level == height {
				return nil
			}
			return testenv.ErrOf(forkjoin.Fork(w, func(w *task) (int, error) { return 0, tree(w, level+1) }).Join(w))
		}
		assert.NoError(t, p.Do(bg, func(w *task) error {
			for range testenv.Scaled(100_000) {
				w.Go(func(w *task) error { return tree(w, 1) })
			}
			return nil
		}))
	})
}

func TestJoinLeavesUnrelatedWorkAlone(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		for name, wait := range waits {
			g := testenv.NewGate()
			var detached *future
			assert.NoError(t, p.Do(bg, func(w *task) error {
				y := forkjoin.Fork(w, func(*task) (int, error) { time.Sleep(time.Second); return 1, nil })
				detached = spawn(p, func(*task) error { g.Wait(); return nil })
				w.Go(func(*task) error { g.Wait(); return nil })
				defer g.Open()
				return testenv.ErrOf(wait(w, y))
			}), name)
			assertValue(t, 0, detached)
		}
	})
}

func TestJoinRunsAnUnstartedTaskWhereverItIsQueued(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		spares := strings.Contains(t.Name(), "spares=true")
		for name, wait := range waits {
			cousin, joined := make(chan *future), testenv.NewGate()
			waiter := spawn(p, func(w *task) error {
				defer joined.Open()
				f := <-cousin
				worker, err := wait(w, forkjoin.Async(w.Context(), p, workerOf))
				assert.NoError(t, err, name)
				assert.Equal(t, w.Worker(), worker, name)

				// A Join could end before a task of another run, so that goes to a stand-in
				// if the pool may have one.
				worker, err = wait(w, f)
				assert.NoError(t, err, name)
				assert.Equal(t, name == "Get" || !spares, w.Worker() == worker, name)
				return nil
			})
			synctest.Wait()
			assert.NoError(t, p.Do(bg, func(w *task) error {
				cousin <- forkjoin.Fork(w, workerOf)
				joined.Wait()
				return nil
			}))
			assertValue(t, 0, waiter)
		}
	}, 2)
}

func workerOf(w *task) (int, error) { return w.Worker(), nil }

func TestSleepingJoinerHelpsOrIsStoodInFor(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		for name, wait := range waits {
			assert.NoError(t, p.Do(bg, func(w *task) error {
				return testenv.ErrOf(wait(w, forkStolen(w, func(w *task) (int, error) {
					time.Sleep(time.Second) // the joiner is asleep by then
					return forkStolen(w, returns(1)).Join(w)
				})))
			}), name)
		}
	}, 2)
}

// With no spares, only the task that waits for the parent may take its fork.
func TestForkWakesTheJoinerThatCanHelpIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 4, MaxSpares: -1})
		g, forking := testenv.NewGate(), testenv.NewGate()
		blocked := spawn(p, func(*task) error { g.Wait(); return nil })
		parent := spawn(p, func(w *task) error {
			forking.Wait()
			forkStolen(w, returns(1))
			return nil
		})
		synctest.Wait()
		for _, f := range []*future{blocked, parent} {
			forkjoin.Async(bg, p, f.Join)
			synctest.Wait()
		}
		forking.Open()
		synctest.Wait()
		assert.True(t, testenv.Settled(parent))
		g.Open()
	})
}

func TestWokenJoinerResumesWithoutASlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 1})
		promise, f := forkjoin.NewPromise[int]()
		joiner := forkjoin.Async(bg, p, f.Join)
		synctest.Wait()
		defer occupy(p, 1).Open()
		promise.Resolve(3)
		assertValue(t, 3, joiner)
	})
}

func TestWaitNeverRunsATaskWithALaterDeadline(t *testing.T) {
	slow := func(*task) (int, error) { time.Sleep(time.Hour); return 1, nil }
	for name, start := range map[string]func(w *task, other *forkjoin.Pool) *future{
		"fork":       func(w *task, _ *forkjoin.Pool) *future { return forkjoin.Fork(w, slow) },
		"Async":      func(w *task, _ *forkjoin.Pool) *future { return forkjoin.Async(w.Context(), nil, slow) },
		"other pool": func(_ *task, other *forkjoin.Pool) *future { return forkjoin.Async(bg, other, slow) },
		"input of a stage": func(w *task, _ *forkjoin.Pool) *future {
			return forkjoin.Then(w.Context(), forkjoin.Fork(w, slow), increment)
		},
		"descendant": func(w *task, _ *forkjoin.Pool) *future {
			return forkjoin.Fork(w, func(w *task) (int, error) {
				forkjoin.Fork(w, slow)
				return slow(w)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
				// Nothing else may run the task there, and the waiter does.
				alone := strings.Contains(t.Name(), "workers=1,spares=false") && name != "other pool"
				other := newPool(t, forkjoin.Config{Workers: 1})
				assert.NoError(t, p.Do(bg, func(w *task) error {
					f, begin := start(w, other), time.Now()
					ctx, cancel := context.WithTimeout(bg, time.Second)
					defer cancel()
					if _, err := f.Get(ctx); alone {
						assert.GreaterOrEqual(t, time.Since(begin), time.Hour)
					} else {
						assert.ErrorIs(t, err, context.DeadlineExceeded)
						assert.Equal(t, time.Second, time.Since(begin))
					}
					return testenv.ErrOf(f.Join(w))
				}))
			}, 1, 2)
		})
	}
}

func TestWaitRunsATaskWhoseDeadlineIsNoLater(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		ctx, cancel := context.WithTimeout(bg, time.Second)
		defer cancel()
		later, cancelLater := context.WithTimeout(bg, time.Hour)
		defer cancelLater()
		assert.NoError(t, p.Do(ctx, func(w *task) error {
			for _, ctx := range []context.Context{ctx, w.Context(), later} {
				assert.NoError(t, testenv.ErrOf(forkjoin.Then(w.Context(), forkjoin.Fork(w, returns(1)), increment).Get(ctx)))
			}
			return nil
		}))
	}, 1)
}

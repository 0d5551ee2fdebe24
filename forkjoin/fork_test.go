package forkjoin_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestForkAndJoinAtEveryLevel(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
			v, err := forkjoin.Run(bg, p, func(w *task) (int, error) { return forkFib(w, 17) })
			require.NoError(t, err)
			assert.Equal(t, 1597, v)
		})
	})
}

func TestEveryForkRunsOnce(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		ran := make(tally, testenv.Scaled(30_000))
		require.NoError(t, p.Do(bg, func(w *task) error {
			fs := make([]*future, len(ran))
			for i := range fs {
				fs[i] = forkjoin.Fork(w, func(w *task) (int, error) { ran.mark(w, i); return i, nil })
				// Joining from the middle leaves stale entries in the deque.
				if i%3 == 0 {
					if v, err := fs[i/2].Join(w); v != i/2 || err != nil {
						t.Errorf("fork %d gave %d, %v", i/2, v, err)
					}
				}
			}
			return nil
		}))
		ran.assertOnce(t)
	})
}

func TestManyForksKeepTheirEnclosingBranches(t *testing.T) {
	const leaves, forks = 16, 700
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		ran := make(tally, leaves*forks)
		require.NoError(t, p.Do(bg, func(w *task) error {
			forEach(w, 0, leaves, func(w *task, leaf int) {
				for i := range forks {
					w.Go(func(w *task) error { ran.mark(w, leaf*forks+i); return nil })
				}
			})
			return nil
		}))
		ran.assertOnce(t)
	})
}

func TestForkIsStolenWhileItsParentBlocks(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		assert.NoError(t, p.Do(bg, func(w *task) error {
			for i := range 50 {
				c := make(chan int)
				w.Go(func(*task) error { c <- i; return nil })
				assert.Equal(t, i, <-c)
			}
			return nil
		}))
	}, 2, 8)
}

func TestFutureOfAForkCoversItsOwnForks(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		g := testenv.NewGate()
		child := make(chan *future, 1)
		run := spawn(p, func(w *task) error {
			child <- forkjoin.Fork(w, func(w *task) (int, error) {
				w.Go(func(*task) error { g.Wait(); return nil })
				return 7, nil
			})
			return nil
		})
		f := <-child
		synctest.Wait()
		assert.False(t, testenv.Settled(f))
		assert.False(t, testenv.Settled(run))
		g.Open()
		assertValue(t, 7, f)
		assertValue(t, 0, run)
	})
}

func TestDeferredCallsComeBeforeTheWaitForForks(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		sum := 0
		require.NoError(t, p.Do(bg, func(w *task) error {
			c := make(chan int, 2)
			defer close(c)
			w.Go(func(*task) error {
				for v := range c {
					sum += v
				}
				return nil
			})
			c <- 1
			c <- 2
			return nil
		}))
		assert.Equal(t, 3, sum)
	})
}

func TestRunOutlastsItsForksHoweverItEnds(t *testing.T) {
	for name, end := range map[string]func(*task, context.CancelFunc) error{
		"error":  func(*task, context.CancelFunc) error { return errBoom },
		"Fail":   func(w *task, _ context.CancelFunc) error { w.Fail(errBoom); return nil },
		"panic":  func(*task, context.CancelFunc) error { panic(errBoom) },
		"Goexit": func(w *task, _ context.CancelFunc) error { goexit(w); return nil },
		"cancel": func(_ *task, cancel context.CancelFunc) error { cancel(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
				ctx, cancel := context.WithCancel(bg)
				defer cancel()
				g := testenv.NewGate()
				var returned atomic.Bool
				go func() {
					defer returned.Store(true)
					assert.Error(t, p.Do(ctx, func(w *task) error {
						forkStolen(w, func(w *task) (int, error) {
							<-w.Context().Done()
							g.Wait()
							return 0, nil
						})
						return end(w, cancel)
					}))
				}()
				synctest.Wait()
				assert.False(t, returned.Load())
				g.Open()
				synctest.Wait()
				assert.True(t, returned.Load())
			}, 2)
		})
	}
}

func TestWaitCoversTheForksSoFar(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		err := p.Do(bg, func(w *task) error {
			assert.NoError(t, w.Wait())
			for range 10 {
				ran := make(tally, 20)
				for i := range ran {
					w.Go(func(w *task) error {
						w.Go(func(w *task) error { ran.mark(w, i); return nil })
						return nil
					})
				}
				assert.NoError(t, w.Wait())
				ran.assertOnce(t)
			}
			w.Go(func(*task) error { return errBoom })
			assert.Equal(t, errBoom, w.Wait())
			return nil
		})
		assert.Equal(t, errBoom, err)
	})
}

func TestFutureCanBeReadAgainAfterItsRun(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		f, err := forkjoin.Run(bg, p, func(w *task) (*future, error) { return forkjoin.Fork(w, returns(3)), nil })
		require.NoError(t, err)
		assert.True(t, testenv.Settled(f))
		assert.False(t, f.Cancel())
		assertValue(t, 3, f)
		assertValue(t, 3, forkjoin.Async(bg, p, f.Join))
	}, 1, 2)
}

func TestAsyncIsDetachedFromTheTaskThatStartsIt(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		g := testenv.NewGate()
		f, err := forkjoin.Run(bg, p, func(w *task) (*future, error) {
			return forkjoin.Async(w.Context(), nil, func(w *task) (int, error) {
				g.Wait()
				assert.NoError(t, w.Err(), "the success of the starting run cancelled it")
				return 5, errBoom
			}), nil
		})
		require.NoError(t, err)
		g.Open()
		v, err := f.Get(bg)
		assert.Equal(t, 5, v)
		assert.Equal(t, errBoom, err)
	})
}

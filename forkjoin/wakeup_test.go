package forkjoin_test

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// dawdle spins for a random time, from nothing to longer than a worker polls,
// so that what follows meets every stage of its going to sleep.
func dawdle(r *rand.Rand) {
	var n atomic.Int32
	for limit := r.Int32N(1 << r.IntN(14)); n.Add(1) < limit; {
	}
}

// In a bubble, a lost wake-up is a failure at once.
func TestWorkThatArrivesAsAWorkerFallsAsleepRuns(t *testing.T) {
	routes := map[string]func(w *task, p *forkjoin.Pool, arrived *testenv.Gate){
		"Async": func(_ *task, p *forkjoin.Pool, arrived *testenv.Gate) {
			spawn(p, func(*task) error { arrived.Open(); return nil })
		},
		"fork": func(w *task, _ *forkjoin.Pool, arrived *testenv.Gate) {
			w.Go(func(*task) error { arrived.Open(); return nil })
		},
		"branch": func(w *task, _ *forkjoin.Pool, arrived *testenv.Gate) {
			forkjoin.Do(w, func(*task) { forkjoin.Blocking(arrived.Wait) }, func(*task) { arrived.Open() })
		},
		"stage": func(w *task, _ *forkjoin.Pool, arrived *testenv.Gate) {
			promise, f := forkjoin.NewPromise[int]()
			forkjoin.Then(w.Context(), f, func(context.Context, int) (int, error) { arrived.Open(); return 0, nil })
			promise.Resolve(1)
		},
	}
	testenv.EachProcs(t, func(t *testing.T) {
		eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
			r := rand.New(rand.NewPCG(1, 2))
			for _, route := range routes {
				require.NoError(t, p.Do(bg, func(w *task) error {
					for range testenv.Scaled(150) {
						dawdle(r)
						arrived := testenv.NewGate()
						route(w, p, arrived)
						arrived.Wait()
					}
					return nil
				}))
			}
		}, 2)
	})
}

func TestResultThatArrivesAsItsJoinerFallsAsleepWakesIt(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
			r := rand.New(rand.NewPCG(3, 4))
			require.NoError(t, p.Do(bg, func(w *task) error {
				for i := range testenv.Scaled(150) {
					late := func(*task) (int, error) { dawdle(r); return i, nil }
					assertValue(t, i, forkStolen(w, late))
					assertValue(t, i+1, forkjoin.Then(w.Context(), forkStolen(w, late), increment))
					forkStolen(w, late)
					w.Wait()

					// The frame is reused at once, while the thief is still leaving.
					got := -1
					bothStolen(w, idle, func(w *task) { got, _ = late(w) })
					assert.Equal(t, i, got)
				}
				return nil
			}))
		}, 2)
	})
}

func TestForkThatArrivesAsItsHelperFallsAsleepRuns(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
			r := rand.New(rand.NewPCG(5, 6))
			require.NoError(t, p.Do(bg, func(w *task) error {
				return testenv.ErrOf(forkStolen(w, func(w *task) (int, error) {
					for range testenv.Scaled(500) {
						dawdle(r)
						forkStolen(w, returns(1))
					}
					return 0, nil
				}).Join(w))
			}))
		}, 2)
	})
}

func TestWorkThatArrivesAsTheLastSpareRetiresRuns(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			p := newPool(t, forkjoin.Config{Workers: 1, MaxSpares: 1})
			promise, f := forkjoin.NewPromise[int]()
			defer promise.Resolve(0)
			forkjoin.Async(bg, p, f.Join)
			synctest.Wait()

			// Learn how long a spare lives, then arrive at just that moment.
			assertValue(t, 1, forkjoin.Async(bg, p, returns(1)))
			start := time.Now()
			for ; p.Stats().Spares > 0; synctest.Wait() {
				time.Sleep(time.Millisecond)
			}
			life := time.Since(start)
			for i := range testenv.Scaled(500) {
				assertValue(t, i, forkjoin.Async(bg, p, returns(i)))
				time.Sleep(life)
			}
		})
	})
}

func TestTaskThatNobodyAwaitsRuns(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
			ran := make(tally, 10)
			for i := range ran {
				spawn(p, func(w *task) error { ran.mark(w, i); return nil })
				synctest.Wait()
				ran[:i+1].assertOnce(t)
			}
		}, 1, 2)
	})
}

func TestBurstOfRunsWakesEveryWorker(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
			for range testenv.Scaled(50) {
				assertWidth(t, p, 8)
			}
		}, 8)
	})
}

func TestWakeupsPerTaskDoNotGrowWithThePool(t *testing.T) {
	const tasks = 100
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		for range tasks {
			forkjoin.Async(bg, p, returns(1))
			time.Sleep(time.Millisecond)
		}
		assert.Positive(t, p.Stats().Wakeups)
		assert.LessOrEqual(t, p.Stats().Wakeups, int64(2*tasks))
	}, 2, 64)
}

// The bubble's clock moves only while every worker is blocked.
func TestIdlePoolDoesNothing(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		assertUsable(t, p)
		assertAtRest(t, p, 4)
		before := p.Stats()
		time.Sleep(365 * 24 * time.Hour)
		assert.Equal(t, before, p.Stats())
	}, 4)
}

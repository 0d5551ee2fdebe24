package forkjoin_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBlockingCallsItsFunctionOutsideAPool(t *testing.T) {
	called := false
	forkjoin.Blocking(func() { called = true })
	assert.True(t, called)
}

func TestSparesStandInForBlockingUpToTheLimitAndRetire(t *testing.T) {
	eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
		for maxSpares, want := range map[int]int{-1: 0, 3: 3, 0: 256} {
			synctest.Test(t, func(t *testing.T) {
				p := newPool(t, forkjoin.Config{Workers: 2, MaxSpares: maxSpares, Threads: threads})
				g, workers := testenv.NewGate(), make(chan int, 300)
				run := spawn(p, func(w *task) error {
					forEach(w, 0, cap(workers), func(w *task, _ int) {
						workers <- w.Worker()
						forkjoin.Blocking(func() { forkjoin.Blocking(g.Wait) })
					})
					return nil
				})
				synctest.Wait()
				s := p.Stats()
				assert.EqualValues(t, want, s.Spares)
				assert.EqualValues(t, 2+want, s.Waiting)
				var indexes []int
				for len(workers) > 0 {
					indexes = append(indexes, <-workers)
				}
				assert.ElementsMatch(t, testenv.UpTo(2+want), indexes)
				g.Open()
				assertValue(t, 0, run)
				assertAtRest(t, p, 2)
			})
		}
	})
}

func TestNoMoreTasksRunThanWorkersOnceWaitsAreOver(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		// Leave some spares parked.
		require.NoError(t, p.Do(bg, func(w *task) error {
			forEach(w, 0, 16, func(*task, int) { forkjoin.Blocking(func() { time.Sleep(time.Millisecond) }) })
			return nil
		}))
		synctest.Wait()
		g := testenv.NewGate()
		defer g.Open()
		var running atomic.Int64
		for range 20 {
			spawn(p, func(*task) error { running.Add(1); g.Wait(); return nil })
		}
		time.Sleep(time.Millisecond) // less than a queue may stand still
		s := p.Stats()
		assert.Equal(t, s.Workers, running.Load())
		assert.Equal(t, s.Workers, s.Active)
		assert.Equal(t, 20-s.Workers, s.Queued)
	})
}

func TestThousandsWaitOnOnePromiseWithinTheCap(t *testing.T) {
	eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
		synctest.Test(t, func(t *testing.T) {
			p := newPool(t, forkjoin.Config{Workers: 2, Threads: threads})
			promise, f := forkjoin.NewPromise[int]()
			ran := make(tally, testenv.Scaled(20_000))
			run := spawn(p, func(w *task) error {
				for i := range ran {
					w.Go(func(w *task) error {
						defer ran.mark(w, i)
						return testenv.ErrOf(f.Join(w))
					})
				}
				return nil
			})
			time.Sleep(time.Hour)
			assert.EqualValues(t, 256, p.Stats().Spares)
			promise.Resolve(1)
			assertValue(t, 0, run)
			ran.assertOnce(t)
			assertAtRest(t, p, 2)
		})
	})
}

func TestCountsReturnToRestAfterManySparesRetire(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that no spare polls before it parks
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		threads := forkjoin.Threads{Unlocked: true, OnStart: func(int) { started.Add(1) }}
		p := newPool(t, forkjoin.Config{Workers: 1, MaxSpares: 1, Threads: threads})
		cycles := testenv.Scaled(70_000)
		require.NoError(t, p.Do(bg, func(w *task) error {
			forkjoin.Blocking(func() {
				for range cycles {
					forkStolen(w, returns(1))
					time.Sleep(time.Minute)
				}
			})
			return nil
		}))
		assert.GreaterOrEqual(t, started.Load(), int64(1+cycles))
		assertAtRest(t, p, 1)
	})
}

func TestStalledPoolLogsOneWarning(t *testing.T) {
	stalls := map[string]func(*task, *future){
		"promise":  func(w *task, f *future) { f.Join(w) },
		"Any":      func(w *task, f *future) { forkjoin.Any(f).Get(bg) },
		"stage":    func(w *task, f *future) { forkjoin.Then(w.Context(), f, increment).Join(w) },
		"Blocking": func(_ *task, f *future) { forkjoin.Blocking(func() { <-f.Done() }) },
	}
	for name, stall := range stalls {
		t.Run(name, func(t *testing.T) {
			for _, workFirst := range []bool{false, true} {
				synctest.Test(t, func(t *testing.T) {
					var log testenv.Log
					p := newPool(t, forkjoin.Config{Name: "stuck", Workers: 2, MaxSpares: 1, Logger: log.Logger()})
					promise, f := forkjoin.NewPromise[int]()
					defer promise.Resolve(0)
					start := func(n int) {
						for range n {
							spawn(p, func(w *task) error { stall(w, f); return nil })
						}
					}
					if workFirst {
						busy := occupy(p, 2)
						start(6)
						busy.Open()
					} else {
						start(3)
						time.Sleep(time.Hour)
						assert.Zero(t, log.Count("WARN"), "no work is queued yet")
						start(3)
					}
					time.Sleep(time.Hour)
					assert.Equal(t, 1, log.Count("WARN"))
					assert.Equal(t, 1, log.Count("pool=stuck"))
				})
			}
		})
	}
}

func TestWaitsForTasksLogNothing(t *testing.T) {
	eachConfig(t, func(t *testing.T, cfg forkjoin.Config) {
		synctest.Test(t, func(t *testing.T) {
			var log testenv.Log
			cfg.Logger = log.Logger()
			p, other := newPool(t, cfg), newPool(t, cfg)
			slow := forkjoin.Async(bg, other, func(*task) (int, error) { time.Sleep(time.Hour); return 1, nil })
			var runs []*future
			for range 20 {
				runs = append(runs, forkjoin.Async(bg, p, slow.Join))
			}
			assert.NoError(t, testenv.ErrOf(forkjoin.All(runs...).Get(bg)))
			assert.Zero(t, log.Count("\n"))
		})
	}, 2)
}

func TestOutsideRunStartsWhileWorkersKeepForking(t *testing.T) {
	testenv.NeedPreemption(t)
	for name, churn := range map[string]func(*task){
		"Split": func(w *task) { fib(w, 12) },
		"Fork":  func(w *task) { forkFib(w, 6) },
	} {
		t.Run(name, func(t *testing.T) {
			eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
				p := newPool(t, forkjoin.Config{Workers: 2, Threads: threads})
				ctx, stop := context.WithCancel(bg)
				defer stop()
				for range 2 {
					started := testenv.NewGate()
					forkjoin.Async(ctx, p, func(w *task) (int, error) {
						for started.Open(); w.Err() == nil; {
							churn(w)
						}
						return 0, nil
					})
					started.Wait()
				}
				for i := range 3 {
					v, err := forkjoin.Run(bg, p, returns(i))
					assert.NoError(t, err)
					assert.Equal(t, i, v)
				}
			})
		})
	}
}

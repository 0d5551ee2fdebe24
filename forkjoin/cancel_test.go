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

func TestUnstartedForksAreSkipped(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for want, stop := range map[error]func(*task, context.CancelFunc){
			context.Canceled: func(_ *task, cancel context.CancelFunc) { cancel() },
			errBoom:          func(w *task, _ context.CancelFunc) { w.Fail(errBoom) },
		} {
			ctx, cancel := context.WithCancel(bg)
			var before, after *future
			err := p.Do(ctx, func(w *task) error {
				before = forkjoin.Fork(w, mustNotRun(t))
				stop(w, cancel)
				after = forkjoin.Fork(w, mustNotRun(t))
				assert.ErrorIs(t, testenv.ErrOf(after.Join(w)), want)
				return nil
			})
			cancel()
			assert.ErrorIs(t, err, want, "a run that skipped work must fail")
			assert.ErrorIs(t, testenv.ErrOf(before.Get(bg)), want)
		}
	}, 1)
}

func TestRunningCodeSeesTheDeadline(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		ctx, cancel := context.WithTimeout(bg, time.Second)
		defer cancel()
		err := p.Do(ctx, func(w *task) error {
			assert.NoError(t, w.Err())
			<-w.Context().Done()
			assert.ErrorIs(t, w.Err(), context.DeadlineExceeded)
			return nil
		})
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	}, 1)
}

func TestCancellingTheOuterLoopGivesAWholeResultOrAnError(t *testing.T) {
	const outer, inner = 8, 8
	testenv.EachProcs(t, func(t *testing.T) {
		eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
			for cancelAt := range int32(outer * inner) {
				ctx, cancel := context.WithCancel(bg)
				var total atomic.Int32
				loop := func(w *task) error {
					var done atomic.Int32
					err := p.Do(w.Context(), func(w *task) error {
						for range inner {
							w.Go(func(*task) error {
								done.Add(1)
								if total.Add(1) == cancelAt {
									cancel()
								}
								return nil
							})
						}
						return nil
					})
					assert.True(t, err != nil || done.Load() == inner)
					return nil // the outer run must notice for itself
				}
				err := p.Do(ctx, func(w *task) error {
					for range outer {
						w.Go(loop)
					}
					return nil
				})
				cancel()
				require.True(t, err != nil || total.Load() == outer*inner)
			}
		}, 1, 4)
	})
}

func TestNestedRunIsCancelledThroughItsContextAlone(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		assert.Equal(t, errBoom, p.Do(bg, func(outer *task) error {
			err := p.Do(outer.Context(), func(w *task) error {
				outer.Fail(errBoom)
				w.Go(func(w *task) error { return testenv.ErrOf(mustNotRun(t)(w)) })
				return nil
			})
			assert.ErrorIs(t, err, context.Canceled)
			assert.ErrorIs(t, err, errBoom)
			assert.NoError(t, p.Do(bg, func(w *task) error { return testenv.ErrOf(forkFib(w, 5)) }))
			return nil
		}))
	})
}

func TestWaitsReturnWhenTheirContextEnds(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		promise, never := forkjoin.NewPromise[int]()
		for name, wait := range map[string]func(context.Context) error{
			"plain Get": func(ctx context.Context) error { return testenv.ErrOf(never.Get(ctx)) },
			"Join":      func(ctx context.Context) error { return testenv.ErrOf(forkjoin.Run(ctx, p, never.Join)) },
			"Get": func(ctx context.Context) error {
				return p.Do(bg, func(*task) error { return testenv.ErrOf(never.Get(ctx)) })
			},
			"Get of All": func(ctx context.Context) error {
				return p.Do(bg, func(*task) error { return testenv.ErrOf(forkjoin.All(resolved(1), never).Get(ctx)) })
			},
		} {
			ctx, cancel := context.WithTimeout(bg, time.Second)
			start := time.Now()
			assert.ErrorIs(t, wait(ctx), context.DeadlineExceeded, name)
			assert.Equal(t, time.Second, time.Since(start), name)
			cancel()
		}
		assert.True(t, promise.Resolve(1), "a wait that gave up settled the future")
	}, 1, 2)
}

func TestGetPrefersAResultToAnEndedContext(t *testing.T) {
	ctx, cancel := context.WithCancel(bg)
	cancel()
	v, err := resolved(4).Get(ctx)
	assert.NoError(t, err)
	assert.Equal(t, 4, v)
}

func TestCancelKeepsAForkFromStarting(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		var f *future
		assert.NoError(t, p.Do(bg, func(w *task) error {
			f = forkjoin.Fork(w, mustNotRun(t))
			assert.True(t, f.Cancel())
			assert.False(t, f.Cancel())

			var running *future
			running = forkjoin.Fork(w, func(w *task) (int, error) {
				assert.False(t, running.Cancel())
				return 1, w.Err()
			})
			return testenv.ErrOf(running.Join(w))
		}))
		assert.ErrorIs(t, testenv.ErrOf(f.Get(bg)), context.Canceled)
	}, 1)
}

func TestCancelRacingAStartHasOneWinner(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
			require.NoError(t, p.Do(bg, func(w *task) error {
				for i := range testenv.Scaled(3000) {
					ran := false
					fn := func(*task) (int, error) { ran = true; return 1, nil }
					var f *future
					switch i % 3 {
					case 0:
						f = forkjoin.Fork(w, fn)
					case 1:
						f = forkjoin.Async(bg, p, fn)
					case 2:
						f = forkjoin.Then(w.Context(), resolved(0), func(context.Context, int) (int, error) { return fn(nil) })
					}
					fib(w, i%11)
					cancelled := f.Cancel()
					if _, err := f.Join(w); ran == cancelled || cancelled != (err == context.Canceled) {
						t.Errorf("task %d: ran %t, cancelled %t, error %v", i, ran, cancelled, err)
					}
				}
				return nil
			}))
		}, 2)
	})
}

// twoProcs makes a pool of one worker too narrow to serve its waiters at once.
func twoProcs(t *testing.T) {
	if runtime.GOARCH == "wasm" {
		t.Skip("WebAssembly has one processor")
	}
	before := runtime.GOMAXPROCS(2)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func TestCancelledWorkWakesItsWaitersWithoutAWorker(t *testing.T) {
	twoProcs(t)
	type queued = func(ctx context.Context, p *forkjoin.Pool, fork *future) *future
	for name, queue := range map[string]queued{
		"fork": func(_ context.Context, _ *forkjoin.Pool, fork *future) *future { return fork },
		"Async": func(ctx context.Context, p *forkjoin.Pool, _ *future) *future {
			return forkjoin.Async(ctx, p, mustNotRun(t))
		},
		"ready stage": func(ctx context.Context, p *forkjoin.Pool, _ *future) *future {
			return forkjoin.Then(forkjoin.WithPool(ctx, p), resolved(1), increment)
		},
		"pending stage": func(ctx context.Context, p *forkjoin.Pool, _ *future) *future {
			_, never := forkjoin.NewPromise[int]()
			return forkjoin.Then(forkjoin.WithPool(ctx, p), never, increment)
		},
	} {
		for _, how := range []string{"Cancel", "context"} {
			t.Run(name+"/"+how, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					p, other := newPool(t, forkjoin.Config{Workers: 1}), newPool(t, forkjoin.Config{Workers: 1})
					ctx, cancel := context.WithCancel(bg)
					defer cancel()
					g, fork := testenv.NewGate(), make(chan *future)
					defer g.Open()
					forkjoin.Async(ctx, p, func(w *task) (int, error) {
						fork <- forkjoin.Fork(w, returns(1))
						g.Wait()
						return 0, nil
					})
					f := queue(ctx, p, <-fork)
					waiters := []*future{
						f,
						forkjoin.Then(forkjoin.WithPool(bg, p), f, increment),
						forkjoin.Any(f),
						forkjoin.Async(bg, other, f.Join),
						spawn(other, func(w *task) error { return testenv.ErrOf(forkjoin.All(f).Join(w)) }),
					}
					synctest.Wait()
					if how == "Cancel" {
						assert.True(t, f.Cancel())
					} else {
						cancel()
					}
					for i, waiter := range waiters {
						assert.ErrorIs(t, testenv.ErrOf(waiter.Get(bg)), context.Canceled, "waiter %d", i)
					}
				})
			})
		}
	}
}

func TestQueuedRunReturnsWhenItsContextEnds(t *testing.T) {
	twoProcs(t)
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		defer occupy(p, 1).Open()
		ctx, cancel := context.WithTimeout(bg, time.Millisecond) // before a thread is added
		defer cancel()
		assert.ErrorIs(t, testenv.ErrOf(forkjoin.Run(ctx, p, mustNotRun(t))), context.DeadlineExceeded)
		assert.Zero(t, p.Stats().Queued)
	}, 1)
}

func TestRunsContextEndsAfterTheWorkStartedWithIt(t *testing.T) {
	type key struct{}
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		promise, input := forkjoin.NewPromise[int]()
		var stage *future
		ctx, err := forkjoin.Run(context.WithValue(bg, key{}, 10), p, func(w *task) (context.Context, error) {
			stage = forkjoin.Then(w.Context(), input, func(ctx context.Context, v int) (int, error) {
				return v + ctx.Value(key{}).(int), ctx.Err()
			})
			return w.Context(), nil
		})
		require.NoError(t, err)
		synctest.Wait()
		assert.NoError(t, ctx.Err())
		promise.Resolve(1)
		assertValue(t, 11, stage)
		<-ctx.Done()
	}, 1, 2)
}

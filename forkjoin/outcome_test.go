package forkjoin_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// logged runs test in a bubble, with a context whose pool logs to log.
func logged(t *testing.T, name string, test func(t *testing.T, ctx context.Context, p *forkjoin.Pool, log *testenv.Log)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			log := new(testenv.Log)
			p := newPool(t, forkjoin.Config{Workers: 3, Logger: log.Logger()})
			test(t, forkjoin.WithPool(bg, p), p, log)
		})
	})
}

func panics(v any) func(*task) (int, error) {
	return func(*task) (int, error) { panic(v) }
}

func TestARunsErrorMatchesWhatFollowsTheFirst(t *testing.T) {
	test := func(t *testing.T, ctx context.Context) {
		run := func(fn func(w *task, cancel func()) error) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			return testenv.ErrOf(forkjoin.Run(ctx, nil, func(w *task) (int, error) { return 0, fn(w, cancel) }))
		}
		both := func(err, a, b error) {
			t.Helper()
			assert.ErrorIs(t, err, a)
			assert.ErrorIs(t, err, b)
		}
		both(run(func(w *task, _ func()) error { w.Fail(errBoom); panic(errOther) }), errBoom, errOther)
		both(run(func(_ *task, cancel func()) error { cancel(); panic(errOther) }), context.Canceled, errOther)
		both(run(func(_ *task, cancel func()) error { cancel(); return errBoom }), context.Canceled, errBoom)
		both(run(func(w *task, _ func()) error {
			forkjoin.Fork(w, panics(errOther)).Join(w)
			return errBoom
		}), errOther, errBoom)
		both(run(func(w *task, cancel func()) error {
			all := forkjoin.All(forkjoin.Fork(w, func(*task) (int, error) { cancel(); return 0, errBoom }))
			assert.Error(t, w.Wait())
			<-all.Done()
			return nil
		}), context.Canceled, errBoom)
		assert.Same(t, errBoom, run(func(w *task, cancel func()) error {
			w.Fail(errBoom)
			cancel()
			w.Fail(w.Context().Err())
			w.Fail(errOther)
			return fmt.Errorf("stopped: %w", w.Err())
		}))
	}
	t.Run("ordinary", func(t *testing.T) { test(t, bg) })
	t.Run("checked", func(t *testing.T) { test(t, forkjointest.Context(t)) })
}

func TestACauseThatATaskReturnsHidesNoError(t *testing.T) {
	ctx, cancel := context.WithCancelCause(bg)
	_, err := forkjoin.Run(ctx, nil, func(w *task) (int, error) {
		cancel(errOther)
		w.Fail(context.Cause(ctx))
		return 0, errBoom
	})
	assert.ErrorIs(t, err, errOther)
	assert.ErrorIs(t, err, errBoom)
}

func TestAllHidesNoErrorBehindACancellation(t *testing.T) {
	logged(t, "shared context", func(t *testing.T, ctx context.Context, p *forkjoin.Pool, _ *testenv.Log) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		a := forkjoin.Async(ctx, p, func(w *task) (int, error) { <-ctx.Done(); return 0, w.Err() })
		b := forkjoin.Async(ctx, p, func(*task) (int, error) { cancel(); return 0, errBoom })
		_, err := forkjoin.All(a, b).Get(bg)
		assert.ErrorIs(t, err, context.Canceled)
		assert.ErrorIs(t, err, errBoom)
	})
	assert.Same(t, errBoom, testenv.ErrOf(forkjoin.All(rejected(errBoom), rejected(context.Canceled)).Get(bg)))
}

func TestAFuturesPanicIsLoggedUnlessItIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		use  func(ctx context.Context, f *future)
		logs int
	}{
		"unread":       {func(context.Context, *future) {}, 1},
		"only done":    {func(_ context.Context, f *future) { <-f.Done() }, 1},
		"unread stage": {func(ctx context.Context, f *future) { forkjoin.Then(ctx, f, increment) }, 1},
		"loser":        {func(_ context.Context, f *future) { <-f.Done(); forkjoin.Any(f, resolved(1)).Get(bg) }, 1},
		"read":         {func(_ context.Context, f *future) { f.Get(bg) }, 0},
		"read stage":   {func(ctx context.Context, f *future) { forkjoin.Then(ctx, f, increment).Get(bg) }, 0},
		"read All":     {func(_ context.Context, f *future) { forkjoin.All(rejected(errBoom), f).Get(bg) }, 0},
		"passed on":    {func(ctx context.Context, f *future) { forkjoin.Async(ctx, nil, f.Join) }, 1},
	} {
		logged(t, name, func(t *testing.T, ctx context.Context, p *forkjoin.Pool, log *testenv.Log) {
			c.use(ctx, forkjoin.Async(ctx, p, panics("bang")))
			time.Sleep(time.Second)
			assert.Equal(t, c.logs, log.Count("panic: bang"))
			assert.Equal(t, c.logs, log.Count("runtime/debug.Stack"))
		})
	}
	logged(t, "in a stage, at Close", func(t *testing.T, ctx context.Context, p *forkjoin.Pool, log *testenv.Log) {
		forkjoin.Then(ctx, resolved(1), func(context.Context, int) (int, error) { panic("bang") })
		require.NoError(t, p.Close())
		assert.Equal(t, 1, log.Count("panic: bang"))
		time.Sleep(time.Second)
		assert.Equal(t, 1, log.Len())
	})
}

func TestAForksErrorInACombinatorIsLoggedUnlessItIsRead(t *testing.T) {
	recovery := func(context.Context, error) (int, error) { return 1, nil }
	for name, c := range map[string]struct {
		use  func(w *task, f *future)
		logs int
	}{
		"unread Then": {func(w *task, f *future) { forkjoin.Then(w.Context(), f, increment) }, 1},
		"unread All":  {func(_ *task, f *future) { forkjoin.All(f) }, 1},
		"read Then":   {func(w *task, f *future) { forkjoin.Then(w.Context(), f, increment).Join(w) }, 0},
		"read All": {func(w *task, f *future) {
			forkjoin.All(forkjoin.Fork(w, fails(errOther)), forkjoin.Then(w.Context(), f, increment)).Join(w)
		}, 0},
		"caught": {func(w *task, f *future) {
			forkjoin.Catch(w.Context(), forkjoin.Then(w.Context(), f, increment), recovery).Join(w)
		}, 0},
		"loser": {func(w *task, f *future) { forkjoin.Any(forkjoin.Then(w.Context(), f, increment), resolved(1)).Join(w) }, 0},
	} {
		logged(t, name, func(t *testing.T, ctx context.Context, p *forkjoin.Pool, log *testenv.Log) {
			assert.NoError(t, p.Do(ctx, func(w *task) error {
				c.use(w, forkjoin.Fork(w, fails(errBoom)))
				return nil
			}))
			assert.Equal(t, c.logs, log.Count("error=boom"))
			assert.Equal(t, c.logs, log.Len())
		})
	}
}

func TestNoPanicIsLostInASplit(t *testing.T) {
	logged(t, "both branches", func(t *testing.T, ctx context.Context, p *forkjoin.Pool, log *testenv.Log) {
		assert.ErrorIs(t, p.Do(ctx, func(w *task) error {
			bothStolen(w, func(*task) { panic(errBoom) }, func(*task) { panic(errOther) })
			return nil
		}), errBoom)
		assert.Equal(t, 1, log.Count("panic: other"))
	})
	// The branch's fork runs while a panic, from this split or from one within, waits to leave.
	for depth := range 2 {
		logged(t, fmt.Sprint("Goexit while unwinding ", depth), func(t *testing.T, ctx context.Context, p *forkjoin.Pool, _ *testenv.Log) {
			defer occupy(p, 2).Open()
			_, err := spawn(p, func(w *task) error {
				forkjoin.Do(w, func(w *task) {
					w.Go(func(*task) error { runtime.Goexit(); return nil })
					if depth > 0 {
						forkjoin.Do(w, func(*task) { panic(errBoom) })
					}
					panic(errBoom)
				})
				return nil
			}).Get(bg)
			assert.ErrorIs(t, err, errBoom)
			assert.ErrorContains(t, err, "Goexit")
		})
	}
}

func TestAPanicIsLoggedIfGoexitEndsItsRunsCaller(t *testing.T) {
	logged(t, "", func(t *testing.T, ctx context.Context, p *forkjoin.Pool, log *testenv.Log) {
		var caller sync.WaitGroup
		caller.Go(func() {
			p.Do(ctx, func(w *task) error {
				forkjoin.Fork(w, panics("bang")).Join(w)
				runtime.Goexit()
				return nil
			})
		})
		caller.Wait()
		assert.Equal(t, 1, log.Count("panic: bang"))
		assert.Equal(t, 1, log.Len())
	})
}

func TestAnErrorsTextHoldsNoLabel(t *testing.T) {
	t.Setenv("GODEBUG", "tracebacklabels=1")
	pprof.Do(bg, pprof.Labels("customer", "c-17"), func(ctx context.Context) {
		_, err := forkjoin.Run(ctx, nil, func(*task) (int, error) {
			assert.Contains(t, string(debug.Stack()), "c-17")
			panic("bang")
		})
		require.ErrorContains(t, err, "outcome_test.go")
		assert.NotContains(t, err.Error(), "c-17")
	})
}

func TestATimedOutWaitForACombinationKeepsNothing(t *testing.T) {
	_, a := forkjoin.NewPromise[int]()
	_, b := forkjoin.NewPromise[int]()
	for name, get := range map[string]func(context.Context) error{
		"Any":    func(ctx context.Context) error { return testenv.ErrOf(forkjoin.Any(a, b).Get(ctx)) },
		"All":    func(ctx context.Context) error { return testenv.ErrOf(forkjoin.All(a, b).Get(ctx)) },
		"nested": func(ctx context.Context) error { return testenv.ErrOf(forkjoin.All(forkjoin.Any(a, b), a).Get(ctx)) },
		"loser": func(ctx context.Context) error {
			forkjoin.Any(forkjoin.Any(a, b), resolved(1))
			return ctx.Err()
		},
	} {
		ctx, cancel := context.WithTimeout(bg, 0)
		const waits = 5000
		before := testenv.LiveHeap()
		for range waits {
			require.True(t, errors.Is(get(ctx), context.DeadlineExceeded))
		}
		assert.Less(t, testenv.LiveHeap()-before, int64(20*waits), name)
		cancel()
	}
	runtime.KeepAlive(a)
	runtime.KeepAlive(b)
}

func TestACombinationOutlivesAWaitThatTimedOut(t *testing.T) {
	ended, cancel := context.WithCancel(bg)
	cancel()
	for name, read := range map[string]func(f *future) (int, error){
		"Get":  func(f *future) (int, error) { return f.Get(ended) },
		"Join": func(f *future) (int, error) { return forkjoin.Run(bg, nil, f.Join) },
		"Done": func(f *future) (int, error) { <-f.Done(); return f.Get(bg) },
		"Any":  func(f *future) (int, error) { return forkjoin.Any(f).Get(ended) },
		"Completed": func(f *future) (int, error) {
			for _, err := range forkjoin.Completed(ended, f) {
				assert.NoError(t, err)
			}
			return f.Get(ended)
		},
	} {
		p, a := forkjoin.NewPromise[int]()
		q, b := forkjoin.NewPromise[int]()
		f := forkjoin.Any(forkjoin.Any(a, b))
		require.ErrorIs(t, testenv.ErrOf(f.Get(ended)), context.Canceled)
		q.Resolve(2)
		p.Resolve(1)
		v, err := read(f)
		assert.NoError(t, err, name)
		assert.Equal(t, 2, v, "%s: the first to succeed wins", name)
	}
}

func TestWaitsThatGiveUpDoNotStrandAnother(t *testing.T) {
	ended, cancel := context.WithCancel(bg)
	cancel()
	for range 300 {
		p, a := forkjoin.NewPromise[int]()
		q, b := forkjoin.NewPromise[int]()
		all := forkjoin.All(forkjoin.Any(a, rejected(errBoom)), b)
		var wg sync.WaitGroup
		wg.Go(func() { all.Get(ended); p.Resolve(1); all.Get(ended) })
		wg.Go(func() { all.Get(ended); all.Get(ended); q.Resolve(2) })
		assertValue(t, []int{1, 2}, all)
		wg.Wait()
	}
}

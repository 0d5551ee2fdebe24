package executor_test

import (
	"context"
	"runtime"
	"runtime/pprof"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A custom context cannot be compared, and package context cannot see through it.
type custom struct {
	context.Context
	_ []int
}

func (custom) Value(any) any { return nil }

// liveContexts returns one context of each kind. Those that can end do so with t.
func liveContexts(t *testing.T) map[string]context.Context {
	timed, cancel := context.WithTimeout(t.Context(), 1000*time.Hour)
	t.Cleanup(cancel)
	return map[string]context.Context{
		"background":    bg,
		"cancellable":   t.Context(),
		"request":       context.WithValue(timed, key{}, 1),
		"WithoutCancel": context.WithoutCancel(timed),
		"custom":        custom{Context: t.Context()},
	}
}

func TestExecuteAllocatesOnlyForAContextOtherThanTheLast(t *testing.T) {
	e := start(t, executor.Fixed(2))
	occupy(t, e, 1) // so that e is never idle
	done := make(chan struct{}, 1)
	fn := func(context.Context) { done <- struct{}{} }
	allocs := func(ctxs ...context.Context) float64 {
		return testing.AllocsPerRun(50, func() {
			for _, ctx := range ctxs {
				if err := e.Execute(ctx, fn); err != nil {
					t.Fatal(err)
				}
				<-done
			}
		})
	}
	other := context.WithValue(bg, key{}, 1)
	for name, ctx := range liveContexts(t) {
		assert.Zero(t, allocs(ctx), name)
		if name != "WithoutCancel" { // whose Value allocates
			assert.LessOrEqual(t, allocs(ctx, other), 2.0, name)
		}
	}
}

func TestQueuedCallTakesAtMost64Bytes(t *testing.T) {
	const n = 20_000
	for name, ctx := range liveContexts(t) {
		for _, onDone := range []func(context.Context, executor.Event){nil, func(context.Context, executor.Event) {}} {
			e := start(t, executor.Config{Core: 1, OnDone: onDone})
			g := occupy(t, e, 1)
			before := testenv.LiveHeap()
			for range n {
				require.NoError(t, e.Execute(ctx, nothing))
			}
			assert.LessOrEqual(t, testenv.LiveHeap()-before, int64(64*n), name)
			g.Open()
			finish(t, e)
		}
	}
}

func TestShortQueueFindsAnEndedTaskAmongManyContexts(t *testing.T) {
	e := start(t, executor.Config{Core: 1, Queue: executor.Bounded(1)})
	defer e.ShutdownNow()
	occupy(t, e, 1)
	for range 200 {
		ctx, cancel := context.WithCancel(bg)
		defer cancel()
		_, err := executor.After(ctx, e, time.Hour, never(t))
		require.NoError(t, err)
	}
	for range 200 {
		ctx, cancel := context.WithCancel(bg)
		_, err := executor.Submit(ctx, e, never(t))
		cancel()
		require.NoError(t, err)
	}
}

func TestTaskHoldsTheContextOfItsRunOpenUntilItHasFinished(t *testing.T) {
	for name, wrap := range map[string]func(context.Context) context.Context{
		"direct":  func(ctx context.Context) context.Context { return ctx },
		"wrapped": func(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, 1) },
	} {
		bubble(t, name, func(t *testing.T) {
			e, p := start(t, executor.Fixed(2)), testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1})
			occupy(t, e, 1)
			g := occupy(t, e, 1)
			var run context.Context
			f, err := forkjoin.Run(t.Context(), p, func(task *forkjoin.Task) (*future, error) {
				run = task.Context()
				return executor.Submit(wrap(run), e, func(ctx context.Context) (int, error) { return 7, ctx.Err() })
			})
			require.NoError(t, err)
			assert.NoError(t, run.Err())
			g.Open()
			assert.Equal(t, 7, get(t, f))
			assert.Error(t, run.Err(), "a busy executor kept the run's context from ending")
		})
	}
}

func TestExecutorForgetsContexts(t *testing.T) {
	for name, c := range map[string]struct{ busy, kept int }{"idle": {0, 0}, "busy": {1, 1}} {
		bubble(t, name, func(t *testing.T) {
			e := start(t, executor.Fixed(2))
			occupy(t, e, c.busy)
			var refs []weak.Pointer[payload]
			for range 200 {
				p := new(payload)
				refs = append(refs, weak.Make(p))
				require.NoError(t, e.Execute(context.WithValue(t.Context(), key{}, p), nothing))
			}
			synctest.Wait()
			runtime.GC()
			kept := 0
			for _, ref := range refs {
				if ref.Value() != nil {
					kept++
				}
			}
			assert.LessOrEqual(t, kept, c.kept)
		})
	}
}

func TestTaskContextOutlivesItsTaskAndKeepsNoExecutor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancel := context.WithCancelCause(bg)
		e, err := executor.New(executor.Fixed(1))
		require.NoError(t, err)
		ref := weak.Make(e)
		var kept context.Context
		require.NoError(t, e.Execute(parent, func(ctx context.Context) { kept = ctx; ctx.Done() }))
		finish(t, e)
		synctest.Wait()
		runtime.GC()
		assert.True(t, ref.Value() == nil)
		assert.NoError(t, kept.Err())
		cancel(errBoom)
		<-kept.Done()
		assert.Same(t, errBoom, context.Cause(kept))
	})
}

// assertLevel checks that n more calls of step keep no memory and no goroutine.
func assertLevel(t *testing.T, n int, step func()) {
	repeat := func(n int) (heap int64, goroutines int) {
		for range n {
			step()
			synctest.Wait()
		}
		return testenv.LiveHeap(), runtime.NumGoroutine()
	}
	heap, goroutines := repeat(100)
	heapAfter, goroutinesAfter := repeat(n)
	assert.Less(t, heapAfter-heap, int64(48*n))
	assert.Less(t, goroutinesAfter-goroutines, 10)
}

func TestLongLivedContextKeepsNothing(t *testing.T) {
	for _, kind := range []string{"cancellable", "custom"} {
		bubble(t, "of closed executors, "+kind, func(t *testing.T) {
			ctx := liveContexts(t)[kind]
			assertLevel(t, 1000, func() {
				e, err := executor.New(unlocked(executor.Fixed(1)))
				require.NoError(t, err)
				get(t, submitIn(t, ctx, e, value(0)))
				finish(t, e)
			})
		})
		bubble(t, "of tasks that call Done, "+kind, func(t *testing.T) {
			ctx, e := liveContexts(t)[kind], start(t, unlocked(executor.Fixed(1)))
			i := 0
			assertLevel(t, 1000, func() {
				if i++; i%200 == 0 {
					runtime.GC()
				}
				assert.Equal(t, i, get(t, submitIn(t, context.WithValue(ctx, key{}, i), e, func(ctx context.Context) (int, error) {
					assert.False(t, testenv.Closed(ctx.Done()))
					return ctx.Value(key{}).(int), nil
				})))
			})
		})
	}
}

func withTimeout(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	return 0, ctx.Err()
}

func TestLongLivedTaskKeepsNothingOfItsChildren(t *testing.T) {
	for name, within := range map[string]func(*testing.T, *executor.Executor, task) *future{
		"the same executor": func(t *testing.T, e *executor.Executor, fn task) *future { return submitIn(t, t.Context(), e, fn) },
		"another executor": func(t *testing.T, _ *executor.Executor, fn task) *future {
			return submitIn(t, t.Context(), start(t, unlocked(executor.Fixed(1))), fn)
		},
		"a run": func(t *testing.T, _ *executor.Executor, fn task) *future {
			p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1, Threads: forkjoin.Threads{Unlocked: true}})
			return forkjoin.Async(t.Context(), p, func(task *forkjoin.Task) (int, error) { return fn(task.Context()) })
		},
	} {
		bubble(t, name, func(t *testing.T) {
			e := start(t, unlocked(executor.Fixed(2)))
			get(t, within(t, e, func(ctx context.Context) (int, error) {
				assertLevel(t, 500, func() {
					get(t, submitIn(t, ctx, e, withTimeout))
					get(t, submitIn(t, context.WithValue(ctx, key{}, 1), e, withTimeout))
				})
				return 0, nil
			}))
		})
	}
}

// useOnce makes an executor, has it run fn, and closes it.
func useOnce(t *testing.T, ctx context.Context, fn task) {
	e, err := executor.New(unlocked(executor.Fixed(1)))
	require.NoError(t, err)
	get(t, submitIn(t, ctx, e, fn))
	require.NoError(t, e.Close())
}

// settledHeap returns the live heap once cleanups that lead to others have run.
func settledHeap() int64 {
	for range 3 {
		var ran atomic.Bool
		runtime.AddCleanup(new(payload), func(ran *atomic.Bool) { ran.Store(true) }, &ran)
		for runtime.GC(); !ran.Load(); {
			runtime.Gosched()
		}
	}
	return testenv.LiveHeap()
}

func TestLiveContextKeepsNothingOfExecutorsWhoseTasksCalledDone(t *testing.T) {
	const n = 1000
	for _, kind := range []string{"cancellable", "custom"} {
		bubble(t, kind, func(t *testing.T) {
			ctx := liveContexts(t)[kind]
			repeat := func(n int) (heap int64, goroutines int) {
				for range n {
					useOnce(t, ctx, withTimeout)
				}
				synctest.Wait()
				return settledHeap(), runtime.NumGoroutine()
			}
			heap, goroutines := repeat(100)
			heapAfter, goroutinesAfter := repeat(n)
			assert.Less(t, heapAfter-heap, int64(32*n))
			assert.Less(t, goroutinesAfter-goroutines, 10)
		})
	}
}

func TestWhatClosedExecutorsLeftListeningHearsOfTheEnd(t *testing.T) {
	for name, listen := range map[string]func(context.Context, func(error)){
		"a channel alone": func(ctx context.Context, heard func(error)) {
			go func(done <-chan struct{}) { <-done; heard(errBoom) }(ctx.Done())
		},
		"AfterFunc": func(ctx context.Context, heard func(error)) { context.AfterFunc(ctx, func() { heard(errBoom) }) },
		"the context": func(ctx context.Context, heard func(error)) {
			ctx.Done()
			go func() {
				<-ctx.Done()
				assert.Equal(t, context.DeadlineExceeded, ctx.Err())
				heard(context.Cause(ctx))
			}()
		},
	} {
		bubble(t, name, func(t *testing.T) {
			ctx, cancel := context.WithTimeoutCause(bg, time.Hour, errBoom)
			defer cancel()
			var heard testenv.Journal[error]
			for range 3 {
				useOnce(t, ctx, func(ctx context.Context) (int, error) { listen(ctx, heard.Add); return 0, nil })
			}
			synctest.Wait()
			settledHeap()
			assert.Zero(t, heard.Len())
			time.Sleep(time.Hour)
			synctest.Wait()
			assert.Equal(t, []error{errBoom, errBoom, errBoom}, heard.All())
		})
	}
}

func TestShutdownNowCancelsUnderAContextThatHasOutlivedAnExecutor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		useOnce(t, t.Context(), withTimeout)
		e := start(t, executor.Fixed(1))
		f := submitIn(t, t.Context(), e, func(ctx context.Context) (int, error) {
			<-ctx.Done()
			return 0, context.Cause(ctx)
		})
		synctest.Wait()
		e.ShutdownNow()
		assert.Same(t, executor.ErrShutdown, errOf(f))
	})
}

func TestResubmittingWithoutCancelBuildsNoChain(t *testing.T) {
	const warm, laps = 200, 3000
	e, done := start(t, unlocked(executor.Fixed(1))), testenv.NewGate()
	origin, cancel := context.WithTimeout(pprof.WithLabels(context.WithValue(bg, key{}, 1), pprof.Labels("k", "v")), time.Hour)
	defer cancel()
	var before int64
	var lap func(context.Context)
	i := 0
	lap = func(ctx context.Context) {
		switch i++; i {
		case warm:
			cancel()
			before = testenv.LiveHeap()
		case warm + laps:
			assert.Less(t, testenv.LiveHeap()-before, int64(16*laps))
			label, _ := pprof.Label(ctx, "k")
			_, timed := ctx.Deadline()
			assert.Equal(t, []any{1, "v", false, nil}, []any{ctx.Value(key{}), label, timed, ctx.Err()})
			done.Open()
			return
		}
		assert.NoError(t, e.Execute(context.WithoutCancel(ctx), lap))
	}
	require.NoError(t, e.Execute(origin, lap))
	done.Wait()
}

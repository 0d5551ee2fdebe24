package executor_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExecuteAllocatesNothing(t *testing.T) {
	for name, cfg := range map[string]executor.Config{
		"Fixed":    executor.Fixed(2),
		"Unlocked": unlocked(executor.Fixed(2)),
		"Single":   executor.Single(),
		"Stealing": executor.WorkStealing(2),
		"LIFO":     {Core: 2, Queue: executor.LIFO(100)},
		"Priority": {Core: 2, Queue: executor.Priority(100)},
	} {
		e := start(t, cfg)
		done := make(chan struct{}, 100)
		fn := func(context.Context) { done <- struct{}{} }
		// The workers' start takes some 50 allocations, and may outlast the warm-up.
		assert.Zero(t, testing.AllocsPerRun(400, func() {
			for range cap(done) {
				if err := e.Execute(bg, fn); err != nil {
					t.Fatal(err)
				}
			}
			for range cap(done) {
				<-done
			}
		}), name)
	}
}

// stockGoroutines has n goroutines exist at once. Go keeps the record of each
// for reuse and never frees it, so up to n later ones add nothing to the heap.
func stockGoroutines(n int) {
	var wg sync.WaitGroup
	release := make(chan struct{})
	for range n {
		wg.Go(func() { <-release })
	}
	close(release)
	wg.Wait()
}

func TestQueueMemoryIsGivenBack(t *testing.T) {
	const n = 20_000
	stockGoroutines(n) // context.AfterFunc starts one for each context that ends
	plain := func(e *executor.Executor) error { return e.Execute(bg, nothing) }
	for name, c := range map[string]struct {
		queue executor.Queue
		add   func(*executor.Executor) error
	}{
		"Unbounded": {executor.Unbounded(), plain},
		"Bounded":   {executor.Bounded(1 << 30), plain},
		"LIFO":      {executor.LIFO(0), plain},
		"Priority":  {executor.Priority(0), plain},
		"Stealing":  {executor.Stealing(), plain},
		"delayed": {executor.Unbounded(), func(e *executor.Executor) error {
			_, err := executor.After(bg, e, time.Second, value(0))
			return err
		}},
		"a context each": {executor.Unbounded(), func(e *executor.Executor) error {
			ctx, cancel := context.WithCancel(bg)
			_, err := executor.Submit(ctx, e, func(ctx context.Context) (int, error) {
				ctx.Done()
				cancel()
				return 0, nil
			})
			return err
		}},
	} {
		bubble(t, name, func(t *testing.T) {
			before := testenv.LiveHeap()
			e := start(t, executor.Config{Core: 1, Queue: c.queue})
			held := get(t, submit(t, e, func(context.Context) (int, error) {
				for range n {
					if err := c.add(e); err != nil {
						return 0, err
					}
				}
				time.Sleep(lag) // their contexts are watched by now
				return int(testenv.LiveHeap() - before), nil
			}))
			time.Sleep(time.Minute)
			assert.Greater(t, held, n*8)
			assert.Less(t, int(testenv.LiveHeap()-before), held/10)
		})
	}
}

func TestCancelledTasksDoNotPileUp(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		get(t, submit(t, e, func(context.Context) (int, error) {
			submit(t, e, value(0))
			defer after(t, e, time.Minute, never(t)).Cancel()
			before := testenv.LiveHeap()
			for range 3000 {
				submit(t, e, never(t)).Cancel()
				after(t, e, time.Hour, never(t)).Cancel()
			}
			assert.Less(t, testenv.LiveHeap()-before, int64(1<<19))
			return 0, nil
		}))
	})
}

type payload [1024]byte

func TestIdleExecutorKeepsNothingOfATask(t *testing.T) {
	using := func(p *payload) func(context.Context) (*payload, error) {
		return func(context.Context) (*payload, error) { return p, nil }
	}
	// Each returns what its caller would still hold.
	for name, use := range map[string]func(*testing.T, *executor.Executor, *payload) (any, error){
		"argument": func(_ *testing.T, e *executor.Executor, p *payload) (any, error) {
			return nil, e.Execute(bg, func(context.Context) { p[0]++ })
		},
		"argument, with the future": func(_ *testing.T, e *executor.Executor, p *payload) (any, error) {
			return executor.Submit(bg, e, func(context.Context) (byte, error) { return p[0], nil })
		},
		"context, with the future": func(_ *testing.T, e *executor.Executor, p *payload) (any, error) {
			return executor.Submit(context.WithValue(bg, key{}, p), e, value(0))
		},
		"panic": func(_ *testing.T, e *executor.Executor, p *payload) (any, error) {
			return nil, e.Execute(bg, func(context.Context) { panic(p) })
		},
		"result": func(_ *testing.T, e *executor.Executor, p *payload) (any, error) {
			_, err := executor.Submit(bg, e, using(p))
			return nil, err
		},
		"result of a child": func(_ *testing.T, e *executor.Executor, p *payload) (any, error) {
			return nil, e.Execute(bg, func(ctx context.Context) {
				_, _ = executor.Submit(ctx, e, using(p))
				f, _ := executor.Submit(ctx, e, using(p))
				_ = errOf(f)
			})
		},
		"input of a stage": func(_ *testing.T, e *executor.Executor, p *payload) (any, error) {
			f, err := executor.Submit(bg, e, using(p))
			return executor.Then(bg, e, f, func(context.Context, *payload) (int, error) { return 0, nil }), err
		},
		"cancelled timer": func(t *testing.T, e *executor.Executor, p *payload) (any, error) {
			after(t, e, time.Minute, value(0))
			f, err := executor.After(bg, e, time.Hour, using(p))
			f.Cancel()
			return f, err
		},
		"cancelled series": func(_ *testing.T, e *executor.Executor, p *payload) (any, error) {
			f, err := e.AtFixedRate(bg, 0, time.Hour, func(context.Context) error { p[0]++; return nil })
			synctest.Wait()
			f.Cancel()
			return f, err
		},
	} {
		for _, cfg := range []executor.Config{executor.Fixed(1), executor.WorkStealing(1)} {
			bubble(t, name, func(t *testing.T) {
				p := new(payload)
				ref := weak.Make(p)
				kept, err := use(t, start(t, cfg), p)
				require.NoError(t, err)
				synctest.Wait()
				runtime.GC()
				assert.True(t, ref.Value() == nil)
				runtime.KeepAlive(kept)
			})
		}
	}
}

func TestLiveContextDoesNotKeepAClosedExecutor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, err := executor.New(executor.Fixed(1))
		require.NoError(t, err)
		ref := weak.Make(e)
		get(t, submitIn(t, t.Context(), e, value(0)))
		finish(t, e)
		synctest.Wait()
		runtime.GC()
		assert.True(t, ref.Value() == nil)
	})
}

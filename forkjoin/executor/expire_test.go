package executor_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lag is how long a task that nobody waits for may outlast its context.
const lag = 20 * time.Millisecond

func TestAcceptedExecuteRunsThoughItsContextHasEnded(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		e, events := observed(t, cfg)
		var wg sync.WaitGroup
		// From a task, so that a Stealing executor uses its deque.
		get(t, submit(t, e, func(context.Context) (int, error) {
			ctx, cancel := context.WithCancelCause(bg)
			for _, opts := range [][]executor.Option{nil, {executor.WithName("named")}} {
				wg.Add(1)
				assert.NoError(t, e.Execute(ctx, func(ctx context.Context) {
					defer wg.Done()
					assert.True(t, testenv.Closed(ctx.Done()))
					assert.Same(t, errBoom, context.Cause(ctx))
				}, opts...))
			}
			cancel(errBoom)
			time.Sleep(time.Hour)
			return 0, nil
		}))
		wg.Wait()
		assert.EqualValues(t, 3, finish(t, e).Completed)
		for _, ev := range events.All() {
			assert.True(t, ev.Started)
		}
	})
}

func TestExecuteWhoseContextHasEndedKeepsItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 1, Queue: executor.Bounded(1)})
		occupy(t, e, 1)
		ctx, cancel := context.WithCancel(bg)
		require.NoError(t, e.Execute(ctx, nothing))
		cancel()
		time.Sleep(time.Hour)
		assert.ErrorIs(t, e.Execute(bg, nothing), executor.ErrRejected)
		assert.Len(t, e.ShutdownNow(), 1)
	})
}

func TestWaiterLearnsAtOnceThatItsTaskIsDropped(t *testing.T) {
	for name, wait := range map[string]func(*testing.T, *future) error{
		"Get":  func(_ *testing.T, f *future) error { return errOf(f) },
		"Done": func(_ *testing.T, f *future) error { <-f.Done(); return errOf(f) },
		"All":  func(_ *testing.T, f *future) error { return errOf(forkjoin.All(f)) },
		"Any":  func(_ *testing.T, f *future) error { return errOf(forkjoin.Any(f)) },
		"Completed": func(_ *testing.T, f *future) (err error) {
			for _, err = range forkjoin.Completed(bg, f) {
			}
			return err
		},
		"Join": func(t *testing.T, f *future) error {
			return testenv.ErrOf(forkjoin.Run(bg, testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1}), f.Join))
		},
		"another executor's task": func(t *testing.T, f *future) error { return errOf(submit(t, start(t, executor.Fixed(1)), f.Get)) },
	} {
		for _, late := range []time.Duration{0, 2} {
			bubble(t, name, func(t *testing.T) {
				e, began := start(t, executor.Fixed(1)), time.Now()
				occupy(t, e, 1)
				ctx, cancel := context.WithTimeout(bg, 1)
				defer cancel()
				f := submitIn(t, ctx, e, never(t))
				time.Sleep(late)
				assert.ErrorIs(t, wait(t, f), context.DeadlineExceeded)
				assert.Equal(t, max(late, 1), time.Since(began))
			})
		}
	}
}

func TestTaskThatNobodyAwaitsIsDroppedSoonWithNoWorkerFree(t *testing.T) {
	for _, queue := range []executor.Queue{executor.Unbounded(), executor.LIFO(0), executor.Priority(0), executor.Stealing()} {
		synctest.Test(t, func(t *testing.T) {
			e, events := observed(t, executor.Config{Core: 1, Queue: queue})
			get(t, submit(t, e, func(context.Context) (int, error) {
				dropped := 0
				for _, queued := range []time.Duration{0, time.Millisecond, 11 * time.Millisecond, time.Hour} {
					ctx, cancel := context.WithCancelCause(bg)
					for range 300 {
						submitIn(t, ctx, e, never(t))
						dropped++
					}
					time.Sleep(queued)
					cancel(errBoom)
					time.Sleep(lag)
					s := e.Stats()
					assert.Equal(t, [2]int64{0, int64(dropped)}, [2]int64{s.Queued, s.Cancelled})
					assert.Equal(t, dropped, events.Len())
				}
				for _, ev := range events.All() {
					assert.ErrorIs(t, ev.Err, errBoom)
				}
				return 0, nil
			}))
		})
	}
}

// A shy context counts the calls of Done, without which nothing can register with it.
type shy struct {
	context.Context
	asked *atomic.Int32
}

func (c shy) Done() <-chan struct{} {
	c.asked.Add(1)
	return c.Context.Done()
}

func TestTaskThatStartsSoonRegistersNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, asked := start(t, executor.Fixed(1)), new(atomic.Int32)
		g := occupy(t, e, 1)
		for range 10 {
			require.NoError(t, e.Execute(shy{t.Context(), asked}, nothing))
			submitIn(t, shy{t.Context(), asked}, e, func(ctx context.Context) (int, error) { return 0, ctx.Err() })
		}
		time.Sleep(time.Millisecond)
		g.Open()
		assert.EqualValues(t, 21, finish(t, e).Completed)
		assert.Zero(t, asked.Load())
	})
}

package executor_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWaitsIncludeTimeHeldByBlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, events := observed(t, executor.Config{Core: 1, Queue: executor.Bounded(1), OnFull: executor.Block})
		for range 52 {
			go submit(t, e, sleeper(10*time.Millisecond, nil))
		}
		assert.EqualValues(t, 50, atRest(e).Blocked)
		time.Sleep(255 * time.Millisecond)
		s := e.Stats()
		assert.EqualValues(t, 25, s.Blocked)
		assert.Equal(t, 255*time.Millisecond, s.OldestQueued)

		time.Sleep(time.Second)
		s = finish(t, e)
		assert.Zero(t, s.Blocked)
		assert.GreaterOrEqual(t, s.QueueWait.Quantile(0.5), 250*time.Millisecond)
		require.Equal(t, 52, events.Len())
		for i, ev := range events.All() {
			assert.Equal(t, time.Duration(i)*10*time.Millisecond, ev.Waited)
		}
	})
}

func TestWaitsIncludeTasksThatNeverStart(t *testing.T) {
	for name, cfg := range map[string]executor.Config{
		"expired in the queue": {Core: 1, Queue: executor.LIFO(0)},
		"given up by Block":    {Core: 1, Queue: executor.Handoff(), OnFull: executor.Block},
	} {
		bubble(t, name, func(t *testing.T) {
			e := start(t, cfg)
			occupy(t, e, 1)
			ctx, cancel := context.WithTimeout(bg, 200*time.Millisecond)
			defer cancel()
			for range 20 {
				go func() { _, _ = executor.Submit(ctx, e, never(t)) }()
			}
			time.Sleep(time.Second)
			s := e.Stats()
			assert.Zero(t, s.Blocked)
			assert.GreaterOrEqual(t, s.QueueWait.Quantile(0.5), 200*time.Millisecond)
			assert.Less(t, s.QueueWait.Quantile(1), 400*time.Millisecond)
		})
	}
}

func TestOldestQueuedFollowsTheQueue(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		for range 200 { // from here on, waits are sampled
			get(t, submit(t, e, value(0)))
		}
		time.Sleep(time.Hour)
		get(t, submit(t, e, func(context.Context) (int, error) {
			var fs []*future
			for i := range 5 {
				fs = append(fs, submit(t, e, never(t), executor.WithPriority(i)))
				time.Sleep(time.Second)
			}
			for i, f := range fs {
				assert.Equal(t, time.Duration(5-i)*time.Second, e.Stats().OldestQueued)
				f.Cancel()
			}
			assert.Zero(t, e.Stats().OldestQueued)
			return 0, nil
		}))
	})
}

func TestCoreTimeoutRetiresEveryWorker(t *testing.T) {
	eachKind(t, 3, func(t *testing.T, cfg executor.Config) {
		cfg.CoreTimeout, cfg.KeepAlive = true, time.Minute
		e := start(t, cfg)
		for range 2 {
			g := occupy(t, e, 3)
			queued := submit(t, e, value(1))
			time.Sleep(time.Hour)
			g.Open()
			assert.Equal(t, 1, get(t, queued))
			time.Sleep(time.Minute - 1)
			assert.EqualValues(t, 3, atRest(e).Workers)
			time.Sleep(time.Nanosecond)
			assert.Zero(t, atRest(e).Workers)
		}
	})
}

func TestCloseWaitsForATaskThatItsCallerRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, g, _ := full(t, executor.CallerRuns)
		go submit(t, e, sleeper(time.Minute, nil))
		synctest.Wait()
		g.Open()
		e.Shutdown()
		synctest.Wait()
		assert.False(t, e.IsTerminated())
		began := time.Now()
		assert.EqualValues(t, 3, finish(t, e).Completed)
		assert.Equal(t, time.Minute, time.Since(began))
	})
}

func TestCloseFromATaskThatItsCallerRunsIsADeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, _, _ := full(t, executor.CallerRuns)
		inner, _, _ := full(t, executor.CallerRuns)
		other, g, _ := full(t, executor.CallerRuns)
		go submit(t, other, sleeper(time.Minute, nil))
		synctest.Wait()
		g.Open()
		var descend func(depth int)
		descend = func(depth int) {
			if depth > 0 {
				descend(depth - 1)
				return
			}
			assert.NoError(t, other.Close(), "its task is on another goroutine")
			assert.ErrorIs(t, inner.Close(), forkjoin.ErrDeadlock)
			assert.ErrorIs(t, e.Close(), forkjoin.ErrDeadlock)
		}
		require.NoError(t, e.Execute(bg, func(context.Context) {
			assert.NoError(t, inner.Execute(bg, func(context.Context) { descend(300) }))
		}))
		assert.True(t, other.IsTerminated())
	})
}

// A watchedQueue is full of tasks that each have their own context.
type watchedQueue struct {
	e       *executor.Executor
	cancels []context.CancelFunc
}

func fillWithContexts(tb testing.TB, cfg executor.Config, n int) watchedQueue {
	e, err := executor.New(cfg)
	require.NoError(tb, err)
	q, started := watchedQueue{e: e}, make(chan struct{})
	require.NoError(tb, e.Execute(bg, func(ctx context.Context) {
		close(started)
		<-ctx.Done()
	}))
	<-started
	for i := range n {
		ctx, cancel := context.WithCancel(bg)
		q.cancels = append(q.cancels, cancel)
		_, err := executor.Submit(ctx, e, value(0), executor.WithPriority(i%7))
		require.NoError(tb, err)
	}
	tb.Cleanup(func() {
		e.ShutdownNow()
		assert.NoError(tb, e.Close())
		for _, cancel := range q.cancels {
			cancel()
		}
	})
	return q
}

func TestEndedTaskGivesUpItsPlaceInALongQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := fillWithContexts(t, executor.Config{Core: 1, Queue: executor.Bounded(200)}, 200)
		q.cancels[63]()
		assert.NoError(t, q.e.Execute(bg, nothing), "at once, among the oldest")
		q.cancels[199]()
		time.Sleep(lag)
		assert.NoError(t, q.e.Execute(bg, nothing))
		assert.ErrorIs(t, q.e.Execute(bg, nothing), executor.ErrRejected)
	})
}

// BenchmarkFullQueue shows whether a submission to a full queue costs more when
// that is long. The tasks keep their own contexts, except under DiscardOldest.
func BenchmarkFullQueue(b *testing.B) {
	for kind, queue := range map[string]func(int) executor.Queue{
		"Bounded": executor.Bounded, "LIFO": executor.LIFO, "Priority": executor.Priority,
	} {
		for _, policy := range []string{"Abort", "Discard", "DiscardOldest"} {
			for _, n := range []int{100, 100_000} {
				b.Run(fmt.Sprint(kind, "/", policy, "/", n), func(b *testing.B) {
					q := fillWithContexts(b, executor.Config{Core: 1, Queue: queue(n), OnFull: stockPolicies[policy]}, n)
					for i := 0; b.Loop(); i++ {
						_ = q.e.Execute(bg, nothing, executor.WithPriority(i%7))
					}
				})
			}
		}
	}
}

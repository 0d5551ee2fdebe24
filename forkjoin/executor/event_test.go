package executor_test

import (
	"context"
	"fmt"
	"math"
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

// observed starts an executor that keeps its events in a journal.
func observed(t *testing.T, cfg executor.Config) (*executor.Executor, *journal[executor.Event]) {
	events := new(journal[executor.Event])
	cfg.OnDone = func(_ context.Context, ev executor.Event) { events.Add(ev) }
	return start(t, cfg), events
}

func sleeper(d time.Duration, err error) task {
	return func(context.Context) (int, error) {
		time.Sleep(d)
		return 0, err
	}
}

func TestEventsTimeEachWayOfRunning(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		e, events := observed(t, cfg)
		get(t, submit(t, e, func(ctx context.Context) (int, error) {
			child := submit(t, e, sleeper(2, errBoom), executor.WithName("inline"))
			assert.NoError(t, e.Execute(bg, func(context.Context) { time.Sleep(8 * time.Nanosecond) }))
			time.Sleep(time.Nanosecond)
			assert.Same(t, errBoom, errOf(child))
			time.Sleep(4 * time.Nanosecond)
			return 0, nil
		}, executor.WithName("parent")))
		after(t, e, time.Hour, sleeper(16, nil), executor.WithName("delayed"))
		finish(t, e)
		assert.ElementsMatch(t, []executor.Event{
			{Name: "inline", Started: true, Waited: 1, Ran: 2, Err: errBoom},
			{Name: "parent", Started: true, Ran: 7},
			{Started: true, Waited: 7, Ran: 8},
			{Name: "delayed", Started: true, Ran: 16},
		}, events.All())
	})
}

func TestEventsOfTasksThatNeverStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, events := observed(t, executor.Config{Core: 1, Queue: executor.Bounded(4), OnFull: executor.DiscardOldest})
		g := occupy(t, e, 1)
		brief, cancel := context.WithTimeout(bg, 3*time.Second)
		defer cancel()
		require.NoError(t, e.Execute(bg, nothing))
		cancelled := submit(t, e, never(t), executor.WithName("cancelled"))
		submitIn(t, brief, e, never(t), executor.WithName("expired"))
		require.NoError(t, e.Execute(bg, nothing))
		after(t, e, time.Hour, never(t), executor.WithName("delayed"))
		time.Sleep(time.Second)
		submit(t, e, never(t), executor.WithName("last"))
		time.Sleep(time.Second)
		cancelled.Cancel()
		time.Sleep(2 * time.Second)
		e.ShutdownNow()
		assert.Error(t, e.Execute(bg, nothing), "refused, so it has no event")
		synctest.Wait()
		assert.Equal(t, []executor.Event{
			{Waited: time.Second, Err: executor.ErrDiscarded},
			{Name: "cancelled", Waited: 2 * time.Second, Err: context.Canceled},
			{Name: "expired", Waited: 3 * time.Second, Err: context.DeadlineExceeded},
			{Waited: 4 * time.Second, Err: executor.ErrShutdown},
			{Name: "last", Waited: 3 * time.Second, Err: executor.ErrShutdown},
			{Name: "delayed", Err: executor.ErrShutdown},
		}, events.All())
		g.Open()
	})
}

func TestEventsMatchTheCountsUnderEveryPolicy(t *testing.T) {
	for name, policy := range stockPolicies {
		t.Run(name, func(t *testing.T) {
			e, events := observed(t, executor.Config{Core: 1, Max: 3, Queue: executor.Bounded(2), OnFull: policy})
			_, err := e.AtFixedRate(bg, 0, time.Microsecond, func(context.Context) error { return nil })
			require.NoError(t, err)
			var accepted journal[string]
			var wg sync.WaitGroup
			for submitter := range 4 {
				wg.Go(func() {
					for i := range scaled(400) {
						name := fmt.Sprint(submitter, "/", i)
						if f, err := executor.Submit(bg, e, value(0), executor.WithName(name)); err == nil {
							if accepted.Add(name); i%3 == 0 {
								f.Cancel()
							}
						}
						_ = e.Execute(bg, nothing)
						executor.Then(bg, e, resolved(0), increment)
					}
				})
			}
			wg.Wait()
			s := finish(t, e)
			var started int64
			names, want := map[string]int{}, map[string]int{}
			for _, ev := range events.All() {
				if names[ev.Name]++; ev.Started {
					started++
				}
			}
			delete(names, "")
			for _, name := range accepted.All() {
				want[name] = 1
			}
			assert.Equal(t, want, names)
			assert.Equal(t, []int64{s.Accepted, s.Completed}, []int64{int64(events.Len()), started})
		})
	}
}

func TestEventCarriesAPanicAndTheSubmittersContext(t *testing.T) {
	for want, fail := range failures {
		var got journal[string]
		e := start(t, executor.Config{Core: 1, OnDone: func(ctx context.Context, ev executor.Event) {
			assert.ErrorContains(t, ev.Err, want)
			got.Add(fmt.Sprint(ctx.Value(key{})))
		}})
		require.NoError(t, e.Execute(bg, func(context.Context) { fail() }))
		submitIn(t, context.WithValue(bg, key{}, "mine"), e, func(context.Context) (int, error) { fail(); return 0, nil })
		finish(t, e)
		assert.Equal(t, []string{"<nil>", "mine"}, got.All())
	}
}

// endings are the ways in which a task named "it" can end, on an executor with
// one worker, a queue of one, and CallerRuns.
var endings = map[string]func(*testing.T, *executor.Executor){
	"Execute": func(t *testing.T, e *executor.Executor) {
		require.NoError(t, e.Execute(bg, nothing, executor.WithName("it")))
	},
	"Submit": func(t *testing.T, e *executor.Executor) {
		assert.Equal(t, 1, get(t, submit(t, e, value(1), executor.WithName("it"))))
	},
	"run by its waiter": func(t *testing.T, e *executor.Executor) {
		assert.Equal(t, 1, get(t, submit(t, e, func(ctx context.Context) (int, error) {
			return call(ctx, e, value(1), executor.WithName("it"))
		})))
	},
	"run by its caller": func(t *testing.T, e *executor.Executor) {
		defer occupy(t, e, 1).Open()
		submit(t, e, value(0))
		assert.Equal(t, 1, get(t, submit(t, e, value(1), executor.WithName("it"))))
	},
	"cancelled": func(t *testing.T, e *executor.Executor) {
		assert.True(t, after(t, e, time.Hour, never(t), executor.WithName("it")).Cancel())
	},
}

// eachEnding ends a task in each way, with hook as its OnDone, and then calls check.
func eachEnding(t *testing.T, hook func(*testing.T, *executor.Executor), check func(*testing.T, *executor.Executor, *testenv.Log)) {
	for name, end := range endings {
		bubble(t, name, func(t *testing.T) {
			var log testenv.Log
			var calls atomic.Int64
			var e *executor.Executor
			e = start(t, executor.Config{
				Core: 1, Queue: executor.Bounded(1), OnFull: executor.CallerRuns, Logger: log.Logger(),
				OnDone: func(_ context.Context, ev executor.Event) {
					if calls.Add(1); ev.Name == "it" {
						hook(t, e)
					}
				},
			})
			end(t, e)
			synctest.Wait()
			check(t, e, &log)
			assert.Equal(t, finish(t, e).Accepted, calls.Load())
		})
	}
}

func TestOnDoneMayCallTheExecutor(t *testing.T) {
	eachEnding(t, func(t *testing.T, e *executor.Executor) {
		assert.Positive(t, e.Stats().Accepted)
		assert.Equal(t, 2, get(t, submit(t, e, value(2))))
		assert.ErrorIs(t, e.Close(), forkjoin.ErrDeadlock)
	}, func(t *testing.T, e *executor.Executor, _ *testenv.Log) {
		assert.True(t, e.IsTerminated())
	})
}

func TestOnDoneThatPanicsOrExitsLosesNothing(t *testing.T) {
	for want, fail := range failures {
		eachEnding(t, func(*testing.T, *executor.Executor) { fail() }, func(t *testing.T, e *executor.Executor, log *testenv.Log) {
			assert.Equal(t, 1, log.Count("OnDone panicked"))
			assert.Contains(t, log.String(), want)
			for _, end := range endings {
				end(t, e)
				synctest.Wait()
			}
			assert.Zero(t, e.Stats().Failed)
		})
	}
}

func TestTerminationWaitsForOnDone(t *testing.T) {
	eachEnding(t, func(*testing.T, *executor.Executor) { time.Sleep(time.Minute) }, func(t *testing.T, e *executor.Executor, _ *testenv.Log) {
		began := time.Now()
		require.NoError(t, e.Close())
		assert.Equal(t, time.Minute, time.Since(began))
	})
}

func TestSlowOnDoneNeitherRefusesNorHoldsUpAHandoff(t *testing.T) {
	for max, want := range map[int]time.Duration{1: time.Second, 2: 0} {
		synctest.Test(t, func(t *testing.T) {
			e := start(t, executor.Config{Max: max, Queue: executor.Handoff(), OnDone: func(context.Context, executor.Event) {
				time.Sleep(time.Second)
			}})
			began := time.Now()
			get(t, submit(t, e, value(0)))
			synctest.Wait()
			get(t, submit(t, e, value(0)))
			assert.Equal(t, want, time.Since(began))
		})
	}
}

func TestSlowOnDoneKeepsUpWithDrops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		e := start(t, executor.Config{Core: 1, Queue: executor.Handoff(), OnFull: executor.Discard,
			OnDone: func(context.Context, executor.Event) {
				time.Sleep(time.Second)
				calls.Add(1)
			}})
		occupy(t, e, 1)
		for range 5000 {
			require.NoError(t, e.Execute(bg, nothing))
		}
		time.Sleep(1300 * time.Second)
		assert.EqualValues(t, 5000, calls.Load())
	})
}

var submissions = map[string]func(*executor.Executor){
	"Execute": func(e *executor.Executor) { _ = e.Execute(bg, nothing) },
	"named":   func(e *executor.Executor) { _ = e.Execute(bg, nothing, executor.WithName("it")) },
	"Submit":  func(e *executor.Executor) { _, _ = executor.Submit(bg, e, value(0)) },
}

func TestOnDoneAddsNoAllocation(t *testing.T) {
	for name, add := range submissions {
		allocs := func(onDone func(context.Context, executor.Event)) float64 {
			e := start(t, executor.Config{Core: 1, OnDone: onDone})
			defer e.Close()
			const batch = 200
			total := testing.AllocsPerRun(10, func() {
				for range batch {
					add(e)
				}
				get(t, submit(t, e, value(0))) // so that the worker's share is counted
			})
			return math.Round(total / batch)
		}
		assert.Equal(t, allocs(nil), allocs(func(context.Context, executor.Event) {}), name)
	}
}

// BenchmarkOnDone shows what OnDone adds to a task, in bursts on one worker.
func BenchmarkOnDone(b *testing.B) {
	for name, add := range submissions {
		for _, hook := range []func(context.Context, executor.Event){nil, func(context.Context, executor.Event) {}} {
			b.Run(fmt.Sprint(name, "/set=", hook != nil), func(b *testing.B) {
				e, err := executor.New(executor.Config{Core: 1, OnDone: hook})
				require.NoError(b, err)
				defer e.Close()
				b.ReportAllocs()
				for i := range b.N {
					if add(e); i%5000 == 0 {
						_, _ = call(bg, e, value(0))
					}
				}
			})
		}
	}
}

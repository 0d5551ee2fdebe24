package executor_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// failures are the two ways out of a function other than returning, by a word
// of the report that each should cause.
var failures = map[string]func(){"bang": func() { panic("bang") }, "Goexit": runtime.Goexit}

func TestPanicFailsTheFutureOrElseIsLogged(t *testing.T) {
	for want, fail := range failures {
		eachKind(t, 2, func(t *testing.T, cfg executor.Config) {
			var log testenv.Log
			cfg.Name, cfg.Logger = "mail", log.Logger()
			e := start(t, cfg)
			var p *forkjoin.PanicError
			require.ErrorAs(t, errOf(submit(t, e, func(context.Context) (int, error) { fail(); return 0, nil })), &p)
			assert.ErrorContains(t, p, want)
			assert.Contains(t, string(p.Stack), "worker_test.go")
			assert.Empty(t, log.All())

			require.NoError(t, e.Execute(bg, func(ctx context.Context) {
				assert.NoError(t, e.Execute(ctx, func(context.Context) { fail() }, executor.WithName("send")))
				fail()
			}))
			s := atRest(e)
			assert.Equal(t, []int64{2, 0, 3}, []int64{s.Workers, s.Active, s.Failed})
			require.Len(t, log.All(), 2)
			for _, line := range log.All() {
				assert.Contains(t, line, want)
				assert.Contains(t, line, "executor=mail")
			}
			assert.Contains(t, log.String(), "task=send")
			occupy(t, e, 2)
		})
	}
}

func TestFailureInATaskThatItsWaiterRuns(t *testing.T) {
	for want, fail := range failures {
		eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
			e := start(t, cfg)
			var child *future
			parent := submit(t, e, func(context.Context) (int, error) {
				child = submit(t, e, func(context.Context) (int, error) { fail(); return 0, nil })
				_ = errOf(child)
				return 0, nil
			})
			assert.Equal(t, want == "Goexit", errOf(parent) != nil, "only Goexit ends the waiter too")
			assert.ErrorContains(t, errOf(child), want)
			assert.Equal(t, 1, get(t, submit(t, e, value(1))))
		})
	}
}

func TestHooksBracketEachWorkersLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events journal[string]
		cfg := executor.Cached()
		cfg.Threads.OnStart = func(int) { events.Add("start") }
		cfg.Threads.OnStop = func(int) { events.Add("stop") }
		e := start(t, cfg)
		get(t, submit(t, e, events.task("first")))
		time.Sleep(time.Hour)
		require.NoError(t, e.Execute(bg, func(context.Context) { runtime.Goexit() }))
		synctest.Wait()
		get(t, submit(t, e, events.task("second")))
		finish(t, e)
		assert.Equal(t, []string{"start", "first", "stop", "start", "stop", "start", "second", "stop"}, events.All())
	})
}

func TestHookThatPanicsOrExitsIsLogged(t *testing.T) {
	for want, fail := range failures {
		hook := func(int) { fail() }
		for name, threads := range map[string]forkjoin.Threads{"OnStart": {OnStart: hook}, "OnStop": {OnStop: hook}} {
			bubble(t, name+"/"+want, func(t *testing.T) {
				var log testenv.Log
				e := start(t, executor.Config{Core: 1, Max: 2, Queue: executor.Handoff(), Threads: threads, Logger: log.Logger()})
				for range 3 {
					occupy(t, e, 2).Open()
					time.Sleep(time.Nanosecond)
					assert.EqualValues(t, 1, atRest(e).Workers)
				}
				finish(t, e)
				assert.Contains(t, log.String(), name)
				assert.Contains(t, log.String(), want)
			})
		}
	}
}

func TestHooksMayCallTheExecutor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var e *executor.Executor
		e = start(t, executor.Config{Core: 1, Threads: forkjoin.Threads{
			OnStart: func(int) { assert.NoError(t, e.Execute(bg, nothing)) },
			OnStop:  func(int) { assert.ErrorIs(t, e.Close(), forkjoin.ErrDeadlock) },
		}})
		get(t, submit(t, e, value(0)))
		assert.EqualValues(t, 2, finish(t, e).Completed)
	})
}

func TestSlowHookDoesNotHoldUpAnIdleWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := newGate(t)
		e := start(t, executor.Config{Core: 2, Threads: forkjoin.Threads{OnStart: func(worker int) {
			if worker == 1 {
				slow.Wait()
			}
		}}})
		var fs []*future
		for i := range 3 {
			fs = append(fs, submit(t, e, value(i)))
			synctest.Wait()
		}
		assert.True(t, testenv.Settled(fs[2]))
	})
}

func TestCachedStopsAtTheThreadBudget(t *testing.T) {
	const budget = 50
	testenv.LimitThreads(t, budget)
	e := start(t, executor.Cached())
	g := occupy(t, e, budget)
	for range scaled(20_000) {
		if err := e.Execute(bg, nothing); !errors.Is(err, executor.ErrRejected) {
			t.Fatal("not refused:", err)
		}
	}
	assert.ErrorContains(t, e.Execute(bg, nothing), "SetThreadBudget")
	_, err := executor.New(executor.Cached())
	assert.ErrorContains(t, err, "SetThreadBudget")

	g.Open()
	finish(t, e)
	occupy(t, start(t, executor.Fixed(budget)), budget)
}

func TestUnlockedCachedNeedsNoThreads(t *testing.T) {
	testenv.LimitThreads(t, 0)
	n := scaled(20_000)
	if testenv.Race {
		n /= 10 // it spends much memory on each goroutine
	}
	e := start(t, unlocked(executor.Cached()))
	occupy(t, e, n).Open()
	s := finish(t, e)
	assert.Equal(t, []int64{int64(n), int64(n), math.MaxInt}, []int64{s.Completed, s.PeakWorkers, s.Max})
}

func TestCoreThreadsAreSetAside(t *testing.T) {
	testenv.LimitThreads(t, 5)
	fixed, cached := start(t, executor.Fixed(3)), start(t, executor.Cached())
	occupy(t, cached, 2)
	assert.ErrorIs(t, cached.Execute(bg, nothing), executor.ErrRejected)
	assert.ErrorContains(t, fixed.Resize(4, 4), "budget")
	occupy(t, fixed, 3)
}

func TestBlockedSubmitterGetsInWhenTheBudgetIsSpent(t *testing.T) {
	testenv.LimitThreads(t, 2)
	synctest.Test(t, func(t *testing.T) {
		cfg := executor.Cached()
		cfg.OnFull = executor.Block
		e := start(t, cfg)
		time.AfterFunc(time.Second, occupy(t, e, 2).Open)
		assert.Equal(t, 1, get(t, submit(t, e, value(1))))
		assert.EqualValues(t, 2, e.Stats().PeakWorkers)
	})
}

func TestManyTasksWaitOnOnePromise(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Fixed(4))
		p, answer := forkjoin.NewPromise[int]()
		n := scaled(20_000)
		for range n {
			submit(t, e, answer.Get)
		}
		synctest.Wait()
		p.Resolve(1)
		s := finish(t, e)
		assert.Equal(t, []int64{int64(n), 4}, []int64{s.Completed, s.PeakWorkers})
	})
}

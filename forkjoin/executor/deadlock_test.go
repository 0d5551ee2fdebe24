package executor_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cycle returns the members of a deadlock as "pool/task".
func cycle(t *testing.T, err error) (members []string) {
	t.Helper()
	var d *forkjoin.DeadlockError
	require.ErrorAs(t, err, &d)
	require.ErrorIs(t, err, forkjoin.ErrDeadlock)
	for _, info := range d.Cycle {
		members = append(members, info.Pool+"/"+info.Name)
	}
	return members
}

// onlyError returns the error of the one future that fails.
func onlyError(t *testing.T, fs ...*future) error {
	t.Helper()
	var errs []error
	for _, f := range fs {
		if err := errOf(f); err != nil {
			errs = append(errs, err)
		}
	}
	require.Len(t, errs, 1)
	return errs[0]
}

// calling returns a task that submits a named one to e, and waits for it.
func calling(e *executor.Executor, name string) task {
	return func(ctx context.Context) (int, error) { return call(ctx, e, value(1), executor.WithName(name)) }
}

func TestWaitInSingleIsADeadlock(t *testing.T) {
	for _, cfg := range []executor.Config{executor.Single(), unlocked(executor.Single())} {
		synctest.Test(t, func(t *testing.T) {
			e := start(t, named("s", cfg))
			err := errOf(submit(t, e, calling(e, "child"), executor.WithName("parent")))
			assert.Equal(t, []string{"s/parent", "s/child"}, cycle(t, err))
			assert.ErrorContains(t, err, "deadlock_test.go")
			assert.EqualValues(t, 1, finish(t, e).Completed, "the child runs in its turn")
		})
	}
}

func TestWaitInSingleForADelayedTaskOrStageIsADeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Single())
		get(t, submit(t, e, func(ctx context.Context) (int, error) {
			late, err := executor.After(ctx, e, time.Second, value(1))
			assert.ErrorIs(t, errOf(late), forkjoin.ErrDeadlock)
			assert.ErrorIs(t, errOf(executor.Then(ctx, e, late, increment)), forkjoin.ErrDeadlock)
			assert.ErrorIs(t, errOf(forkjoin.All(late)), forkjoin.ErrDeadlock)
			return 0, err
		}))
	})
}

func TestRingOfOrderedExecutorsIsReportedOnce(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		for _, n := range []int{2, 3, 20} {
			synctest.Test(t, func(t *testing.T) {
				var es []*executor.Executor
				var want []string
				for i := range n {
					es = append(es, start(t, named(fmt.Sprint(i), executor.Single())))
					want = append(want, fmt.Sprint(i, "/outer"), fmt.Sprint(i, "/inner"))
				}
				g := newGate(t)
				var fs []*future
				for i, e := range es {
					fs = append(fs, submit(t, e, g.before(calling(es[(i+1)%n], "inner")), executor.WithName("outer")))
				}
				synctest.Wait()
				g.Open()
				assert.ElementsMatch(t, want, cycle(t, onlyError(t, fs...)))
			})
		}
	})
}

func TestTwoFullExecutorsThatWaitForEachOtherFinish(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, cfg executor.Config) {
		a, b := start(t, cfg), start(t, cfg)
		g := newGate(t)
		var fs []*future
		for range 2 {
			fs = append(fs, submit(t, a, g.before(calling(b, ""))), submit(t, b, g.before(calling(a, ""))))
		}
		synctest.Wait()
		g.Open()
		for _, f := range fs {
			assert.Equal(t, 1, get(t, f))
		}
		assert.Equal(t, [2]int64{2, 2}, [2]int64{a.Stats().PeakWorkers, b.Stats().PeakWorkers})
	})
}

// standoff makes a task of a and one of b each wait for a task of the other.
func standoff(t *testing.T, a, b *executor.Executor) (f1, f2 *future) {
	g := newGate(t)
	f1, f2 = submit(t, a, g.before(calling(b, ""))), submit(t, b, g.before(calling(a, "")))
	synctest.Wait()
	g.Open()
	synctest.Wait()
	return f1, f2
}

func TestNoDeadlockWhileAWorkerMayYetFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := start(t, executor.Fixed(2)), start(t, executor.Fixed(1))
		p, outside := forkjoin.NewPromise[int]()
		submit(t, a, outside.Get)
		f1, f2 := standoff(t, a, b)
		time.Sleep(time.Hour)
		assert.False(t, testenv.Settled(f1) || testenv.Settled(f2))
		p.Resolve(0)
		assert.Equal(t, 2, get(t, f1)+get(t, f2))
	})
}

func TestDeadlockGrowsAnExecutorBelowMax(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t, executor.Config{Core: 1, Max: 2, Queue: executor.Bounded(10)})
		f1, f2 := standoff(t, a, start(t, executor.Fixed(1)))
		assert.Equal(t, 2, get(t, f1)+get(t, f2))
		assert.EqualValues(t, 2, a.Stats().PeakWorkers)
	})
}

func TestShrinkingIntoAStandoffIsNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := start(t, executor.Fixed(2)), start(t, executor.Fixed(1))
		g := occupy(t, a, 1)
		f1, f2 := standoff(t, a, b)
		require.NoError(t, a.Resize(1, 1))
		g.Open()
		assert.Equal(t, 2, get(t, f1)+get(t, f2))
	})
}

func TestCycleOfRunningTasksIsReported(t *testing.T) {
	for _, n := range []int{1, 2, 3, 50} {
		eachKind(t, 2, func(t *testing.T, cfg executor.Config) {
			e := start(t, named("e", cfg))
			g := newGate(t)
			fs := make([]*future, n)
			var want []string
			for i := range fs {
				next := func(ctx context.Context) (int, error) { return fs[(i+1)%n].Get(ctx) }
				fs[i] = submit(t, e, g.before(next), executor.WithName(fmt.Sprint(i)))
				want = append(want, fmt.Sprint("e/", i))
			}
			g.Open()
			assert.ElementsMatch(t, want, cycle(t, errOf(fs[0])))
			assert.Equal(t, 1, get(t, submit(t, e, value(1))))
		})
	}
}

func TestDeadlockThroughAPoolIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, named("e", executor.Single()))
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 2})
		err := errOf(submit(t, e, func(ctx context.Context) (int, error) {
			return forkjoin.Run(ctx, p, func(ft *forkjoin.Task) (int, error) {
				ft.SetName("root")
				started := make(chan struct{})
				ft.Go(func(ft *forkjoin.Task) error {
					ft.SetName("fork")
					close(started)
					_, err := calling(e, "inner")(bg)
					return err
				})
				<-started
				return 0, nil
			})
		}, executor.WithName("outer")))
		assert.ElementsMatch(t, []string{"e/outer", "p/root", "p/fork", "e/inner"}, cycle(t, err))
	})
}

func TestBlockThatNoWorkerCanUnblockIsADeadlock(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		for _, threads := range []forkjoin.Threads{{}, {Unlocked: true}} {
			synctest.Test(t, func(t *testing.T) {
				e := start(t, executor.Config{Core: 1, Queue: executor.Bounded(1), OnFull: executor.Block, Threads: threads})
				var errs []error
				get(t, submit(t, e, func(ctx context.Context) (int, error) {
					for range 3 {
						errs = append(errs, e.Execute(ctx, nothing))
					}
					return 0, nil
				}))
				assert.NoError(t, errs[0])
				assert.ErrorIs(t, errs[1], forkjoin.ErrDeadlock)
				assert.ErrorIs(t, errs[2], forkjoin.ErrDeadlock)
				var report *forkjoin.DeadlockError
				require.ErrorAs(t, errs[1], &report)
				for _, member := range report.Cycle {
					assert.NotEmpty(t, member.Site, "%v", report)
				}
				s := finish(t, e)
				assert.Equal(t, []int64{2, 2}, []int64{s.Completed, s.Rejected})
			})
		}
	})
}

func TestBlockFailsOnlyTheLastWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 3, Queue: executor.Handoff(), OnFull: executor.Block})
		g := newGate(t)
		more := g.before(func(ctx context.Context) (int, error) { return 0, e.Execute(ctx, nothing) })
		fs := []*future{submit(t, e, more), submit(t, e, more), submit(t, e, more)}
		g.Open()
		assert.ErrorIs(t, onlyError(t, fs...), forkjoin.ErrDeadlock)
	})
}

func TestCloseFromOwnTaskIsADeadlock(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1})
		errs := make(chan error)
		require.NoError(t, e.Execute(bg, func(ctx context.Context) {
			errs <- e.AwaitTermination(ctx)
			errs <- errOf(submit(t, e, func(ctx context.Context) (int, error) { return 0, e.AwaitTermination(ctx) }))
			errs <- p.Do(ctx, func(*forkjoin.Task) error { return e.Close() })
			errs <- e.Close()
		}))
		for range 4 {
			assert.ErrorIs(t, <-errs, forkjoin.ErrDeadlock)
		}
		assert.NoError(t, e.AwaitTermination(bg), "Close began the shutdown")
	})
}

func TestExecutorsThatCloseEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := start(t, executor.Fixed(1)), start(t, executor.Fixed(1))
		g := newGate(t)
		closing := func(e *executor.Executor) task {
			return g.before(func(context.Context) (int, error) { return 0, e.Close() })
		}
		f1, f2 := submit(t, a, closing(b)), submit(t, b, closing(a))
		g.Open()
		assert.ErrorIs(t, onlyError(t, f1, f2), forkjoin.ErrDeadlock)
	})
}

func TestWaitForACancelledTaskIsNoDeadlock(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		e := start(t, executor.Single())
		input := errors.New("the input was awaited")
		get(t, submit(t, e, func(context.Context) (int, error) {
			queued := submit(t, e, func(context.Context) (int, error) { return 0, input })
			for i := range scaled(200) {
				ctx, cancel := context.WithCancel(bg)
				f := executor.Then(ctx, e, queued, increment)
				if i%2 == 0 {
					f = submitIn(t, ctx, e, never(t))
				}
				cancel()
				if !assert.ErrorIs(t, errOf(f), context.Canceled) {
					break
				}
			}
			return 0, nil
		}))
	})
}

func TestCancelledStageClosesNoCycle(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		e := start(t, executor.Fixed(1))
		for range 50 {
			self := make(chan *future, 1)
			f := submit(t, e, func(context.Context) (int, error) {
				ctx, cancel := context.WithCancel(bg)
				stage := executor.Then(ctx, e, <-self, increment)
				cancel()
				return stage.Get(bg)
			})
			self <- f
			require.ErrorIs(t, errOf(f), context.Canceled)
		}
	})
}

package executor_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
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

// closedWaits are the ways to wait for a task and for nothing else. None has a deadline
// that would end a hang.
var closedWaits = map[string]func(context.Context, *future) error{
	"Get": func(ctx context.Context, f *future) error { return testenv.ErrOf(f.Get(ctx)) },
	"Get that can be cancelled": func(ctx context.Context, f *future) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		return testenv.ErrOf(f.Get(ctx))
	},
	"All": func(ctx context.Context, f *future) error { return testenv.ErrOf(forkjoin.All(f).Get(ctx)) },
	"Any": func(ctx context.Context, f *future) error { return testenv.ErrOf(forkjoin.Any(f, f).Get(ctx)) },
	"Any of All": func(ctx context.Context, f *future) error {
		return testenv.ErrOf(forkjoin.Any(forkjoin.All(f)).Get(ctx))
	},
	"All of Any": func(ctx context.Context, f *future) error {
		return testenv.ErrOf(forkjoin.All(forkjoin.Any(f)).Get(ctx))
	},
	"Completed": func(ctx context.Context, f *future) (err error) {
		for _, err = range forkjoin.Completed(ctx, f) {
		}
		return err
	},
}

// eachClosedWait runs test in a bubble for each of them.
func eachClosedWait(t *testing.T, test func(*testing.T, func(context.Context, *future) error)) {
	for name, wait := range closedWaits {
		bubble(t, name, func(t *testing.T) { test(t, wait) })
	}
}

// assertEnds checks that each of fs succeeds or reports a deadlock, within a second.
func assertEnds(t *testing.T, fs ...*future) (deadlocks int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(bg, time.Second)
	defer cancel()
	for _, f := range fs {
		if _, err := f.Get(ctx); err != nil {
			require.ErrorAs(t, err, new(*forkjoin.DeadlockError))
			deadlocks++
		}
	}
	return deadlocks
}

func TestWaitForARunningChildThatBlockHoldsEnds(t *testing.T) {
	for _, queue := range []executor.Queue{executor.Handoff(), executor.Bounded(1)} {
		for _, late := range []bool{false, true} {
			eachClosedWait(t, func(t *testing.T, wait func(context.Context, *future) error) {
				e := start(t, executor.Config{Core: 2, Queue: queue, OnFull: executor.Block})
				pause := func(long bool) {
					if time.Sleep(time.Millisecond); long {
						time.Sleep(100 * time.Millisecond)
					}
				}
				assertEnds(t, submit(t, e, func(ctx context.Context) (int, error) {
					child := submitIn(t, ctx, e, func(ctx context.Context) (int, error) {
						pause(late)
						return 0, errors.Join(e.Execute(ctx, nothing), e.Execute(ctx, nothing))
					})
					pause(!late)
					return 0, wait(ctx, child)
				}))
			})
		}
	}
}

func TestFullExecutorsThatWaitForEachOtherEnd(t *testing.T) {
	for _, cfg := range []executor.Config{executor.Fixed(1), executor.Single(), unlocked(executor.Fixed(2)), executor.WorkStealing(2)} {
		eachClosedWait(t, func(t *testing.T, wait func(context.Context, *future) error) {
			pair, g := [...]*executor.Executor{start(t, cfg), start(t, cfg)}, newGate(t)
			var fs []*future
			for i := range 2 * cfg.Core {
				fs = append(fs, submit(t, pair[i%2], g.before(func(ctx context.Context) (int, error) {
					return 0, wait(ctx, submitIn(t, ctx, pair[1-i%2], value(1)))
				})))
			}
			synctest.Wait()
			g.Open()
			assert.Less(t, assertEnds(t, fs...), len(fs), "one error is enough to free the rest")
		})
	}
}

func TestWaitForALaterTaskOfAnOrderedExecutorIsADeadlock(t *testing.T) {
	eachClosedWait(t, func(t *testing.T, wait func(context.Context, *future) error) {
		e := start(t, executor.Single())
		assert.Equal(t, 1, assertEnds(t, submit(t, e, func(ctx context.Context) (int, error) {
			return 0, wait(ctx, submitIn(t, ctx, e, value(1)))
		})))
	})
}

func TestRunningTasksThatWaitForEachOtherGetADeadlock(t *testing.T) {
	eachClosedWait(t, func(t *testing.T, wait func(context.Context, *future) error) {
		e, g := start(t, executor.Fixed(3)), newGate(t)
		var fs [2]*future
		for i := range fs {
			fs[i] = submit(t, e, g.before(func(ctx context.Context) (int, error) { return 0, wait(ctx, fs[1-i]) }))
		}
		synctest.Wait()
		g.Open()
		assert.Positive(t, assertEnds(t, fs[:]...))
	})
}

func TestWaitForASlowTaskIsNoDeadlock(t *testing.T) {
	eachClosedWait(t, func(t *testing.T, wait func(context.Context, *future) error) {
		a, b := start(t, executor.Fixed(1)), start(t, executor.Config{Core: 1, Queue: executor.Bounded(1), OnFull: executor.Block})
		submit(t, b, sleeper(time.Minute, nil))
		get(t, submit(t, a, func(ctx context.Context) (int, error) {
			submitIn(t, ctx, b, sleeper(time.Minute, nil))
			return 0, wait(ctx, submitIn(t, ctx, b, sleeper(time.Minute, nil)))
		}))
	})
}

// Tasks submit children to random executors and wait for them, and for other tasks, in random
// ways. If they keep to their children, on one executor that has room for all, none may fail, and
// no more than Max may run at once.
func TestRandomTreesOfWaitsEnd(t *testing.T) {
	var waits []func(context.Context, *future) error
	for _, name := range []string{"Get", "Get that can be cancelled", "All", "Any", "Any of All", "All of Any", "Completed"} {
		waits = append(waits, closedWaits[name])
	}
	var deadlocks, clean int
	for seed := range uint64(scaled(200)) {
		bubble(t, fmt.Sprint("seed=", seed), func(t *testing.T) {
			r, roomy := rand.New(rand.NewPCG(seed, 0)), seed%3 == 0
			es := []*executor.Executor{start(t, unlocked(executor.Fixed(2)))}
			if !roomy {
				es = nil
				for range 1 + r.IntN(3) {
					queue := []executor.Queue{executor.Unbounded(), executor.Handoff(), executor.Bounded(2), executor.LIFO(1), executor.Stealing()}[r.IntN(5)]
					cfg := executor.Config{Core: 1 + r.IntN(3), Queue: queue, OnFull: executor.Block}
					cfg.Ordered = cfg.Core == 1 && queue != executor.Stealing() && r.IntN(2) == 0
					es = append(es, start(t, unlocked(cfg)))
				}
			}
			var running atomic.Int32
			var all testenv.Journal[*future]
			var tree func(depth int) task
			tree = func(depth int) task {
				var steps []func(context.Context) (func() error, error)
				for range r.IntN(2)*depth + min(depth, 1) {
					e, wait, child := es[r.IntN(len(es))], waits[r.IntN(len(waits))], tree(depth-1)
					stray := 0
					if !roomy && r.IntN(4) == 0 {
						stray = r.IntN(1000)
					}
					steps = append(steps, func(ctx context.Context) (func() error, error) {
						f, err := executor.Submit(ctx, e, child)
						if err == nil {
							all.Add(f)
						}
						return func() error {
							if fs := all.All(); stray > 0 {
								return errors.Join(wait(ctx, fs[stray%len(fs)]), wait(ctx, f))
							}
							return wait(ctx, f)
						}, err
					})
				}
				return func(ctx context.Context) (_ int, errs error) {
					if len(steps) == 0 {
						if n := running.Add(1); roomy {
							assert.LessOrEqual(t, n, int32(2))
						}
						defer running.Add(-1)
						time.Sleep(time.Microsecond)
					}
					var joins []func() error
					for _, step := range steps {
						join, err := step(ctx)
						if errs = errors.Join(errs, err); err == nil {
							joins = append(joins, join)
						}
					}
					for _, join := range joins {
						errs = errors.Join(errs, join())
					}
					return 0, errs
				}
			}
			roots := []task{tree(3), tree(3), tree(2)}
			var fs []*future
			for i, root := range roots {
				fs = append(fs, submit(t, es[i%len(es)], root))
			}
			time.Sleep(time.Minute)
			if n := assertEnds(t, fs...); n > 0 {
				assert.False(t, roomy, "a parent failed though it could have finished")
				deadlocks++
			} else {
				clean++
			}
		})
	}
	assert.Positive(t, deadlocks)
	assert.Positive(t, clean)
}

func TestWaitsInAFullExecutorAllocateInStepWithTheChildren(t *testing.T) {
	for name, wait := range map[string]func(context.Context, []*future) error{
		"Completed": func(ctx context.Context, fs []*future) (errs error) {
			for _, err := range forkjoin.Completed(ctx, fs...) {
				errs = errors.Join(errs, err)
			}
			return errs
		},
		"Any of All": func(ctx context.Context, fs []*future) error {
			return testenv.ErrOf(forkjoin.Any(forkjoin.All(fs...)).Get(ctx))
		},
		"All with a timeout": func(ctx context.Context, fs []*future) error {
			ctx, cancel := context.WithTimeout(ctx, time.Hour)
			defer cancel()
			return testenv.ErrOf(forkjoin.All(fs...).Get(ctx))
		},
		"timeouts": func(ctx context.Context, fs []*future) (errs error) {
			for _, f := range fs {
				errs = errors.Join(errs, testenv.ErrOf(getInTime(ctx, f)))
			}
			return errs
		},
	} {
		bubble(t, name, func(t *testing.T) {
			e := start(t, unlocked(executor.Fixed(2)))
			bytesPerChild := func(n int) uint64 {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				for _, f := range fillWithParents(t, e, func(ctx context.Context) (int, error) {
					fs := make([]*future, n/2)
					for i := range fs {
						fs[i] = submitIn(t, ctx, e, sleeper(3*time.Millisecond, nil)) // the monitor looks meanwhile
					}
					return 0, wait(ctx, fs)
				}) {
					get(t, f)
				}
				runtime.ReadMemStats(&after)
				return (after.TotalAlloc - before.TotalAlloc) / uint64(n)
			}
			assert.Less(t, bytesPerChild(1000), uint64(8192))
		})
	}
}

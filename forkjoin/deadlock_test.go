package forkjoin_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// assertCycle checks that err reports the named tasks in order, starting at
// any of them. It passes over tasks with no name.
func assertCycle(t *testing.T, err error, want ...string) {
	t.Helper()
	var deadlock *forkjoin.DeadlockError
	if !assert.ErrorAs(t, err, &deadlock) {
		return
	}
	assert.ErrorIs(t, err, forkjoin.ErrDeadlock)
	names := cycleNames(deadlock)
	first := max(slices.Index(names, want[0]), 0)
	assert.Equal(t, want, slices.Concat(names[first:], names[:first]), "%v", err)
}

func cycleNames(deadlock *forkjoin.DeadlockError) (names []string) {
	for _, info := range deadlock.Cycle {
		if info.Name != "" {
			names = append(names, info.Name)
		}
	}
	return names
}

// selfAware starts a run named "root" that is given its own future.
func selfAware(p *forkjoin.Pool, fn func(w *task, self *future) error) *future {
	self := make(chan *future, 1)
	f := spawn(p, func(w *task) error {
		w.SetName("root")
		return fn(w, <-self)
	})
	self <- f
	return f
}

func TestRingOfSiblingsIsReported(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
			for _, n := range []int{1, 2, 3, 50} {
				names := make([]string, n)
				for i := range names {
					names[i] = strconv.Itoa(i)
				}
				for _, wait := range waits {
					var fs []*future
					require.NoError(t, p.Do(bg, func(w *task) error {
						fs = forkAll(w, testenv.UpTo(n), func(w *task, i int, fs []*future) (int, error) {
							w.SetName(names[i])
							return wait(w, fs[(i+1)%n])
						})
						forkjoin.All(fs...)
						return nil
					}))
					// One wait was refused, and its error went round the ring.
					err := testenv.ErrOf(fs[0].Get(bg))
					assertCycle(t, err, names...)
					for _, f := range fs {
						assert.Same(t, err, testenv.ErrOf(f.Get(bg)))
					}
				}
			}
			assertUsable(t, p)
		})
	})
}

func TestWaitForAnAncestorIsReported(t *testing.T) {
	type body = func(*task) (int, error)
	for name, descend := range map[string]func(w *task, other *forkjoin.Pool, fn body){
		"unjoined fork": func(w *task, _ *forkjoin.Pool, fn body) { forkjoin.Fork(w, fn) },
		"joined fork":   func(w *task, _ *forkjoin.Pool, fn body) { w.Fail(testenv.ErrOf(forkjoin.Fork(w, fn).Join(w))) },
		"first branch": func(w *task, _ *forkjoin.Pool, fn body) {
			splitters["Split"](w, func(w *task) { w.Fail(testenv.ErrOf(fn(w))) }, idle)
		},
		"deep branch": func(w *task, _ *forkjoin.Pool, fn body) {
			forEach(w, 0, 64, func(w *task, i int) {
				if i == 42 {
					w.Fail(testenv.ErrOf(fn(w)))
				}
			})
		},
		"fork of a branch": func(w *task, _ *forkjoin.Pool, fn body) {
			forkjoin.Do(w, idle, idle, func(w *task) { forkjoin.Fork(w, fn) }, idle, idle)
		},
		"nested run": func(w *task, _ *forkjoin.Pool, fn body) { w.Fail(testenv.ErrOf(forkjoin.Run(w.Context(), nil, fn))) },
		"other pool": func(w *task, other *forkjoin.Pool, fn body) { w.Fail(testenv.ErrOf(forkjoin.Run(bg, other, fn))) },
		"joined Async": func(w *task, other *forkjoin.Pool, fn body) {
			w.Fail(testenv.ErrOf(forkjoin.Async(bg, other, fn).Join(w)))
		},
		"Blocking": func(w *task, _ *forkjoin.Pool, fn body) {
			forkjoin.Fork(w, func(w *task) (v int, err error) {
				forkjoin.Blocking(func() { v, err = fn(w) })
				return v, err
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
				other := newPool(t, forkjoin.Config{Workers: 1})
				for _, wait := range waits {
					run := selfAware(p, func(w *task, self *future) error {
						descend(w, other, func(w *task) (int, error) {
							w.SetName("child")
							return wait(w, self)
						})
						return nil
					})
					assertCycle(t, testenv.ErrOf(run.Get(bg)), "root", "child")
				}
			}, 1, 2)
		})
	}
}

func TestTaskWaitsForItsForksFromTheMomentItMakesThem(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		assertValue(t, 0, selfAware(p, func(w *task, self *future) error {
			refused := make(chan error)
			w.Go(func(w *task) error {
				w.SetName("child")
				refused <- testenv.ErrOf(self.Join(w))
				return nil
			})
			assertCycle(t, <-refused, "root", "child")
			return nil
		}))
	}, 2)
}

func TestCycleThroughACombinatorIsReported(t *testing.T) {
	rescue := func(context.Context, error) (int, error) { return 0, nil }
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		_, never := forkjoin.NewPromise[int]()
		assertValue(t, 0, selfAware(p, func(w *task, self *future) error {
			ctx := w.Context()
			assertCycle(t, testenv.ErrOf(forkjoin.Then(ctx, self, increment).Join(w)), "root")
			assertCycle(t, testenv.ErrOf(forkjoin.Catch(ctx, self, rescue).Get(bg)), "root")
			assertCycle(t, testenv.ErrOf(forkjoin.All(never, resolved(1), self).Join(w)), "root")
			assertCycle(t, testenv.ErrOf(forkjoin.All(forkjoin.All(forkjoin.Then(ctx, self, increment))).Get(ctx)), "root")
			// The stage's function is the one that waits.
			stage := forkjoin.Then(ctx, resolved(1), func(context.Context, int) (int, error) { return self.Get(bg) })
			assertCycle(t, testenv.ErrOf(stage.Join(w)), "root")
			return nil
		}))
	}, 1, 2)
}

func TestCycleIsReportedAtOnceWhileOtherWorkGoesOn(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		defer occupy(p, 1).Open()
		start := time.Now()
		run := selfAware(p, func(w *task, self *future) error { return testenv.ErrOf(self.Join(w)) })
		assertCycle(t, testenv.ErrOf(run.Get(bg)), "root")
		assert.Zero(t, time.Since(start))
	}, 2)
}

func TestDeadlockErrorExplainsEachTask(t *testing.T) {
	p := newPool(t, forkjoin.Config{Name: "builders", Workers: 1})
	err := testenv.ErrOf(selfAware(p, func(w *task, self *future) error {
		w.Go(func(w *task) error {
			w.SetName("two\nlines")
			return testenv.ErrOf(self.Join(w))
		})
		return nil
	}).Get(bg))
	var deadlock *forkjoin.DeadlockError
	require.ErrorAs(t, err, &deadlock)
	require.Equal(t, []string{"two\nlines", "root"}, cycleNames(deadlock))
	child := deadlock.Cycle[0]
	assert.Equal(t, "builders", child.Pool)
	assert.Regexp(t, `TestDeadlockErrorExplainsEachTask.*deadlock_test\.go:\d+`, child.Site)

	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, 3)
	assert.Contains(t, lines[1], child.Site)
	assert.Contains(t, lines[1], `waits for task "root"`)
	assert.Contains(t, lines[2], fmt.Sprintf("its fork, task %q", child.Name))
	assert.False(t, errors.Is(err, forkjoin.ErrClosed))
}

func TestBranchNameDoesNotOutliveItsBranch(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	run := selfAware(p, func(w *task, self *future) error {
		forkjoin.Do(w, func(w *task) { w.SetName("old") }, func(w *task) { w.SetName("old") })
		join := func(w *task) { assertCycle(t, testenv.ErrOf(self.Join(w)), "root") }
		forkjoin.Do(w, join, join)
		return nil
	})
	assertValue(t, 0, run)
}

func TestWaitThatGaveUpClosesNoCycle(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		ctx, cancel := context.WithCancel(bg)
		defer cancel()
		first := make(chan *future)
		second := spawn(p, func(w *task) error {
			f := <-first
			cancel() // first has yet to notice
			return testenv.ErrOf(f.Join(w))
		})
		synctest.Wait()
		f := spawn(p, func(*task) error {
			assert.ErrorIs(t, testenv.ErrOf(second.Get(ctx)), context.Canceled)
			return nil
		})
		synctest.Wait()
		first <- f
		assertValue(t, 0, second)
	}, 2)
}

func TestCancelledStageClosesNoCycle(t *testing.T) {
	for name, end := range map[string]func(*future, context.CancelFunc){
		"Cancel":  func(stage *future, _ context.CancelFunc) { stage.Cancel() },
		"context": func(_ *future, cancel context.CancelFunc) { cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPool(t, forkjoin.Config{Workers: 1})
			for range 20 {
				run := selfAware(p, func(w *task, self *future) error {
					ctx, cancel := context.WithCancel(w.Context())
					defer cancel()
					stage := forkjoin.Then(ctx, self, increment)
					end(stage, cancel)
					return testenv.ErrOf(stage.Join(w))
				})
				require.ErrorIs(t, testenv.ErrOf(run.Get(bg)), context.Canceled)
			}
		})
	}
}

func TestWaitsOutsideTheDetectorAreNotReported(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		promise, f := forkjoin.NewPromise[int]()
		var runs []*future
		for range p.Stats().Workers {
			runs = append(runs, forkjoin.Async(bg, p, f.Join), selfAware(p, func(w *task, self *future) error {
				return testenv.ErrOf(forkjoin.Any(self, f).Join(w))
			}))
		}
		time.Sleep(time.Hour)
		assert.False(t, slices.ContainsFunc(runs, func(f *future) bool { return testenv.Settled(f) }))
		promise.Resolve(1)
		assert.NoError(t, testenv.ErrOf(forkjoin.All(runs...).Get(bg)))
	})
}

package forkjoin_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func explode(*task) { panic(errBoom) }
func goexit(*task)  { runtime.Goexit() }
func idle(*task)    {}

// places call fn somewhere in the run of w, on a pool with two workers.
var places = map[string]func(w *task, fn func(*task)){
	"root":                   func(w *task, fn func(*task)) { fn(w) },
	"first branch":           func(w *task, fn func(*task)) { splitters["Split"](w, fn, idle) },
	"second branch":          func(w *task, fn func(*task)) { splitters["SplitDo"](w, idle, fn) },
	"stolen branch":          func(w *task, fn func(*task)) { bothStolen(w, idle, fn) },
	"beside a stolen branch": func(w *task, fn func(*task)) { bothStolen(w, fn, idle) },
	"both branches":          func(w *task, fn func(*task)) { bothStolen(w, fn, fn) },
	"many leaves":            func(w *task, fn func(*task)) { forEach(w, 0, 64, func(w *task, _ int) { fn(w) }) },
	"joined fork": func(w *task, fn func(*task)) {
		forkjoin.Fork(w, func(w *task) (int, error) { fn(w); return 0, nil }).Join(w)
	},
	"stolen fork": func(w *task, fn func(*task)) {
		forkStolen(w, func(w *task) (int, error) { fn(w); return 0, nil }).Join(w)
	},
	"unjoined forks": func(w *task, fn func(*task)) {
		for range 5 {
			w.Go(func(w *task) error { fn(w); return nil })
		}
	},
	"fork of a branch": func(w *task, fn func(*task)) {
		forkjoin.Do(w, func(w *task) { w.Go(func(w *task) error { fn(w); return nil }) }, idle)
	},
	"helped fork": func(w *task, fn func(*task)) {
		forkStolen(w, func(w *task) (int, error) {
			forkStolen(w, func(w *task) (int, error) { fn(w); return 0, nil })
			return 0, nil
		}).Join(w)
	},
	"Blocking":      func(w *task, fn func(*task)) { forkjoin.Blocking(func() { fn(w) }) },
	"deferred call": func(w *task, fn func(*task)) { forkjoin.Do(w, func(w *task) { defer fn(w); fib(w, 5) }, idle) },
	"nested run": func(w *task, fn func(*task)) {
		w.Fail(testenv.ErrOf(forkjoin.Run(w.Context(), nil, func(w *task) (int, error) { fn(w); return 0, nil })))
	},
	"stage": func(w *task, fn func(*task)) {
		w.Fail(testenv.ErrOf(forkjoin.Then(w.Context(), resolved(1), func(ctx context.Context, _ int) (int, error) {
			return forkjoin.Run(ctx, nil, func(w *task) (int, error) { fn(w); return 0, nil })
		}).Join(w)))
	},
}

// assertEachPlaceFails runs fn in every place, and passes the run's error to check.
func assertEachPlaceFails(t *testing.T, fn func(*task), check func(*testing.T, *forkjoin.PanicError)) {
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
				for range 3 {
					var pe *forkjoin.PanicError
					require.ErrorAs(t, testenv.ErrOf(spawn(p, func(w *task) error { place(w, fn); return nil }).Get(bg)), &pe)
					check(t, pe)
				}
				assertUsable(t, p)
				assertWidth(t, p, 2)
				assertAtRest(t, p, 2)
			}, 2)
		})
	}
}

func TestPanicAnywhereFailsTheRun(t *testing.T) {
	assertEachPlaceFails(t, explode, func(t *testing.T, pe *forkjoin.PanicError) {
		assert.Equal(t, errBoom, pe.Value)
		assert.ErrorIs(t, pe, errBoom)
		assert.Contains(t, string(pe.Stack), "forkjoin_test.explode")
	})
}

func TestGoexitAnywhereFailsTheRun(t *testing.T) {
	assertEachPlaceFails(t, goexit, func(t *testing.T, pe *forkjoin.PanicError) {
		assert.ErrorContains(t, pe, "Goexit")
		assert.Contains(t, string(pe.Stack), "forkjoin_test.goexit")
	})
}

func TestPanicErrorKeepsAnyValue(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	var pe *forkjoin.PanicError
	require.ErrorAs(t, p.Do(bg, func(*task) error { panic(42) }), &pe)
	assert.Equal(t, 42, pe.Value)
	assert.NoError(t, pe.Unwrap())
	assert.ErrorContains(t, pe, "panic: 42")

	var nilPanic *runtime.PanicNilError
	assert.ErrorAs(t, p.Do(bg, func(*task) error { panic(any(nil)) }), &nilPanic)
}

func TestBranchPanicCanBeRecovered(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for name, split := range splitters {
			assert.NoError(t, p.Do(bg, func(w *task) error {
				for _, branches := range [][2]func(*task){{explode, idle}, {idle, explode}, {explode, explode}} {
					pe, ok := recovered(func() { split(w, branches[0], branches[1]) }).(*forkjoin.PanicError)
					assert.True(t, ok && pe.Value == errBoom, name)
					assert.Equal(t, 55, fib(w, 10), name)
				}
				return nil
			}), name)
		}
	})
}

func TestPanicRecoveredHalfwayUpRunsNoBranchTwice(t *testing.T) {
	const groups, size = 16, 16
	testenv.EachProcs(t, func(t *testing.T) {
		eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
			ran, finished := make(tally, groups*size), make(tally, groups)
			require.NoError(t, p.Do(bg, func(w *task) error {
				forEach(w, 0, groups, func(w *task, g int) {
					assert.NotNil(t, recovered(func() {
						forEach(w, 0, size, func(w *task, i int) {
							if ran.mark(w, g*size+i); i == g%size {
								explode(w)
							}
						})
					}))
					finished.mark(w, g)
				})
				return nil
			}))
			finished.assertOnce(t)
			for id := range ran {
				require.LessOrEqual(t, ran[id].Load(), int32(1), "id %d", id)
			}
		}, 1, 4)
	})
}

func TestPanicLeavesASplitOnlyOnceNoBranchRuns(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		g := testenv.NewGate()
		var left atomic.Bool
		run := spawn(p, func(w *task) error {
			assert.NotNil(t, recovered(func() { bothStolen(w, explode, func(*task) { g.Wait() }) }))
			left.Store(true)
			return nil
		})
		synctest.Wait()
		assert.False(t, left.Load())
		g.Open()
		assertValue(t, 0, run)
	}, 2)
}

func TestDeepRecursionUnwindsInLinearTime(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	for _, bottom := range []func(*task){explode, goexit} {
		var descend func(*task, int)
		descend = func(w *task, n int) {
			if n == 1 {
				bottom(w)
			} else if n > 1 {
				forkjoin.SplitDo(w, descend, n-1, 0)
			}
		}
		var pe *forkjoin.PanicError
		assert.ErrorAs(t, testenv.ErrOf(spawn(p, func(w *task) error { descend(w, testenv.Scaled(20_000)); return nil }).Get(bg)), &pe)
	}
}

func TestGoexitFailsEveryRunOnItsGoroutine(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		var inner *future
		outer := spawn(p, func(w *task) error {
			inner = forkjoin.Async(w.Context(), p, func(w *task) (int, error) { goexit(w); return 0, nil })
			inner.Join(w) // on one worker, this runs it
			return nil
		})
		assert.ErrorContains(t, testenv.ErrOf(outer.Get(bg)), "Goexit")
		assert.ErrorContains(t, testenv.ErrOf(inner.Get(bg)), "Goexit")
		assertAtRest(t, p, 1)
	}, 1)
}

func TestGoexitOnRunsCallerLeavesThePoolWhole(t *testing.T) {
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := newPool(t, forkjoin.Config{Workers: 2})
				var caller sync.WaitGroup
				caller.Go(func() {
					// It returns only if the exit was on another goroutine.
					assert.ErrorContains(t, p.Do(bg, func(w *task) error { place(w, goexit); return nil }), "Goexit")
				})
				caller.Wait()
				assertWidth(t, p, 2)
				assertAtRest(t, p, 2)
			})
		})
	}
}

func TestGoexitInAnotherPoolsTaskLeavesBothWhole(t *testing.T) {
	eachConfig(t, func(t *testing.T, cfg forkjoin.Config) {
		synctest.Test(t, func(t *testing.T) {
			p, q := newPool(t, cfg), newPool(t, cfg)
			run := spawn(p, func(*task) error {
				return q.Do(bg, func(w *task) error { goexit(w); return nil })
			})
			assert.ErrorContains(t, testenv.ErrOf(run.Get(bg)), "Goexit")
			for _, p := range []*forkjoin.Pool{p, q} {
				assertUsable(t, p)
				assertAtRest(t, p, cfg.Workers)
			}
		})
	}, 1, 2)
}

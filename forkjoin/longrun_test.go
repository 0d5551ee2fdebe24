package forkjoin_test

import (
	"context"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/trace"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/osthread"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type cargoKey struct{}

// A hop starts next with ctx, on the pool of ctx or on e, and passes it the
// context that it is given there.
type hop func(ctx context.Context, e *executor.Executor, next func(context.Context)) (*future, error)

func asTask(next func(context.Context)) func(*task) (int, error) {
	return func(w *task) (int, error) { next(w.Context()); return 0, nil }
}

func asJob(next func(context.Context)) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) { next(ctx); return 0, nil }
}

var hops = map[string]hop{
	"Async": func(ctx context.Context, _ *executor.Executor, next func(context.Context)) (*future, error) {
		return forkjoin.Async(ctx, nil, asTask(next)), nil
	},
	"Then": func(ctx context.Context, _ *executor.Executor, next func(context.Context)) (*future, error) {
		return forkjoin.Then(ctx, resolved(1), func(ctx context.Context, _ int) (int, error) { return asJob(next)(ctx) }), nil
	},
	"Catch": func(ctx context.Context, _ *executor.Executor, next func(context.Context)) (*future, error) {
		return forkjoin.Catch(ctx, rejected(errBoom), func(ctx context.Context, _ error) (int, error) { return asJob(next)(ctx) }), nil
	},
	"Run": func(ctx context.Context, _ *executor.Executor, next func(context.Context)) (*future, error) {
		return forkjoin.Run(ctx, nil, func(w *task) (*future, error) {
			return forkjoin.Fork(w, asTask(next)), nil
		})
	},
	"executor": func(ctx context.Context, e *executor.Executor, next func(context.Context)) (*future, error) {
		return executor.Submit(ctx, e, asJob(next))
	},
	"timer": func(ctx context.Context, e *executor.Executor, next func(context.Context)) (*future, error) {
		return executor.After(ctx, e, time.Nanosecond, asJob(next))
	},
}

func TestWorkThatStartsItsSuccessorRunsInConstantMemory(t *testing.T) {
	names := slices.Sorted(maps.Keys(hops))
	for i, a := range names {
		for _, b := range names[i:] {
			if a == "Run" && b == "Run" {
				continue // a recursion, in which nothing finishes
			}
			t.Run(a+" and "+b, func(t *testing.T) { runRelay(t, [2]hop{hops[a], hops[b]}) })
		}
	}
}

// runRelay passes a context back and forth between two hops.
func runRelay(t *testing.T, route [2]hop) {
	const warm, steps = 200, 3000
	const slack = 24 * steps // less than the smallest context for each step
	threads := forkjoin.Threads{Unlocked: true}
	var executors [2]*executor.Executor
	for i := range executors {
		executors[i] = testenv.Start(t, executor.New, executor.Config{Core: 1, Threads: threads})
	}
	origin := forkjoin.WithPool(context.WithValue(bg, cargoKey{}, "cargo"), newPool(t, forkjoin.Config{Workers: 2, Threads: threads}))
	origin, cancel := context.WithCancel(origin)
	defer cancel()

	var before int64
	var latest [4]atomic.Pointer[future] // of the last few steps: a step that is dropped says why there
	done := testenv.NewGate()
	var step func(context.Context, int)
	step = func(ctx context.Context, i int) {
		switch i {
		case warm:
			before = testenv.LiveHeap()
		case warm + steps:
			assert.Less(t, testenv.LiveHeap()-before, int64(slack), "bytes gained in %d steps", steps)
			assert.Equal(t, "cargo", ctx.Value(cargoKey{}))
			assert.NoError(t, ctx.Err(), "the end of earlier work cancelled its successor")
			done.Open()
			<-ctx.Done() // Close hangs unless the origin's end gets this far
			return
		}
		f, err := route[i%2](ctx, executors[i%2], func(ctx context.Context) { step(ctx, i+1) })
		if err != nil {
			f = rejected(err)
		}
		latest[i%len(latest)].Store(f)
	}
	go step(origin, 0)
	testenv.Eventually(t, "the last step", func() bool {
		for i := range latest {
			if f := latest[i].Load(); f != nil && testenv.Settled(f) {
				require.NoError(t, watched(f), "a step failed, or was dropped")
			}
		}
		return testenv.Closed(done.Done())
	})
}

func TestSettledFutureKeepsNoContext(t *testing.T) {
	for name, start := range hops {
		t.Run(name, func(t *testing.T) {
			e := testenv.Start(t, executor.New, executor.Fixed(1))
			service := forkjoin.WithPool(t.Context(), newPool(t, forkjoin.Config{Workers: 2})) // outlives every request
			b := new(blob)
			ref := weak.Make(b)
			f, err := start(context.WithValue(service, cargoKey{}, b), e, func(ctx context.Context) {
				assert.NotNil(t, ctx.Value(cargoKey{}))
			})
			require.NoError(t, err)
			assertValue(t, 0, f)
			assertCollectable(t, ref)
			runtime.KeepAlive(f)
		})
	}
}

func TestFutureThatNeverStartedKeepsNoContext(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1, MaxSpares: -1})
	defer occupy(p, 1).Open()
	for name, start := range map[string]func(context.Context) *future{
		"Async": func(ctx context.Context) *future { return forkjoin.Async(ctx, nil, mustNotRun(t)) },
		"Then":  func(ctx context.Context) *future { return forkjoin.Then(ctx, resolved(1), increment) },
	} {
		t.Run(name, func(t *testing.T) {
			b := new(blob)
			ref, f := weak.Make(b), start(context.WithValue(forkjoin.WithPool(t.Context(), p), cargoKey{}, b))
			require.True(t, f.Cancel())
			assertCollectable(t, ref)
			runtime.KeepAlive(f)
		})
	}
}

func TestPanicDuringGoexitFailsOnlyItsOwnRun(t *testing.T) {
	exit := func(w *task) {
		defer explode(w)
		goexit(w)
	}
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
				root := func(w *task) error { place(w, exit); return nil }
				assert.ErrorAs(t, testenv.ErrOf(spawn(p, root).Get(bg)), new(*forkjoin.PanicError))
				assertUsable(t, p)

				go func() { assert.Error(t, p.Do(bg, root)) }() // if the caller survives
				synctest.Wait()
				assert.NoError(t, testenv.ErrOf(forkjoin.Run(bg, p, forksAndSplits)))
				assertUsable(t, p)
				assertWidth(t, p, 2)
				assertAtRest(t, p, 2)
			}, 2)
		})
	}
}

func TestUnlockingAWorkersThreadGivesOthersNoFalseDeadlock(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		for _, when := range []string{"the same task", "an earlier task"} {
			p := newPool(t, forkjoin.Config{Workers: 1, MaxSpares: -1})
			unlocked, release := testenv.NewGate(), testenv.GateFor(t)
			if when == "an earlier task" {
				require.NoError(t, watched(spawn(p, func(*task) error { runtime.UnlockOSThread(); return nil })))
			}
			f := spawn(p, func(*task) error {
				if when == "the same task" {
					runtime.UnlockOSThread()
				}
				unlocked.Open()
				release.Wait()
				return nil
			})
			unlocked.Wait()

			// Each holds on to a thread, so that one of them gets the worker's.
			var asked, others sync.WaitGroup
			for range 32 {
				asked.Add(1)
				others.Go(func() {
					runtime.LockOSThread()
					defer runtime.UnlockOSThread()
					ctx, cancel := context.WithTimeout(bg, 5*time.Millisecond)
					defer cancel()
					assert.ErrorIs(t, testenv.ErrOf(f.Get(ctx)), context.DeadlineExceeded, "after %s unlocked", when)
					asked.Done()
					release.Wait()
				})
			}
			asked.Wait()
			release.Open()
			others.Wait()
			assertValue(t, 0, f)
			assertUsable(t, p)
		}
	})
}

func TestUnlockedPoolMayPullUnderALockedTask(t *testing.T) {
	testenv.Alone(t, func() {
		next, stop := iter.Pull(func(yield func(int) bool) {
			for yield(7) {
			}
		})
		defer stop()
		pull := func(*task) (int, error) {
			v, _ := next()
			return v, nil
		}
		locked := newPool(t, forkjoin.Config{Workers: 1})
		// The locked task is tempted to run the other itself, in the place of a worker
		// that is idle, asleep or blocked.
		for _, hold := range []func(wait func()){nil, forkjoin.Blocking, func(wait func()) { wait() }} {
			unlocked := newPool(t, forkjoin.Config{Workers: 2, Threads: forkjoin.Threads{Unlocked: true}})
			for i := 0; i < 2 && hold != nil; i++ {
				held, release := testenv.NewGate(), testenv.GateFor(t)
				spawn(unlocked, func(*task) error {
					hold(func() { held.Open(); release.Wait() })
					return nil
				})
				held.Wait()
			}
			run := func(w *task) (int, error) { return forkjoin.Run(w.Context(), unlocked, pull) }
			join := func(w *task) (int, error) { return forkjoin.Async(w.Context(), unlocked, pull).Join(w) }
			for range 20 {
				v, err := forkjoin.Run(bg, locked, run)
				assert.NoError(t, err)
				assert.Equal(t, 7, v)
				assertValue(t, 7, forkjoin.Async(bg, locked, run))
				assertValue(t, 7, forkjoin.Async(bg, locked, join))
			}
		}
	})
}

func TestMillionsOfForksThatEachJoinTheLastOverflowNoStack(t *testing.T) {
	if testenv.Race || testing.Short() {
		t.Skip("takes seconds, and gigabytes under the race detector")
	}
	testenv.Alone(t, func() {
		n := 3_000_000
		if !testenv.Full() { // the same depth for each byte that a stack may have
			n /= 4
			debug.SetMaxStack(debug.SetMaxStack(1<<30) / 4)
		}
		p := newPool(t, forkjoin.Config{Workers: 1})
		v, err := forkjoin.Run(bg, p, func(w *task) (int, error) {
			last := resolved(0)
			for range n {
				previous := last
				last = forkjoin.Fork(w, func(w *task) (int, error) {
					v, err := previous.Join(w)
					return v + 1, err
				})
			}
			return last.Join(w)
		})
		if err == nil { // refusing such a depth is allowed
			assert.Equal(t, n, v)
		}
		assertUsable(t, p)
	})
}

// An expiring context is of a type that package context does not know. Its
// deadline passes when its gate is opened.
type expiring struct {
	context.Context
	deadline *testenv.Gate
}

func (c expiring) Done() <-chan struct{} { return c.deadline.Done() }

func (c expiring) Err() error {
	if testenv.Closed(c.Done()) {
		return context.DeadlineExceeded
	}
	return nil
}

func TestDeadlineOfACustomContextReachesTheTasksContext(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 2})
	for name, before := range map[string]func(*task){
		"untouched": idle,
		"made":      func(w *task) { w.Context() },
		"watched":   func(w *task) { w.Context().Done() },
	} {
		for range 50 {
			parent := expiring{bg, testenv.NewGate()}
			err := p.Do(parent, func(w *task) error {
				before(w)
				parent.deadline.Open()
				for w.Err() == nil {
					runtime.Gosched()
				}
				<-w.Context().Done()
				assert.Equal(t, context.DeadlineExceeded, w.Context().Err(), "a context that was %s", name)
				return w.Err()
			})
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
	}
}

func TestSetNameInsideAUsersRegionLeavesAValidTrace(t *testing.T) {
	if trace.IsEnabled() {
		t.Skip("already tracing")
	}
	p := newPool(t, forkjoin.Config{Workers: 2})
	rename := func(w *task) {
		w.SetName("before the region")
		trace.WithRegion(w.Context(), "the user's region", func() { w.SetName("in the region") })
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "trace"))
	require.NoError(t, err)
	require.NoError(t, trace.Start(file))
	for name, place := range places {
		assert.NoError(t, p.Do(bg, func(w *task) error { place(w, rename); return nil }), name)
	}
	trace.Stop()
	require.NoError(t, file.Close())

	events := testenv.GoTool(t, "trace", "-d=parsed", file.Name()) // which fails on regions that overlap
	for _, name := range []string{"the user's region", "in the region"} {
		assert.True(t, strings.Contains(events, name), name)
	}
}

func TestTasksThatJoinTheirNeighboursNeedFewThreads(t *testing.T) {
	const handful = 16
	side := 100
	if testing.Short() || testenv.Race {
		side = 30
	}
	for name, start := range map[string]func(*task, func(*task) (int, error)) *future{
		"Fork":  forkjoin.Fork[int],
		"Async": func(w *task, fn func(*task) (int, error)) *future { return forkjoin.Async(w.Context(), nil, fn) },
	} {
		for shape, size := range map[string][2]int{"wavefront": {side, side}, "chain": {side * side, 1}} {
			t.Run(name+" "+shape, func(t *testing.T) {
				var workers sync.Map
				cell := func(up, left *future) func(*task) (int, error) {
					return func(w *task) (int, error) {
						if name == "Fork" {
							workers.LoadOrStore(w.Worker(), true)
						} else {
							// One run's Join may end before another run, and so starts a
							// stand-in. That is a goroutine, and no thread.
							workers.LoadOrStore(int(osthread.ID()), true)
						}
						a, _ := up.Join(w)
						b, err := left.Join(w)
						for start := time.Now(); time.Since(start) < 20*time.Microsecond; {
						}
						return max(a, b) + 1, err
					}
				}
				longest, err := forkjoin.Run(bg, newPool(t, forkjoin.Config{Workers: 2}), func(w *task) (int, error) {
					row := slices.Repeat([]*future{resolved(0)}, size[1]+1)
					for range size[0] {
						for x := 1; x < len(row); x++ {
							row[x] = start(w, cell(row[x], row[x-1]))
						}
					}
					return row[len(row)-1].Join(w)
				})
				require.NoError(t, err)
				assert.Equal(t, size[0]+size[1]-1, longest)
				assert.LessOrEqual(t, len(maps.Collect(workers.Range)), handful, "workers and spares that ran a task")
			})
		}
	}
}

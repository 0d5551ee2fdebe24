package progress

import (
	"context"
	"iter"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

func source(n int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for i := 0; i < n && yield(i, nil); i++ {
		}
	}
}

func same(_ context.Context, i int) (int, error) { return i, nil }

func seven(*task) (int, error) { return 7, nil }

// waits each wait for a little work on the pool of ctx.
var waits = map[string]func(*testing.T, context.Context){
	"Pipe": func(t *testing.T, ctx context.Context) {
		var got []int
		assert.NoError(t, parallel.Pipe(ctx, source(10), same, func(i int) error { got = append(got, i); return nil }))
		assert.Equal(t, testenv.UpTo(10), got)
	},
	"MapSeq": func(t *testing.T, ctx context.Context) {
		var got []int
		for i, err := range parallel.MapSeq(ctx, slices.Values(testenv.UpTo(3)), func(i int) (int, error) { return i, nil }) {
			assert.NoError(t, err)
			got = append(got, i)
		}
		assert.Equal(t, testenv.UpTo(3), got)
	},
	"Async": func(t *testing.T, ctx context.Context) { assertSeven(t, ctx, forkjoin.Async(ctx, nil, seven)) },
	"Then": func(t *testing.T, ctx context.Context) {
		assertSeven(t, ctx, forkjoin.Then(ctx, forkjoin.Then(ctx, forkjoin.Async(ctx, nil, seven), same), same))
	},
	"Then of a promise": func(t *testing.T, ctx context.Context) {
		p, f := forkjoin.NewPromise[int]()
		time.AfterFunc(time.Millisecond, func() { p.Resolve(7) })
		assertSeven(t, ctx, forkjoin.Then(ctx, f, same))
	},
	"All": func(t *testing.T, ctx context.Context) {
		got, err := forkjoin.All(forkjoin.Async(ctx, nil, seven), forkjoin.Async(ctx, nil, seven)).Get(ctx)
		assert.NoError(t, err)
		assert.Equal(t, []int{7, 7}, got)
	},
	"Any": func(t *testing.T, ctx context.Context) {
		_, never := forkjoin.NewPromise[int]()
		assertSeven(t, ctx, forkjoin.Any(never, forkjoin.Async(ctx, nil, seven)))
	},
	"Completed": func(t *testing.T, ctx context.Context) {
		n := 0
		for _, err := range forkjoin.Completed(ctx, forkjoin.Async(ctx, nil, seven), forkjoin.Async(ctx, nil, seven)) {
			assert.NoError(t, err)
			n++
		}
		assert.Equal(t, 2, n)
	},
}

func assertSeven(t *testing.T, ctx context.Context, f *future) {
	v, err := f.Get(ctx)
	assert.NoError(t, err)
	assert.Equal(t, 7, v)
}

// backlog fills the pool of ctx, and queues more than doubling delays would ever start.
func backlog(ctx context.Context, hold func(*testenv.Gate)) (release func()) {
	stop, gate := occupy(ctx, procs(), hold), testenv.NewGate()
	var queued sync.WaitGroup
	for range 50 {
		queued.Add(1)
		async(ctx, func() { defer queued.Done(); gate.Wait() })
	}
	return func() { gate.Open(); stop(); queued.Wait() }
}

func TestWaitersAreServedBesideSleepingRuns(t *testing.T) {
	eachElastic(t, func(t *testing.T, ctx context.Context) {
		defer occupy(ctx, 10, blocked)()
		for _, wait := range waits {
			wait(t, ctx)
		}
	})
}

func TestWaitersAreServedAheadOfABacklog(t *testing.T) {
	eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
		for name, wait := range waits {
			for _, spares := range []int{0, 1} {
				synctest.Test(t, func(t *testing.T) {
					ctx := on(t, forkjoin.Config{Workers: procs(), MaxSpares: spares, Threads: threads})
					defer backlog(ctx, blocked)()
					time.Sleep(time.Second)
					ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
					defer cancel()
					wait(t, ctx)
					assert.NoError(t, ctx.Err(), "%s, with MaxSpares %d", name, spares)
					run(t, ctx, func(*task) { wait(t, ctx) })
					assert.NoError(t, ctx.Err(), "%s in a task, with MaxSpares %d", name, spares)
				})
			}
		}
	})
}

func TestAPipeEndsBesideOneThatComputes(t *testing.T) {
	testenv.NeedPreemption(t)
	ctx, gate := on(t, forkjoin.Config{}), testenv.NewGate()
	var heavy sync.WaitGroup
	defer heavy.Wait()
	defer gate.Open()
	var going gauge
	heavy.Go(func() {
		assert.NoError(t, parallel.Pipe(ctx, source(1000), func(context.Context, int) (int, error) {
			going.during(func() { computing(gate) })
			return 0, nil
		}, func(int) error { return nil }))
	})
	testenv.Eventually(t, "the heavy pipe fills the pool", func() bool { return int(going.now.Load()) >= procs() })
	promptly(t, func() { waits["Pipe"](t, ctx) })
}

func TestMapSeqEndsBesideALoopWhoseBodiesUseBlocking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var loop sync.WaitGroup
		defer loop.Wait()
		loop.Go(func() {
			assert.NoError(t, parallel.For(bg, 1000, func(int) error {
				forkjoin.Blocking(func() { time.Sleep(time.Second) })
				return nil
			}))
		})
		time.Sleep(100 * time.Millisecond)
		start := time.Now()
		waits["MapSeq"](t, bg)
		assert.Zero(t, time.Since(start), "it waited for a timer")
	})
}

func TestALoopInAOnceValueThatALoopSharesGetsEveryWorker(t *testing.T) {
	eachElastic(t, func(t *testing.T, ctx context.Context) {
		width := 0
		run(t, ctx, func(*task) { width = workersOf(ctx) })
		// A wait for sync.Once would stop a bubble's clock.
		var once sync.Once
		filled, meet := testenv.NewGate(), barrier(width)
		assert.NoError(t, parallel.For(ctx, width, func(int) error {
			meet()
			first := false
			if once.Do(func() { first = true }); first {
				fullLoop(t, ctx, width, func() {})
				filled.Open()
			}
			filled.Wait()
			return nil
		}))
	})
	ctx, meet := on(t, forkjoin.Config{}), barrier(procs())
	table := sync.OnceValue(func() int { fullLoop(t, ctx, procs(), func() {}); return 0 })
	promptly(t, func() {
		assert.NoError(t, parallel.For(ctx, procs(), func(int) error { meet(); table(); return nil }))
	})
}

func TestAWaitInATaskNoticesItsContext(t *testing.T) {
	shapes := map[string]func(ctx context.Context, w *task, slow func()) *future{
		"Async": func(ctx context.Context, _ *task, slow func()) *future { return async(ctx, slow) },
		"Fork":  func(_ context.Context, w *task, slow func()) *future { return forkjoin.Fork(w, calls(slow)) },
		"Then": func(ctx context.Context, _ *task, slow func()) *future {
			return forkjoin.Then(ctx, async(ctx, slow), same)
		},
		"Any": func(ctx context.Context, _ *task, slow func()) *future { return forkjoin.Any(async(ctx, slow)) },
		"a running task's forks": func(ctx context.Context, _ *task, slow func()) *future {
			forked := testenv.NewGate()
			defer forked.Wait()
			return forkjoin.Async(ctx, nil, func(w *task) (int, error) {
				for range 20 {
					forkjoin.Fork(w, calls(slow))
				}
				forked.Open()
				return 0, nil
			})
		},
	}
	eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
		for name, shape := range shapes {
			for _, workers := range []int{0, 1, 2} {
				synctest.Test(t, func(t *testing.T) {
					pool := on(t, forkjoin.Config{Workers: workers, Threads: threads})
					run(t, pool, func(w *task) {
						f := shape(pool, w, func() { time.Sleep(time.Second) })
						ctx, cancel := context.WithCancel(w.Context())
						start := time.Now()
						time.AfterFunc(50*time.Millisecond, cancel)
						assert.ErrorIs(t, testenv.ErrOf(f.Get(ctx)), context.Canceled, "%s, with Workers %d", name, workers)
						assert.Equal(t, 50*time.Millisecond, time.Since(start), "%s, with Workers %d", name, workers)
					})
				})
			}
		}
	})
}

func TestAWaitNoticesItsContextWhileTheAwaitedTaskRunsALoopWithAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, begun := on(t, forkjoin.Config{Workers: 2}), testenv.NewGate()
		ctx, cancel := context.WithCancel(pool)
		run(t, pool, func(*task) {
			f := async(ctx, func() {
				parallel.For(pool, 20, func(int) error { begun.Open(); time.Sleep(time.Second); return nil })
			})
			begun.Wait()
			start := time.Now()
			time.AfterFunc(50*time.Millisecond, cancel)
			assert.ErrorIs(t, testenv.ErrOf(f.Get(ctx)), context.Canceled)
			assert.Equal(t, 50*time.Millisecond, time.Since(start))
		})
	})
}

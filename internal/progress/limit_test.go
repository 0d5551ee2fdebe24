package progress

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

var garbage atomic.Pointer[[]*int]

func TestForksThatOnlyComputeNeverExceedWorkers(t *testing.T) {
	works := map[string]func(){
		"arithmetic": func() { compute(10 * time.Millisecond) },
		"allocation": func() {
			for start := time.Now(); time.Since(start) < 10*time.Millisecond; {
				garbage.Store(new(make([]*int, 1<<12)))
			}
		},
	}
	eachProcs(t, func(t *testing.T) {
		for name, work := range works {
			if name == "allocation" && procs() > runtime.NumCPU() {
				continue // a limit that docs/deadlocks.md states
			}
			for _, cfg := range []forkjoin.Config{{}, {Workers: 1}, {Workers: 3, Threads: unlocked}, {Workers: 2, Threads: hooked}} {
				workers := cfg.Workers
				if workers == 0 {
					workers = procs()
				}
				var g gauge
				starters["Go"](t, on(t, cfg), 2*workers+1, func() { g.during(work) })
				assert.LessOrEqual(t, int(g.peak.Load()), workers, "%s, with Workers %d", name, cfg.Workers)
			}
		}
	})
}

func TestForksThatComputeForNearlyASecondNeverExceedWorkers(t *testing.T) {
	if !testenv.Full() {
		t.Skip("takes seconds")
	}
	eachProcs(t, func(t *testing.T) {
		var g gauge
		starters["Go"](t, on(t, forkjoin.Config{}), 2*procs()+1, func() { g.during(func() { compute(900 * time.Millisecond) }) })
		assert.LessOrEqual(t, int(g.peak.Load()), procs())
	})
}

// startBlocked starts 100 tasks that block until the test ends, and counts those that begin.
func startBlocked(t *testing.T, ctx context.Context, how string, block func(wait func())) (begun *atomic.Int32) {
	begun = new(atomic.Int32)
	gate := testenv.GateFor(t)
	var all sync.WaitGroup
	all.Go(func() { starters[how](t, ctx, 100, func() { begun.Add(1); block(gate.Wait) }) })
	t.Cleanup(all.Wait)
	return begun
}

func plainly(wait func()) { wait() }

func TestWhereWorkersIsSetStuckTasksStartAtDoublingDelays(t *testing.T) {
	eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
		for how := range starters {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				begun := startBlocked(t, on(t, forkjoin.Config{Workers: 2, Threads: threads}), how, plainly)
				for d := 3 * time.Millisecond; d < time.Hour; d *= 3 {
					time.Sleep(d)
					added, due := int(begun.Load())-2, doublings(time.Since(start))
					assert.True(t, added == due || added == due-1, "%s: %d added after %v", how, added, time.Since(start))
				}
			})
		}
	})
}

func TestMaxSparesBoundsTheAdditions(t *testing.T) {
	eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
		for how := range starters {
			for _, block := range []func(func()){plainly, forkjoin.Blocking} {
				for _, spares := range []int{-1, 1, 5} {
					synctest.Test(t, func(t *testing.T) {
						begun := startBlocked(t, on(t, forkjoin.Config{MaxSpares: spares, Threads: threads}), how, block)
						for _, d := range []time.Duration{20 * time.Millisecond, time.Hour} {
							time.Sleep(d)
							assert.EqualValues(t, procs()+max(spares, 0), begun.Load(), "%s, with MaxSpares %d, after %v", how, spares, d)
						}
					})
				}
			}
		}
	})
}

// fullLoop runs a loop whose first bodies wait until width of them are going, and then call
// full. It checks that no more ever are.
func fullLoop(t *testing.T, ctx context.Context, width int, full func()) {
	var g gauge
	var begun atomic.Int32
	met := testenv.NewGate()
	assert.NoError(t, parallel.For(ctx, 4*width, func(int) error {
		g.during(func() {
			if int(begun.Add(1)) == width {
				full()
				met.Open()
			}
			met.Wait()
			time.Sleep(2 * time.Millisecond)
		})
		return nil
	}))
	assert.EqualValues(t, width, g.peak.Load(), "bodies going")
}

func pause() { time.Sleep(10 * time.Millisecond) }

func TestALoopHasWorkersBodiesGoingWhateverHasBlockedTheWorkers(t *testing.T) {
	eachElastic(t, func(t *testing.T, ctx context.Context) {
		width := 0
		run(t, ctx, func(*task) { width = workersOf(ctx) })
		fullLoop(t, ctx, width, pause)

		// The workers come back while the loop is full.
		release := occupy(ctx, width+1, blocked)
		fullLoop(t, ctx, width, func() { pause(); release(); pause() })
	})
}

// workersOf returns the size of the pool of ctx. The default pool may lag behind GOMAXPROCS.
func workersOf(ctx context.Context) int {
	if ctx == bg {
		return int(forkjoin.Default().Stats().Workers)
	}
	return procs()
}

func TestThoseWhoWaitForALoopDoNotWidenIt(t *testing.T) {
	eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
		synctest.Test(t, func(t *testing.T) {
			ctx, full := on(t, forkjoin.Config{Threads: threads}), testenv.NewGate()
			loop := async(ctx, func() { fullLoop(t, ctx, procs(), func() { full.Open(); time.Sleep(time.Second) }) })
			full.Wait()
			var callers sync.WaitGroup
			for range 5 {
				callers.Go(func() { run(t, ctx, func(w *task) { loop.Get(bg) }) })
			}
			callers.Wait()
		})
	})
}

func TestNestedLoopsEachKeepToWorkers(t *testing.T) {
	eachElastic(t, func(t *testing.T, ctx context.Context) {
		width := 0
		run(t, ctx, func(*task) { width = workersOf(ctx) })
		var outer gauge
		assert.NoError(t, parallel.For(ctx, width+1, func(int) error {
			// The wait for an inner loop is a declared one, so only its start counts.
			outer.during(pause)
			fullLoop(t, ctx, width, func() {})
			return nil
		}))
		assert.LessOrEqual(t, int(outer.peak.Load()), width)
	})
}

// The first half is quick, so the caller comes to its join while the second has leaves to spare.
// Its slot is forced, and it must help all the same.
func TestAReductionBehindBlockedWorkersIsHelpedByItsCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	synctest.Test(t, func(t *testing.T) {
		ctx := on(t, forkjoin.Config{})
		defer occupy(ctx, procs(), blocked)()
		time.Sleep(time.Second)
		var dear gauge
		run(t, ctx, func(*task) {
			forkjoin.Blocking(func() {})
			_, err := parallel.ReduceRange(ctx, 64, func(lo, _ int) int {
				if lo < 32 {
					time.Sleep(time.Millisecond)
				} else {
					dear.during(pause)
				}
				return 0
			}, func(int, int) int { return 0 })
			assert.NoError(t, err)
		})
		assert.GreaterOrEqual(t, int(dear.peak.Load()), procs())
	})
}

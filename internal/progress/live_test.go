package progress

import (
	"context"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThreeForksMeetOnAChannel(t *testing.T) {
	eachElastic(t, func(t *testing.T, ctx context.Context) {
		c, sum := make(chan int), 0
		run(t, ctx, func(w *task) {
			w.Go(func(*task) error { c <- 1; return nil })
			w.Go(func(*task) error { sum = <-c + <-c; return nil })
			w.Go(func(*task) error { c <- 2; return nil })
		})
		assert.Equal(t, 3, sum)
	})
}

func TestThirtyTasksMeetAtAWaitGroup(t *testing.T) {
	eachElastic(t, func(t *testing.T, ctx context.Context) {
		for _, start := range starters {
			start(t, ctx, 30, barrier(30))
		}
	})
}

func TestMoreForksMeetThanThereAreSpares(t *testing.T) {
	const n = 1000
	meet := func(t *testing.T) {
		starters["Go"](t, bg, n, barrier(n))
		wait := barrier(n)
		starters["Go"](t, bg, n, func() { forkjoin.Blocking(wait) })
	}
	promptly(t, func() { meet(t) })
	synctest.Test(t, meet)
}

func TestForksStartBehindEveryKindOfBlocking(t *testing.T) {
	// Each returns a wait, and what ends it.
	kinds := map[string]func(*testing.T) (wait, release func()){
		"lock": func(*testing.T) (wait, release func()) {
			var mu sync.RWMutex
			mu.Lock()
			return func() { mu.RLock(); defer mu.RUnlock() }, mu.Unlock
		},
		"sleep": func(*testing.T) (wait, release func()) {
			g := testenv.NewGate()
			return func() {
				for !testenv.Closed(g.Done()) {
					time.Sleep(5 * time.Millisecond)
				}
			}, g.Open
		},
		"network": func(t *testing.T) (wait, release func()) {
			if runtime.GOARCH == "wasm" {
				t.Skip("WebAssembly has no network")
			}
			l, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			return func() { l.Accept() }, func() { l.Close() }
		},
	}
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			wait, release := kind(t)
			var all sync.WaitGroup
			all.Add(100)
			go func() { all.Wait(); release() }()
			promptly(t, func() { starters["Go"](t, bg, 100, func() { all.Done(); wait() }) })
		})
	}
}

// undeclared are waits for a fork that its pool cannot see, or cannot meet by running it.
var undeclared = map[string]func(*task){
	"receive": func(w *task) {
		c := make(chan int)
		w.Go(func(*task) error { c <- 1; return nil })
		<-c
	},
	"first": func(w *task) {
		c := make(chan int)
		other := async(w.Context(), func() { <-c })
		forkjoin.Any(forkjoin.Fork(w, calls(func() {}))).Join(w)
		close(c)
		<-other.Done()
	},
	"relay": func(w *task) {
		f := forkjoin.Fork(w, calls(func() {}))
		var wg sync.WaitGroup
		wg.Go(func() { f.Get(bg) })
		wg.Wait()
	},
}

func TestUndeclaredWaitsForAForkEnd(t *testing.T) {
	all := func(t *testing.T, ctx context.Context) {
		for _, fn := range undeclared {
			run(t, ctx, fn)
		}
	}
	t.Run("elastic", func(t *testing.T) {
		eachElastic(t, func(t *testing.T, ctx context.Context) {
			defer occupy(ctx, procs(), blocked)()
			all(t, ctx)
		})
	})
	t.Run("one worker", func(t *testing.T) {
		eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
			promptly(t, func() { all(t, on(t, forkjoin.Config{Workers: 1, Threads: threads})) })
		})
	})
}

func TestAChainOfForksThatEachBlockForTheNextEnds(t *testing.T) {
	var descend func(w *task, n int) int
	descend = func(w *task, n int) int {
		if n == 0 {
			return 0
		}
		c := make(chan int)
		w.Go(func(w *task) error { c <- descend(w, n-1); return nil })
		return 1 + <-c
	}
	eachElastic(t, func(t *testing.T, ctx context.Context) {
		run(t, ctx, func(w *task) { assert.Equal(t, 20, descend(w, 20)) })
	})
}

func TestForksMeetWhileOtherGoroutinesKeepAllButOneProcessorBusy(t *testing.T) {
	testenv.NeedPreemption(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	go computing(testenv.GateFor(t))
	promptly(t, func() { starters["Go"](t, on(t, forkjoin.Config{}), 100, barrier(100)) })
}

// litter allocates slices of the given length, without a break, until the test ends.
func litter(t *testing.T, length int) {
	testenv.NeedPreemption(t)
	stop := testenv.GateFor(t)
	go func() {
		for !testenv.Closed(stop.Done()) {
			garbage.Store(new(make([]*int, length)))
		}
	}()
}

func TestForksMeetWhileTheCollectorNeverRests(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	litter(t, 1<<16)
	promptly(t, func() { starters["Go"](t, on(t, forkjoin.Config{}), 100, barrier(100)) })
}

func TestForksMeetThoughTheCollectorOftenHasTheOnlyIdleProcessor(t *testing.T) {
	if !testenv.Full() {
		t.Skip("takes seconds")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	litter(t, 1<<9)
	promptly(t, func() { starters["Go"](t, on(t, forkjoin.Config{}), 100, barrier(100)) })
}

func TestForksStartBesideWorkersThatWakeWithEveryTimer(t *testing.T) {
	eachProcs(t, func(t *testing.T) {
		var begun atomic.Int32
		promptly(t, func() {
			starters["Go"](t, on(t, forkjoin.Config{}), 30, func() {
				for begun.Add(1); begun.Load() < 30; {
					time.Sleep(time.Millisecond)
				}
			})
		})
	})
}

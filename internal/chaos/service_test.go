package chaos

import (
	"context"
	"flag"
	"maps"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/osthread"
	"github.com/magpie/magpie/internal/testenv"
)

var serviceFor = flag.Duration("chaos.service", 0, "how long to soak the mixed service; 0 serves a few thousand requests")

const (
	clients = 8
	rounds  = 10 // the first warms the service up
)

// A level is what the process holds between two rounds of requests.
type level struct{ heap, goroutines, threads int64 }

func measure() level {
	threads := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	metrics.Read(threads)
	runtime.GC() // a sync.Pool takes two collections to empty
	return level{testenv.LiveHeap(), int64(testenv.Goroutines()), int64(threads[0].Value.Uint64())}
}

func TestAMixedServiceStaysLevel(t *testing.T) {
	goroutines := testenv.Goroutines()
	t.Run("serving", func(t *testing.T) {
		s := startService(t)
		var levels []level
		for round := range rounds {
			s.serveRound(t)
			require.False(t, t.Failed())
			s.quiet.Lock()
			l := measure()
			s.quiet.Unlock()
			levels = append(levels, l)
			t.Logf("round %d: %d requests, %d laps, %d ticks; %d kB live, %d goroutines, %d threads",
				round+1, s.served.Load(), s.laps.Load(), s.ticks.Load(), l.heap>>10, l.goroutines, l.threads)
		}

		// A leak is in every late sample, and a spare that has yet to retire is not.
		first, late := levels[0], levels[rounds-1]
		for _, l := range levels[rounds-3:] {
			late = level{min(late.heap, l.heap), min(late.goroutines, l.goroutines), min(late.threads, l.threads)}
		}
		// Go keeps every thread and goroutine record that the busiest moment needed.
		assert.LessOrEqual(t, late.heap, first.heap+256<<10, "live heap")
		assert.LessOrEqual(t, late.goroutines, first.goroutines+2*clients, "goroutines")
		assert.LessOrEqual(t, late.threads, first.threads+4*clients, "threads")

		laps, ticks := s.laps.Load(), s.ticks.Load()
		testenv.Eventually(t, "the background work shows that it is alive", func() bool {
			return s.laps.Load() > laps && s.ticks.Load() > ticks
		})
	})
	testenv.Eventually(t, "every goroutine has ended", func() bool { return testenv.Goroutines() <= goroutines })
	testenv.Eventually(t, "only the default pool has threads set aside", func() bool {
		return osthread.Budget()-testenv.FreeThreads() <= runtime.GOMAXPROCS(0)
	})
}

// A service is what a long-running server keeps: a context, a pool, executors,
// and work in the background that never ends.
type service struct {
	ctx           context.Context // carries the pool
	fixed, cached *executor.Executor

	quiet               sync.Mutex // held to keep the relay still
	served, laps, ticks atomic.Int64
}

func startService(t *testing.T) *service {
	s := &service{
		ctx:    forkjoin.WithPool(t.Context(), testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 2})),
		fixed:  testenv.Start(t, executor.New, executor.Fixed(2)),
		cached: testenv.Start(t, executor.New, executor.Cached()),
	}
	_, err := s.fixed.AtFixedRate(s.ctx, 0, time.Millisecond, func(ctx context.Context) error {
		s.ticks.Add(1)
		return loops(ctx, s)
	})
	require.NoError(t, err)
	s.relay(s.ctx)
	return s
}

// relay goes from a run to a stage to a timer and round again, each started
// with the context of the one before, until the service's context ends.
func (s *service) relay(ctx context.Context) {
	s.quiet.Lock()
	s.laps.Add(1)
	s.quiet.Unlock()
	forkjoin.Async(ctx, nil, func(t *forkjoin.Task) (*forkjoin.Future[int], error) {
		return forkjoin.Then(t.Context(), forkjoin.Fork(t, leaves(1)), func(ctx context.Context, _ int) (int, error) {
			return 0, testenv.ErrOf(executor.After(ctx, s.fixed, 100*time.Microsecond, func(ctx context.Context) (int, error) {
				s.relay(ctx)
				return 0, nil
			}))
		}), nil
	})
}

// serveRound has each client make every kind of request in turn, for a round.
func (s *service) serveRound(t *testing.T) {
	kinds := slices.Sorted(maps.Keys(requests))
	least, end := testenv.Scaled(10)*len(kinds), time.Now().Add(*serviceFor/rounds)
	var wg sync.WaitGroup
	for client := range clients {
		wg.Go(func() {
			for i := 0; (i < least || time.Now().Before(end)) && !t.Failed(); i++ {
				kind := kinds[(client+i)%len(kinds)]
				ctx := context.WithValue(s.ctx, bodyKey{}, make([]byte, 4<<10))
				cancel := func() {}
				if i/len(kinds)%2 == 0 { // the others end only with the service
					ctx, cancel = context.WithTimeout(ctx, *patience)
				}
				assert.NoError(t, requests[kind](ctx, s), kind)
				cancel()
				s.served.Add(1)
			}
		})
	}
	wg.Wait()
}

// bodyKey holds a request's body, which makes a context that is kept easy to see.
type bodyKey struct{}

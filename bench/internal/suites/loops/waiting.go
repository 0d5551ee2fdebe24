package loops

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
)

const (
	sleepingReduce = "sleeping Reduce"
	crowdedFind    = "crowded Find"
	onGoroutines   = "goroutines"
	evenShares     = "one even share"
	wideWorkers    = 192
)

// Waiting is the suite of loops whose functions sleep, and so need no processors.
func Waiting() harness.Suite {
	return harness.Suite{
		Name:  "waiting",
		About: "loops whose functions sleep: on a wide pool, and from many callers",
		Workloads: func(scale harness.Scale) []harness.Workload {
			return []harness.Workload{wideReduce(scale), manyFinds(scale)}
		},
		Targets: []harness.Target{
			harness.AtMost(1.5, fmt.Sprintf("Reduce with sleeping leaves on %d workers, time over the ideal", wideWorkers),
				harness.Ratio(harness.Median(sleepingReduce, "magpie", wideWorkers), harness.Median(sleepingReduce, evenShares, 1))),
			harness.AtMost(3, "Find from 200 callers, time over goroutines'",
				harness.Ratio(harness.Median(crowdedFind, "magpie", 2), harness.Median(crowdedFind, onGoroutines, 2))),
		},
	}
}

func wideReduce(scale harness.Scale) harness.Workload {
	const n = 1_000_000
	each := harness.Size(scale, 20*time.Microsecond, 20*time.Nanosecond)
	leaf := func(lo, hi int) uint64 {
		time.Sleep(time.Duration(hi-lo) * each)
		return uint64(hi - lo)
	}
	return harness.Workload{
		Name: sleepingReduce, About: fmt.Sprintf("%d elements that sleep for %v each", n, each),
		Workers: []int{wideWorkers}, MaxRounds: 5,
		Contenders: []harness.Contender{
			harness.OnContext(func(ctx context.Context) harness.Sample {
				return harness.Timed(func() error {
					got, err := parallel.ReduceRange(ctx, n, leaf, plus)
					return cmp.Or(err, harness.Expect(got, n))
				})
			}),
			harness.Serial(evenShares, func() harness.Sample {
				return harness.Timed(harness.Infallible(func() { leaf(0, n/wideWorkers) }))
			}),
		},
	}
}

// manyFinds asks several replicas at once. The last answers first, and the others
// are then cancelled.
func manyFinds(scale harness.Scale) harness.Workload {
	const replicas = 3
	callers := harness.Size(scale, 200, 2)
	ask := func(ctx context.Context, i int) bool {
		delay := 100 * time.Millisecond
		if i == replicas-1 {
			delay = 2 * time.Millisecond
		}
		select {
		case <-time.After(delay):
			return true
		case <-ctx.Done():
			return false
		}
	}
	crowd := func(find func() (found bool, err error)) harness.Sample {
		return harness.Timed(func() error {
			var g errgroup.Group
			for range callers {
				g.Go(func() error {
					found, err := find()
					return cmp.Or(err, harness.Expect(found, true))
				})
			}
			return g.Wait()
		})
	}
	return harness.Workload{
		Name: crowdedFind, Workers: []int{2},
		About: fmt.Sprintf("%d callers of the default pool, each with %d tries that wait in Blocking; the last succeeds after 2 ms", callers, replicas),
		Contenders: []harness.Contender{
			harness.Goroutines("magpie", func() harness.Sample {
				return crowd(func() (bool, error) {
					_, found, err := parallel.Find(context.Background(), replicas, func(ctx context.Context, i int) (_ int, ok bool, _ error) {
						forkjoin.Blocking(func() { ok = ask(ctx, i) })
						return i, ok, nil
					})
					return found, err
				})
			}),
			harness.Goroutines(onGoroutines, func() harness.Sample {
				return crowd(func() (bool, error) {
					ctx, cancel := context.WithCancel(context.Background())
					defer cancel()
					var wg sync.WaitGroup
					for i := range replicas {
						wg.Go(func() {
							if ask(ctx, i) {
								cancel()
							}
						})
					}
					wg.Wait()
					return ctx.Err() != nil, nil
				})
			}),
		},
	}
}

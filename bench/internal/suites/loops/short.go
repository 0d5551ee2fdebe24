package loops

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// Short is the suite of loops that are too short to gain from a second worker.
func Short() harness.Suite {
	s := harness.Suite{
		Name:      "short",
		About:     "the CPU time of loops too short to gain, and how soon one spreads when it turns dear",
		Workloads: func(scale harness.Scale) []harness.Workload { return append(cpuTimes(scale), turnsDear(scale)) },
	}
	for _, w := range cpuTimes(harness.Small) {
		s.Targets = append(s.Targets, harness.AtMost(1.25, w.Name+", CPU time over serial Go's",
			harness.Ratio(harness.Median(w.Name, "magpie", 2), harness.Median(w.Name, jobs.SerialGo, 1))))
	}
	s.Targets = append(s.Targets, harness.AtMost(5, "milliseconds until a call site that has turned dear spreads",
		harness.Ratio(harness.Median(dear, "magpie", 2), harness.Constant(float64(time.Millisecond)))))
	return s
}

// grinder returns a function that computes for about d.
func grinder(d time.Duration) func() {
	steps := int(float64(jobs.TenMicroseconds()) * float64(d) / float64(10*time.Microsecond))
	return func() { runtime.KeepAlive(jobs.Grind(steps)) }
}

// A shortLoop makes a function that does one loop, and one that does its work serially.
type shortLoop func(context.Context) (ours, serial func() error)

// briefRange is a Range of 2 µs.
func briefRange(ctx context.Context) (ours, serial func() error) {
	k := newKernel(briefLength(), briefSteps)
	return func() error { return parallel.Range(ctx, len(k.in), k.addRange) }, func() error { return k.addRange(0, len(k.in)) }
}

const briefSteps = 8

var briefLength = sync.OnceValue(func() int { return lengthFor(2*time.Microsecond, briefSteps) })

// twoItems is a For of two items of 5 µs.
func twoItems(ctx context.Context) (ours, serial func() error) {
	item := grinder(5 * time.Microsecond)
	return func() error { return parallel.For(ctx, 2, func(int) error { item(); return nil }) },
		harness.Infallible(func() { item(); item() })
}

func cpuTimes(scale harness.Scale) []harness.Workload {
	// Each of the callers does the loop so many times, after serial work of gap each time.
	workload := func(name, about string, loop shortLoop, callers, times int, gap time.Duration) harness.Workload {
		times = harness.Size(scale, times, 2)
		sample := func(pass func() func() error) harness.Sample {
			between, passes := grinder(gap), make([]func() error, callers)
			for i := range passes {
				passes[i] = pass()
			}
			return harness.Per(callers*times, harness.CPUTime(func() error {
				var g errgroup.Group
				for _, pass := range passes {
					g.Go(harness.Repeat(times, func() error { between(); return pass() }))
				}
				return g.Wait()
			}))
		}
		return harness.Workload{Name: name, About: "CPU time a pass: " + about, Workers: []int{2}, Contenders: []harness.Contender{
			harness.OnContext(func(ctx context.Context) harness.Sample {
				return sample(func() func() error { ours, _ := loop(ctx); return ours })
			}),
			harness.Serial(jobs.SerialGo, func() harness.Sample {
				return sample(func() func() error { _, serial := loop(context.Background()); return serial })
			}),
		}}
	}
	const brief, two = "a Range of 2 µs", "a For of two items of 5 µs"
	return []harness.Workload{
		workload("back to back", brief, briefRange, 1, 20_000, 0),
		workload("between stretches", brief+", and 20 µs of serial work", briefRange, 1, 2000, 20*time.Microsecond),
		workload("many callers", brief+", from 300 goroutines", briefRange, 300, 100, 0),
		workload("two items, short stretches", two+", and 50 µs of serial work", twoItems, 1, 800, 50*time.Microsecond),
		workload("two items, long stretches", two+", and 200 µs of serial work", twoItems, 1, 250, 200*time.Microsecond),
	}
}

const dear = "turns dear"

func turnsDear(scale harness.Scale) harness.Workload {
	const n = 200
	cheapCalls := harness.Size(scale, 1_000_000, 10)
	return harness.Workload{
		Name: dear, Workers: []int{2}, MaxRounds: 3,
		About: fmt.Sprintf("time until two ranges run at once, in a Range of 50 ms after %d cheap ones with the same function", cheapCalls),
		Contenders: []harness.Contender{harness.OnContext(func(ctx context.Context) harness.Sample {
			element := grinder(harness.Size(scale, 50*time.Millisecond/n, 0))
			return func() (float64, error) {
				var start time.Time // zero while the calls are cheap
				var going, spread atomic.Int64
				body := func(lo, hi int) error {
					if start.IsZero() {
						return nil
					}
					if going.Add(1) > 1 {
						spread.CompareAndSwap(0, int64(time.Since(start)))
					}
					defer going.Add(-1)
					for range hi - lo {
						element()
					}
					return nil
				}
				call := func() error { return parallel.Range(ctx, n, body) }
				if err := harness.Repeat(cheapCalls, call)(); err != nil {
					return 0, err
				}
				start = time.Now()
				err := call()
				spread.CompareAndSwap(0, int64(time.Since(start))) // it never did
				return float64(spread.Load()), err
			}
		})},
	}
}

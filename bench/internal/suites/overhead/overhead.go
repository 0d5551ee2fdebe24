// Package overhead measures what a pool costs beside its forks.
package overhead

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
)

func Suite() harness.Suite {
	return harness.Suite{
		Name:  "overhead",
		About: "what a pool costs beside its forks",
		Workloads: func(scale harness.Scale) []harness.Workload {
			return []harness.Workload{splitAllocs(scale), smallRun(scale), sleepingLeaves(scale), idleCPU(scale), recursionMemory(scale)}
		},
		Targets: []harness.Target{
			harness.AtMost(0, "Split, allocations a call", harness.Median("allocs", "magpie Split", 2)),
			harness.AtMost(0, "SplitDo, allocations a call", harness.Median("allocs", "magpie SplitDo", 2)),
			harness.AtMost(3, "Run of fib(5), time over starting a goroutine and waiting for it",
				harness.Ratio(harness.Median("small-run", "magpie", 2), harness.Median("small-run", "one goroutine", 2))),
			harness.AtMost(1.6, "sleeping leaves on 16 workers, time over the ideal",
				harness.Ratio(harness.Median("sleepers", "magpie", 16), harness.Constant(float64(64/16*leafSleep)))),
			harness.AtMost(5, "an idle pool, ms of CPU a second", harness.Ratio(harness.Median("idle", "magpie", 2), harness.Constant(1e6))),
			harness.AtMost(2, "memory for 1364 times the forks at 1.75 times the depth, as a multiple",
				harness.Ratio(harness.Median("memory", "magpie, deep fib", 2), harness.Median("memory", "magpie, shallow fib", 2))),
			harness.AtLeast(1, "UTS T3L, searches that gave the published counts", harness.SampleCount("memory", "magpie, UTS T3L", 2)),
		},
	}
}

// splitAllocs counts inside a run, after a first pass has made the frames.
func splitAllocs(scale harness.Scale) harness.Workload {
	n := harness.Size(scale, 1<<20, 1<<8)
	counting := func(name string, walk func(*forkjoin.Task, jobs.Span)) harness.Contender {
		return harness.OnPool(name, func(p *forkjoin.Pool) harness.Sample {
			visits := make([]uint8, n)
			all := jobs.Leaves(n, func(i int) { visits[i]++ })
			return harness.Per(n-1, func() (float64, error) {
				clear(visits)
				return forkjoin.Run(context.Background(), p, func(t *forkjoin.Task) (float64, error) {
					walk(t, all)
					return harness.Allocations(func() error {
						walk(t, all)
						return harness.Expect(bytes.Count(visits, []byte{2}), n)
					})()
				})
			})
		})
	}
	return harness.Workload{
		Name: "allocs", About: fmt.Sprintf("allocations a call, over %d calls", n-1), Unit: harness.Allocs, Workers: []int{1, 2},
		Contenders: []harness.Contender{
			counting("magpie Split", func(t *forkjoin.Task, s jobs.Span) { jobs.VisitCount(t, s) }),
			counting("magpie SplitDo", jobs.Visit),
		},
	}
}

func smallRun(scale harness.Scale) harness.Workload {
	n := harness.Size(scale, 50_000, 10)
	return harness.Workload{
		Name: "small-run", About: "fib(5), from outside an idle pool, call after call", Workers: []int{2},
		Contenders: []harness.Contender{
			harness.OnPool("magpie", func(p *forkjoin.Pool) harness.Sample {
				return harness.Per(n, harness.Timed(harness.Repeat(n, jobs.Fib(5).On(p))))
			}),
			{Name: "one goroutine", Start: func(*harness.Env) (harness.Sample, error) {
				return harness.Per(n, harness.Timed(harness.Repeat(n, jobs.FibOnGoroutine(5)))), nil
			}},
		},
	}
}

const leafSleep = 40 * time.Millisecond

func sleepingLeaves(scale harness.Scale) harness.Workload {
	nap := harness.Size(scale, leafSleep, time.Millisecond)
	return harness.Workload{
		Name: "sleepers", About: fmt.Sprintf("64 leaves that each sleep %v, by binary Split", nap), Workers: []int{16},
		Contenders: []harness.Contender{harness.OnPool("magpie", func(p *forkjoin.Pool) harness.Sample {
			return harness.Timed(jobs.VisitAll(p, 64, func(int) { time.Sleep(nap) }))
		})},
	}
}

// idleCPU starts counting as a run ends, so it includes any spinning.
func idleCPU(scale harness.Scale) harness.Workload {
	c := harness.OnPool("magpie", func(p *forkjoin.Pool) harness.Sample {
		return func() (float64, error) {
			if err := jobs.Fib(harness.Size(scale, 30, 10)).On(p)(); err != nil {
				return 0, err
			}
			return harness.CPUPerSecond(func() error {
				time.Sleep(harness.Size(scale, time.Second, time.Millisecond))
				return nil
			})()
		}
	})
	c.Isolated = true
	return harness.Workload{
		Name: "idle", About: "the process's CPU time in the second after a run", Workers: []int{2}, MaxRounds: 3,
		Contenders: []harness.Contender{c},
	}
}

func recursionMemory(scale harness.Scale) harness.Workload {
	shallow, deep := harness.Size(scale, 20, 5), harness.Size(scale, 35, 10)
	t3l := harness.Footprint("magpie, UTS T3L", jobs.UTS(harness.Size(scale, jobs.T3L, jobs.SmallUTS(jobs.Binomial(50, 5, 0.19)))).On)
	t3l.MaxRounds = 1
	return harness.Workload{
		Name: "memory", Unit: harness.Bytes, Workers: []int{2},
		About: fmt.Sprintf("heap and stack for a pool and fib(%d), fib(%d) or a tree 17,844 deep", shallow, deep),
		Contenders: []harness.Contender{
			harness.Footprint("magpie, shallow fib", jobs.Fib(shallow).On),
			harness.Footprint("magpie, deep fib", jobs.Fib(deep).On),
			t3l,
		},
	}
}

package main

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

func init() {
	register(suite{
		name:  "overhead",
		about: "what a pool costs beside its forks",
		workloads: func(small bool) []workload {
			return []workload{splitAllocs(small), smallRun(small), sleepingLeaves(small), idleCPU(small), recursionMemory(small)}
		},
		targets: []target{
			atMost(0, "Split, allocations a call", median("allocs", "magpie Split", 2)),
			atMost(0, "SplitDo, allocations a call", median("allocs", "magpie SplitDo", 2)),
			atMost(3, "Run of fib(5), time over starting a goroutine and waiting for it",
				ratio(median("small-run", "magpie", 2), median("small-run", "one goroutine", 2))),
			atMost(1.6, "sleeping leaves on 16 workers, time over the ideal",
				ratio(median("sleepers", "magpie", 16), constant(float64(64/16*leafSleep)))),
			atMost(5, "an idle pool, ms of CPU a second", ratio(median("idle", "magpie", 2), constant(1e6))),
			atMost(2, "memory for 1364 times the forks at 1.75 times the depth, as a multiple",
				ratio(median("memory", "magpie, deep fib", 2), median("memory", "magpie, shallow fib", 2))),
			atLeast(1, "UTS T3L, searches that gave the published counts", sampleCount("memory", "magpie, UTS T3L", 2)),
		},
	})
}

// repeat returns a function that calls fn n times, or until it fails.
func repeat(n int, fn func() error) func() error {
	return func() error {
		for range n {
			if err := fn(); err != nil {
				return err
			}
		}
		return nil
	}
}

// A span is the leaves lo to hi-1 of a binary SplitDo.
type span struct {
	lo, hi int
	leaf   func(i int)
}

func (s span) halves() (span, span) {
	mid := (s.lo + s.hi) / 2
	return span{s.lo, mid, s.leaf}, span{mid, s.hi, s.leaf}
}

func visit(t *forkjoin.Task, s span) {
	if s.hi-s.lo == 1 {
		s.leaf(s.lo)
		return
	}
	a, b := s.halves()
	forkjoin.SplitDo(t, visit, a, b)
}

// visitCount is visit by Split, and returns the number of leaves.
func visitCount(t *forkjoin.Task, s span) int {
	if s.hi-s.lo == 1 {
		s.leaf(s.lo)
		return 1
	}
	a, b := s.halves()
	x, y := forkjoin.Split(t, visitCount, a, b)
	return x + y
}

// visitAll returns a function that runs n leaves on p.
func visitAll(p *forkjoin.Pool, n int, leaf func(int)) func() error {
	return checkedRun(p, n, func(t *forkjoin.Task) (int, error) { return visitCount(t, span{0, n, leaf}), nil })
}

// splitAllocs counts inside a run, after a first pass has made the frames.
func splitAllocs(small bool) workload {
	n := size(small, 1<<20, 1<<8)
	counting := func(name string, walk func(*forkjoin.Task, span)) contender {
		return onPool(name, func(p *forkjoin.Pool) sample {
			visits := make([]uint8, n)
			all := span{0, n, func(i int) { visits[i]++ }}
			return per(n-1, func() (float64, error) {
				clear(visits)
				return forkjoin.Run(context.Background(), p, func(t *forkjoin.Task) (float64, error) {
					walk(t, all)
					return allocations(func() error {
						walk(t, all)
						return expect(bytes.Count(visits, []byte{2}), n)
					})()
				})
			})
		})
	}
	return workload{
		name: "allocs", about: fmt.Sprintf("allocations a call, over %d calls", n-1), unit: unitAllocs, workers: []int{1, 2},
		contenders: []contender{
			counting("magpie Split", func(t *forkjoin.Task, s span) { visitCount(t, s) }),
			counting("magpie SplitDo", visit),
		},
	}
}

func smallRun(small bool) workload {
	n := size(small, 50_000, 10)
	oneGoroutine := func() error {
		var wg sync.WaitGroup
		var got int
		wg.Go(func() { got = fibSerial(5) })
		wg.Wait()
		return expect(got, 5)
	}
	return workload{
		name: "small-run", about: "fib(5), from outside an idle pool, call after call", workers: []int{2},
		contenders: []contender{
			onPool("magpie", func(p *forkjoin.Pool) sample { return per(n, timed(repeat(n, fibJob(5).on(p)))) }),
			{name: "one goroutine", start: func(*env) (sample, error) { return per(n, timed(repeat(n, oneGoroutine))), nil }},
		},
	}
}

const leafSleep = 40 * time.Millisecond

func sleepingLeaves(small bool) workload {
	nap := size(small, leafSleep, time.Millisecond)
	return workload{
		name: "sleepers", about: fmt.Sprintf("64 leaves that each sleep %v, by binary Split", nap), workers: []int{16},
		contenders: []contender{onPool("magpie", func(p *forkjoin.Pool) sample {
			return timed(visitAll(p, 64, func(int) { time.Sleep(nap) }))
		})},
	}
}

// idleCPU starts counting as a run ends, so it includes any spinning.
func idleCPU(small bool) workload {
	c := onPool("magpie", func(p *forkjoin.Pool) sample {
		return func() (float64, error) {
			if err := fibJob(size(small, 30, 10)).on(p)(); err != nil {
				return 0, err
			}
			return cpuPerSecond(func() error {
				time.Sleep(size(small, time.Second, time.Millisecond))
				return nil
			})()
		}
	})
	c.isolated = true
	return workload{
		name: "idle", about: "the process's CPU time in the second after a run", workers: []int{2}, maxRounds: 3,
		contenders: []contender{c},
	}
}

func recursionMemory(small bool) workload {
	shallow, deep := size(small, 20, 5), size(small, 35, 10)
	t3l := footprint("magpie, UTS T3L", utsJob(size(small, utsT3L, utsSmall(binomial(50, 5, 0.19)))).on)
	t3l.maxRounds = 1
	return workload{
		name: "memory", unit: unitBytes, workers: []int{2},
		about: fmt.Sprintf("heap and stack for a pool and fib(%d), fib(%d) or a tree 17,844 deep", shallow, deep),
		contenders: []contender{
			footprint("magpie, shallow fib", fibJob(shallow).on),
			footprint("magpie, deep fib", fibJob(deep).on),
			t3l,
		},
	}
}

// Package blocked measures how soon work gets done on a pool whose workers are taken.
package blocked

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
)

const ours, peer = "magpie", "goroutines"

func Suite() harness.Suite {
	over := func(workload string) harness.Figure {
		procs := runtime.GOMAXPROCS(0)
		return harness.Ratio(harness.Median(workload, ours, procs), harness.Median(workload, peer, procs))
	}
	return harness.Suite{
		Name:  "blocked",
		About: "forks, streams and loops on a pool with the zero Config, whose workers are blocked or busy",
		Workloads: func(scale harness.Scale) []harness.Workload {
			return []harness.Workload{
				barrier(30), barrier(harness.Size(scale, 10_000, 100)),
				pipeBeside("pipe-sleepers", "ten runs that sleep", 10, sleepers),
				pipeBeside("pipe-computing", "a Pipe that computes", harness.Size(scale, 200, 2), computing),
				mapSeqBesideLoop(), once(harness.Size(scale, 2000, 10)),
			}
		},
		Targets: []harness.Target{
			harness.AtMost(2, "a Pipe beside one that computes, time over that of goroutines", over("pipe-computing")),
			harness.AtMost(1.25, "a loop inside a shared sync.OnceValue, time over that of goroutines", over("once")),
		},
	}
}

// A style starts work on a pool or on goroutines.
type style struct {
	ctx  context.Context
	pool bool
}

// workload runs prepare's sample in both styles.
func workload(name, about string, prepare func(style) harness.Sample) harness.Workload {
	return harness.Workload{
		Name: name, About: about, Workers: []int{runtime.GOMAXPROCS(0)}, MaxRounds: 5,
		Contenders: []harness.Contender{
			{Name: ours, Start: func(e *harness.Env) (harness.Sample, error) {
				p, err := forkjoin.New(forkjoin.Config{Name: "bench"})
				if err != nil {
					return nil, err
				}
				e.Cleanup(p.Close)
				return prepare(style{forkjoin.WithPool(context.Background(), p), true}), nil
			}},
			{Name: peer, Start: func(e *harness.Env) (harness.Sample, error) {
				return prepare(style{ctx: context.Background()}), nil
			}},
		},
	}
}

// each calls fn n times, as forks or goroutines.
func (s style) each(n int, fn func()) error {
	if !s.pool {
		var wg sync.WaitGroup
		for range n {
			wg.Go(fn)
		}
		wg.Wait()
		return nil
	}
	_, err := forkjoin.Run(s.ctx, nil, func(t *forkjoin.Task) (int, error) {
		for range n {
			t.Go(func(*forkjoin.Task) error { fn(); return nil })
		}
		return 0, nil
	})
	return err
}

// loop calls fn n times, a multiple of GOMAXPROCS, by For or by a goroutine for each processor.
func (s style) loop(n int, fn func()) error {
	if s.pool {
		return parallel.For(s.ctx, n, func(int) error { fn(); return nil })
	}
	procs := runtime.GOMAXPROCS(0)
	return s.each(procs, func() {
		for range n / procs {
			fn()
		}
	})
}

// pipe calls fn n times, and takes the results in order.
func (s style) pipe(n int, fn func()) error {
	if s.pool {
		var src iter.Seq2[int, error] = func(yield func(int, error) bool) {
			for i := 0; i < n && yield(i, nil); i++ {
			}
		}
		return parallel.Pipe(s.ctx, src, func(context.Context, int) (int, error) { fn(); return 0, nil }, func(int) error { return nil })
	}
	results := make(chan chan int, 16*runtime.GOMAXPROCS(0)) // what Pipe holds
	go func() {
		defer close(results)
		for i := 0; i < n && s.ctx.Err() == nil; i++ {
			result := make(chan int, 1)
			results <- result
			go func() { fn(); result <- 0 }()
		}
	}()
	for result := range results {
		<-result
	}
	return s.ctx.Err()
}

func barrier(n int) harness.Workload {
	return workload(fmt.Sprint("barrier-", n), fmt.Sprintf("time for %d forks to meet at a WaitGroup", n), func(s style) harness.Sample {
		return func() (float64, error) {
			time.Sleep(20 * time.Millisecond) // or the pool would still be on the alert
			var wg sync.WaitGroup
			wg.Add(n)
			return harness.Timed(func() error { return s.each(n, func() { wg.Done(); wg.Wait() }) })()
		}
	})
}

// beside times job while load is going, which must stop when its context ends.
func beside(s style, load func(style) error, job func() error) harness.Sample {
	return func() (float64, error) {
		ctx, stop := context.WithCancel(s.ctx)
		ended := make(chan error)
		go func() { ended <- load(style{ctx, s.pool}) }()
		time.Sleep(20 * time.Millisecond)
		took, err := harness.Timed(job)()
		stop()
		if loadErr := <-ended; !errors.Is(loadErr, context.Canceled) {
			err = errors.Join(err, loadErr)
		}
		return took, err
	}
}

func sleepers(s style) error { return s.each(10, func() { <-s.ctx.Done() }) }

func computing(s style) error { return s.pipe(1<<30, func() { jobs.Spend(500) }) }

func pipeBeside(name, what string, n int, load func(style) error) harness.Workload {
	return workload(name, fmt.Sprintf("time for a Pipe of %d trivial elements, beside %s", n, what), func(s style) harness.Sample {
		jobs.TenMicroseconds() // calibrate while the CPUs are free
		return beside(s, load, func() error { return s.pipe(n, func() {}) })
	})
}

func mapSeqBesideLoop() harness.Workload {
	return workload("mapseq-loop", "time for a MapSeq of 3, beside a For whose bodies use Blocking", func(s style) harness.Sample {
		load := func(s style) error {
			wait := func() { forkjoin.Blocking(func() { <-s.ctx.Done() }) }
			if s.pool {
				return s.loop(1000, wait)
			}
			return s.each(1000, wait)
		}
		return beside(s, load, func() error {
			if !s.pool {
				return s.pipe(3, func() {})
			}
			for _, err := range parallel.MapSeq(s.ctx, slices.Values([]int{1, 2, 3}), func(i int) (int, error) { return i, nil }) {
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func once(each int) harness.Workload {
	return workload("once", "time for a loop whose bodies share a sync.OnceValue that runs another", func(s style) harness.Sample {
		jobs.TenMicroseconds() // calibrate off the clock
		procs := runtime.GOMAXPROCS(0)
		return harness.Timed(func() error {
			var begun sync.WaitGroup
			begun.Add(procs)
			table := sync.OnceValue(func() error { return s.loop(each*procs, func() { jobs.Spend(2) }) })
			return errors.Join(s.loop(procs, func() { begun.Done(); begun.Wait(); table() }), table())
		})
	})
}

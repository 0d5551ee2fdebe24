package growth

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
)

const (
	goroutines  = "goroutines"
	short, long = "magpie, short", "magpie, long"
	undisturbed = "magpie, alone"
)

// Cliffs is the suite of ordinary patterns that can cost far more than their size.
func Cliffs() harness.Suite {
	ours := func(workload string, workers int) harness.Figure { return harness.Median(workload, "magpie", workers) }
	over := func(workload, a, b string) harness.Figure {
		return harness.Ratio(harness.Median(workload, a, 2), harness.Median(workload, b, 2))
	}
	targets := []harness.Target{
		harness.AtMost(0.65, "the wavefront on 2 workers, time over that on 1", harness.Ratio(ours("wavefront", 2), ours("wavefront", 1))),
		harness.AtMost(16, "the wavefront on 2 workers, the process's threads", ours("wavefront-threads", 2)),
		harness.AtMost(2, "Async, each joining the one before, time over goroutines and channels", over("joins", "magpie", goroutines)),
		harness.AtMost(2, "the same, with the first held until all are made", over("joins-held", "magpie", goroutines)),
		harness.AtMost(1.3, "fib by Split on 64 workers, time over that on 2", harness.Ratio(ours("wide", 64), ours("wide", 2))),
	}
	for _, p := range policies {
		targets = append(targets, harness.AtMost(2, p.name+" with 100,000 queued, time over that with 100", over(p.name, long, short)))
	}
	return harness.Suite{
		Name: "cliffs", About: "ordinary patterns that can cost far more than their size", Workloads: cliffWorkloads,
		Targets: append(targets,
			harness.AtMost(0, "a burst on Cached, tasks refused", ours("cached-refused", 2)),
			harness.AtMost(49, "a burst on Cached, workers", ours("cached-workers", 2)),
			harness.AtMost(1.5, "a context that bounces between two executors, time a hop for 28 over that for 14", over("bounce", long, short)),
			harness.AtMost(1.5, "resubmitting under WithoutCancel, time over goroutines that do so", over("without-cancel", "magpie", goroutines)),
			harness.AtMost(1.5, "a full executor, Get with a timeout, time over a hand-off from a locked thread", over("full-executor", byTimeout, lockedHandoff)),
			harness.AtMost(1.5, "a full executor, Completed, time over a hand-off from a locked thread", over("full-executor", byCompleted, lockedHandoff)),
			harness.AtMost(1.5, "a trivial Run while an Unlocked task runs elsewhere, time over that alone", over("elsewhere", "magpie", undisturbed))),
	}
}

func cliffWorkloads(scale harness.Scale) []harness.Workload {
	n := harness.Size(scale, 35, 10)
	ws := []harness.Workload{
		wavefront(scale, "wavefront", harness.Time, harness.Timed, 1, 2),
		wavefront(scale, "wavefront-threads", harness.Count, harness.PeakThreads, 2).Isolate(1),
		joins(scale, "joins", false), joins(scale, "joins-held", true),
		{Name: "wide", About: fmt.Sprintf("fib(%d) by Split", n), Workers: []int{2, 64}, Contenders: []harness.Contender{jobs.Fib(n).Magpie()}},
	}
	for _, p := range policies {
		ws = append(ws, p.workload(scale))
	}
	ws = append(ws,
		cachedBurst(scale, "cached-refused", "tasks refused", func(s executor.Stats) int64 { return s.Rejected }),
		cachedBurst(scale, "cached-workers", "the most workers", func(s executor.Stats) int64 { return s.PeakWorkers }),
		bounce(scale), withoutCancel(scale), fullExecutor(scale), elsewhere(scale))
	for i := range ws {
		if ws[i].Workers == nil {
			ws[i].Workers = []int{2}
		}
	}
	return ws
}

// wavefront counts the paths across a grid, modulo 2^64. The oldest task is
// forked first, and each joins the one above it and the one to its left.
func wavefront(scale harness.Scale, name string, unit harness.Unit, meter harness.Meter, workers ...int) harness.Workload {
	side := harness.Size(scale, 200, 5)
	paths := make([]uint64, side)
	paths[0] = 1
	for i := range side * side {
		if col := i % side; col > 0 {
			paths[col] += paths[col-1]
		}
	}
	grid := func(t *forkjoin.Task) (uint64, error) {
		row := make([]*forkjoin.Future[uint64], side+1) // after a nil, for the left edge
		for i := range side * side {
			col := 1 + i%side
			neighbours := [...]*forkjoin.Future[uint64]{row[col], row[col-1]}
			row[col] = forkjoin.Fork(t, func(t *forkjoin.Task) (sum uint64, err error) {
				if i == 0 {
					sum = 1
				}
				for _, f := range neighbours {
					if f != nil {
						v, joinErr := f.Join(t)
						sum, err = sum+v, cmp.Or(err, joinErr)
					}
				}
				jobs.Spend(2)
				return sum, err
			})
		}
		return row[side].Join(t)
	}
	return harness.Workload{
		Name: name, About: fmt.Sprintf("a %d×%d grid of 20 µs tasks that join their neighbours", side, side), Unit: unit, Workers: workers, MaxRounds: 3,
		Contenders: []harness.Contender{harness.OnPool("magpie", func(p *forkjoin.Pool) harness.Sample {
			jobs.TenMicroseconds() // calibrate off the clock
			return meter(harness.CheckedRun(p, paths[side-1], grid))
		})},
	}
}

func joins(scale harness.Scale, name string, held bool) harness.Workload {
	n := harness.Size(scale, 100_000, 100)
	// around releases the first link before or after it makes the rest.
	around := func(release func(), link func()) {
		if held {
			defer release()
		} else {
			release()
		}
		for range n {
			link()
		}
	}
	ours := harness.OnContext(func(ctx context.Context) harness.Sample {
		return harness.Timed(func() error {
			head, last := forkjoin.NewPromise[int]()
			around(func() { head.Resolve(0) }, func() {
				before := last
				last = forkjoin.Async(ctx, nil, func(t *forkjoin.Task) (int, error) {
					v, err := before.Join(t)
					return v + 1, err
				})
			})
			got, err := last.Get(ctx)
			return cmp.Or(err, harness.Expect(got, n))
		})
	})
	theirs := harness.Goroutines(goroutines, func() harness.Sample {
		return harness.Timed(func() error {
			head := make(chan int, 1)
			last := head
			around(func() { head <- 0 }, func() {
				before, next := last, make(chan int, 1)
				go func() { next <- <-before + 1 }()
				last = next
			})
			return harness.Expect(<-last, n)
		})
	})
	about := fmt.Sprintf("%d detached runs, each joining the one before", n)
	if held {
		about += ", all made before the first can end"
	}
	return harness.Workload{Name: name, About: about, Contenders: []harness.Contender{ours, theirs}}.Isolate(3)
}

// A policy is what a full executor does, and the error that it then gives.
type policy struct {
	name   string
	onFull executor.Policy
	want   error
}

var policies = []policy{
	{"Abort", executor.Abort, executor.ErrRejected}, {"Discard", executor.Discard, nil}, {"DiscardOldest", executor.DiscardOldest, nil},
}

func (p policy) workload(scale harness.Scale) harness.Workload {
	calls := harness.Size(scale, 2000, 2)
	full := func(name string, queued int) harness.Contender {
		setup := taskpool.Setup(func(workers int) executor.Config {
			return executor.Config{Core: workers, Queue: executor.Bounded(queued), OnFull: p.onFull}
		})
		return harness.Contender{Name: name, Start: func(e *harness.Env) (harness.Sample, error) {
			x, err := setup.Start(e)
			if err != nil {
				return nil, err
			}
			release, err := taskpool.Occupy(context.Background(), x)
			e.Cleanup(harness.Infallible(release))
			if err == nil {
				_, err = fill(e, x, queued, noOptions)
			}
			return func() (float64, error) {
				ctxs := make([]context.Context, calls)
				for i := range ctxs {
					ctxs[i] = forms.Cancellable.New(e)
				}
				return harness.Per(calls, harness.Timed(func() error {
					for _, ctx := range ctxs {
						if _, err := executor.Submit(ctx, x, oneIn); !errors.Is(err, p.want) {
							return fmt.Errorf("a full queue gave %v, want %v", err, p.want)
						}
					}
					return nil
				}))()
			}, err
		}}
	}
	return harness.Workload{
		Name: p.name, About: "time a submission to a full queue of 100 or 100,000 tasks, each with its own context",
		Contenders: []harness.Contender{full(short, 100), full(long, harness.Size(scale, 100_000, 200))},
	}
}

func cachedBurst(scale harness.Scale, name, what string, figure func(executor.Stats) int64) harness.Workload {
	n := harness.Size(scale, 10_000, 10)
	c := harness.Contender{Name: "magpie", Start: func(e *harness.Env) (harness.Sample, error) {
		x, err := taskpool.Cached.Start(e)
		return func() (float64, error) {
			for range n {
				if err := x.Execute(context.Background(), func(context.Context) {}); err != nil && !errors.Is(err, executor.ErrRejected) {
					return 0, err
				}
			}
			err := x.Close()
			s := x.Stats()
			return float64(figure(s)), cmp.Or(err, harness.Expect(s.Completed+s.Rejected, int64(n)))
		}, err
	}}
	return harness.Workload{Name: name, About: fmt.Sprintf("%s, for %d empty tasks on Cached", what, n), Unit: harness.Count, Contenders: []harness.Contender{c}}.Isolate(3)
}

func bounce(scale harness.Scale) harness.Workload {
	trips := harness.Size(scale, 10, 1)
	hopping := func(name string, hops int) harness.Contender {
		return harness.Contender{Name: name, Start: func(e *harness.Env) (harness.Sample, error) {
			a, errA := taskpool.Fixed.Start(e)
			b, errB := taskpool.Fixed.Start(e)
			ctx, xs := forms.Request.New(e), [...]*executor.Executor{a, b}
			return harness.Per(trips*hops, harness.Timed(harness.Repeat(trips, func() error {
				return relay(ctx, hops, func() {}, func(ctx context.Context, i int, next func(context.Context)) error { return xs[i%2].Execute(ctx, next) })
			}))), errors.Join(errA, errB)
		}}
	}
	return harness.Workload{
		Name: "bounce", About: "time a hop, as a task's context goes 14 or 28 times between two executors",
		Contenders: []harness.Contender{hopping(short, harness.Size(scale, 14, 2)), hopping(long, harness.Size(scale, 28, 4))},
	}
}

func withoutCancel(scale harness.Scale) harness.Workload {
	n := harness.Size(scale, 10_000, 10)
	laps := func(e *harness.Env, start func(context.Context, func(context.Context)) error) harness.Sample {
		ctx := forms.Request.New(e)
		return harness.Timed(func() error {
			return relay(ctx, n, func() {}, func(ctx context.Context, _ int, next func(context.Context)) error {
				return start(context.WithoutCancel(ctx), next)
			})
		})
	}
	return harness.Workload{
		Name: "without-cancel", About: fmt.Sprintf("a task that looks for a value and resubmits itself under WithoutCancel, %d times", n), MaxRounds: 3,
		Contenders: []harness.Contender{
			{Name: "magpie", Start: func(e *harness.Env) (harness.Sample, error) {
				x, err := taskpool.Fixed.Start(e)
				return laps(e, func(ctx context.Context, next func(context.Context)) error { return x.Execute(ctx, next) }), err
			}},
			{Name: goroutines, Start: func(e *harness.Env) (harness.Sample, error) {
				return laps(e, func(ctx context.Context, next func(context.Context)) error { go next(ctx); return nil }), nil
			}},
		},
	}
}

func elsewhere(scale harness.Scale) harness.Workload {
	n := harness.Size(scale, 10_000, 10)
	runs := func(p *forkjoin.Pool) harness.Sample {
		return harness.Per(n, harness.Timed(harness.Repeat(n, harness.CheckedRun(p, 1, one))))
	}
	disturbed := harness.OnPool("magpie", func(p *forkjoin.Pool) harness.Sample {
		return func() (ns float64, err error) {
			err = briefly(1, func(e *harness.Env) error {
				x, err := taskpool.Fixed.Unlocked().Start(e)
				if err != nil {
					return err
				}
				return taskpool.WhileBusy(context.Background(), x, func() (err error) { ns, err = runs(p)(); return err })
			})
			return ns, err
		}
	})
	return harness.Workload{
		Name: "elsewhere", About: "time a trivial Run, while a task of an Unlocked executor is running and while none is",
		Contenders: []harness.Contender{disturbed, harness.OnPool(undisturbed, runs)},
	}
}

// Package mixed measures callers that share the default pool, against the same
// program written with goroutines.
package mixed

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
)

const alone, byAsync = "magpie, alone", "magpie, by Async"

// width is that of the default pool.
var width = runtime.GOMAXPROCS(0)

func Suite() harness.Suite {
	ours := func(workload string) harness.Figure { return harness.Median(workload, withMagpie.name, width) }
	over := func(workload, other string) harness.Figure {
		return harness.Ratio(ours(workload), harness.Median(workload, other, width))
	}
	milliseconds := func(f harness.Figure) harness.Figure {
		return harness.Ratio(f, harness.Constant(float64(time.Millisecond)))
	}
	var targets []harness.Target
	for _, h := range heavies {
		targets = append(targets,
			harness.AtMost(1.5, "p99 of light calls beside a heavy "+h.name+", over that with goroutines", over(h.name+"-light", withGoroutines.name)),
			harness.AtMost(1.1, "the heavy "+h.name+" meanwhile, time over its time alone", over(h.name+"-heavy", alone)))
	}
	return harness.Suite{
		Name:      "mixed",
		About:     "light calls beside heavy ones on the default pool, and the same with goroutines",
		Workloads: workloads,
		Targets: append(targets,
			harness.AtMost(1.5, "p99 of a server's light endpoint, over that with goroutines", over("http-light", withGoroutines.name)),
			harness.AtMost(1.1, "its heavy requests, time over that with goroutines", over("http-heavy", withGoroutines.name)),
			harness.AtMost(1.2, "2,000 callers at once, time over that with goroutines", over("crowd", withGoroutines.name)),
			harness.AtMost(99, "2,000 callers at once, threads", ours("crowd-threads")),
			harness.AtMost(10, "p99 of light loops while every worker sleeps undeclared, in ms", milliseconds(ours("blocked"))),
			harness.AtMost(20, "the same for detached runs, in ms", milliseconds(harness.Median("blocked", byAsync, width))),
			harness.AtMost(0, "positions, of 25, at which two adjacent heavy iterations did not overlap", ours("adjacent")),
			harness.AtMost(0.1, "the idle default pool, ms of CPU a second beyond a process with no pool",
				milliseconds(harness.Minus(ours("idle"), harness.Median("idle", withGoroutines.name, width))))),
	}
}

func workloads(scale harness.Scale) (ws []harness.Workload) {
	for _, h := range heavies {
		ws = append(ws, h.workloads(scale)...)
	}
	ws = append(ws,
		service(scale, "http-light", "p99 of light requests", outcome.p99),
		service(scale, "http-heavy", "time for the heavy requests", outcome.heavyTime),
		crowd(scale, "crowd", "time", harness.Time, harness.Timed),
		crowd(scale, "crowd-threads", "the most threads", harness.Count, harness.PeakThreads),
		blocked(scale), adjacent(scale), idle(scale))
	for i := range ws {
		ws[i].Workers = []int{width}
	}
	return ws
}

func (s style) contender(name string, prepare func(*harness.Env, style) harness.Sample) harness.Contender {
	return harness.Contender{Name: name, Start: func(e *harness.Env) (harness.Sample, error) {
		jobs.TenMicroseconds() // calibrate while the CPUs are free
		return prepare(e, s), nil
	}}
}

func inBothStyles(name, about string, prepare func(*harness.Env, style) harness.Sample) harness.Workload {
	return harness.Workload{Name: name, About: about, Contenders: []harness.Contender{
		withMagpie.contender(withMagpie.name, prepare), withGoroutines.contender(withGoroutines.name, prepare),
	}}
}

// inRequest binds fn to the context of a new request.
func inRequest(e *harness.Env, fn func(context.Context) error) func() error {
	ctx := forms.Request.New(e)
	return func() error { return fn(ctx) }
}

func (h heavy) workloads(scale harness.Scale) []harness.Workload {
	mixed := func(figure func(outcome) float64) func(*harness.Env, style) harness.Sample {
		return func(e *harness.Env, s style) harness.Sample {
			return sampleBeside(figure, inRequest(e, h.prepare(scale, s)), inRequest(e, s.light))
		}
	}
	return []harness.Workload{
		inBothStyles(h.name+"-light", fmt.Sprintf("p99 of a tiny loop every %v, beside %s", arrivalGap, h.about), mixed(outcome.p99)),
		{Name: h.name + "-heavy", About: "time for " + h.about + ", beside those calls and alone", Contenders: []harness.Contender{
			withMagpie.contender(withMagpie.name, mixed(outcome.heavyTime)),
			withMagpie.contender(alone, func(e *harness.Env, s style) harness.Sample { return harness.Timed(inRequest(e, h.prepare(scale, s))) }),
		}},
	}
}

func crowd(scale harness.Scale, name, what string, unit harness.Unit, meter harness.Meter) harness.Workload {
	callers := harness.Size(scale, 2000, 10)
	w := inBothStyles(name, fmt.Sprintf("%s for %d callers at once, each with a loop of 1 ms", what, callers), func(e *harness.Env, s style) harness.Sample {
		ctxs := forms.Request.ForCallers(e, callers)
		return meter(func() error {
			var g errgroup.Group
			for _, ctx := range ctxs {
				g.Go(func() error { return s.loop(ctx, 10, 10) })
			}
			return g.Wait()
		})
	})
	w.Unit, w.MaxRounds = unit, 3
	if unit == harness.Count {
		w = w.Isolate(1)
	}
	return w
}

func blocked(scale harness.Scale) harness.Workload {
	nap := harness.Size(scale, 250*time.Millisecond, time.Millisecond)
	sleepers := func(e *harness.Env, s style) func() error {
		return inRequest(e, func(ctx context.Context) error {
			return s.each(ctx, width, func(int) error { time.Sleep(nap); return nil })
		})
	}
	w := inBothStyles("blocked", fmt.Sprintf("p99 of light calls, while an iteration for each CPU sleeps %v without Blocking", nap), func(e *harness.Env, s style) harness.Sample {
		return sampleBeside(outcome.p99, sleepers(e, s), inRequest(e, s.light))
	})
	w.MaxRounds = 3
	w.Contenders = append(w.Contenders, withMagpie.contender(byAsync, func(e *harness.Env, s style) harness.Sample {
		return sampleBeside(outcome.p99, sleepers(e, s), inRequest(e, func(ctx context.Context) error {
			_, err := forkjoin.Async(ctx, nil, jobs.FibTask(1)).Get(ctx)
			return err
		}))
	}))
	return w
}

func adjacent(scale harness.Scale) harness.Workload {
	const n, positions = 1002, 25
	tens := harness.Size(scale, 500, 1)
	w := inBothStyles("adjacent", "positions at which two 5 ms iterations, among 1,000 empty ones, did not overlap", func(e *harness.Env, s style) harness.Sample {
		ctx := forms.Request.New(e)
		return func() (apart float64, err error) {
			for p := 0; p < positions && err == nil; p++ {
				first := p * (n - 2) / (positions - 1)
				var running atomic.Int32
				var met atomic.Bool
				err = s.each(ctx, n, func(i int) error {
					if i == first || i == first+1 {
						if running.Add(1) == 2 {
							met.Store(true)
						}
						jobs.Spend(tens)
						running.Add(-1)
					}
					return nil
				})
				if !met.Load() {
					apart++
				}
			}
			return apart, err
		}
	})
	w.Unit, w.MaxRounds = harness.Count, 3
	return w
}

// idle would show any timer, which costs tens of microseconds each time it fires.
func idle(scale harness.Scale) harness.Workload {
	pause := harness.Size(scale, 500*time.Millisecond, time.Millisecond)
	return inBothStyles("idle", fmt.Sprintf("the process's CPU time a second, from %v after a loop", pause), func(e *harness.Env, s style) harness.Sample {
		return func() (float64, error) {
			if err := s.loop(context.Background(), 100, 3); err != nil {
				return 0, err
			}
			time.Sleep(pause)
			return harness.CPUPerSecond(harness.Infallible(func() { time.Sleep(2 * pause) }))()
		}
	}).Isolate(1)
}

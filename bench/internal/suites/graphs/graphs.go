// Package graphs measures memoised recursion, and tasks that join one another.
package graphs

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
)

const (
	memo   = "magpie, Memo"
	joins  = "magpie, Fork and Join"
	runs   = "magpie, Async"
	perKey = "goroutine per key"
)

var two = []int{2}

// A shape is a graph, and the microseconds that its keys take in each workload.
type shape struct {
	name, about string
	micros      []int
	make        func() (jobs.Graph, error)
}

func (s shape) workloadName(micros int) string { return fmt.Sprintf("%s, %d µs", s.name, micros) }

func shapes(scale harness.Scale) (layered []shape, grid shape, others []shape) {
	size := func(usual int) int { return harness.Size(scale, usual, 6) }
	of := func(name, about string, make func() jobs.Graph) shape {
		return shape{name, about, []int{10, 1}, sync.OnceValues(func() (jobs.Graph, error) { return make(), nil })}
	}
	layers := func(name string, depth, width int) shape {
		return of(name, fmt.Sprintf("%d layers of %d keys, each with four dependencies", depth, width),
			func() jobs.Graph { return jobs.Layers(depth, width) })
	}
	side, n := size(150), size(20_000)
	pattern := harness.Size(scale, "std", "errors")
	layered = []shape{layers("wide layers", size(20), size(1000)), layers("middling layers", size(200), size(100)), layers("deep layers", size(1000), size(20))}
	grid = of("grid", fmt.Sprintf("%d×%[1]d keys, each of which needs two neighbours", side), func() jobs.Graph { return jobs.Grid(side) })
	return layered, grid, []shape{
		of("chain", fmt.Sprintf("%d keys, each of which needs the one before", n), func() jobs.Graph { return jobs.Chain(n) }),
		of("diamonds", fmt.Sprintf("a chain of %d, each four keys wide", n/5), func() jobs.Graph { return jobs.Diamonds(n/5, 4) }),
		of("random graph", fmt.Sprintf("%d keys, each with up to six dependencies", n), func() jobs.Graph { return jobs.RandomGraph(n) }),
		{"imports", "Go's import graph of " + pattern, []int{100, 10}, sync.OnceValues(func() (jobs.Graph, error) { return importGraph(pattern) })},
	}
}

// orders are those in which the runs of a wavefront are started.
var orders = []struct {
	name    string
	arrange func(keys []int)
}{
	{"wavefront, forwards", func([]int) {}},
	{"wavefront, backwards", slices.Reverse[[]int]},
	{"wavefront, shuffled", func(keys []int) {
		rand.New(rand.NewPCG(5, 6)).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	}},
}

func Suite() harness.Suite {
	s := harness.Suite{Name: "graphs", About: "Memo, and tasks that join one another, on graphs that are discovered as they go", Workloads: workloads}
	limit := func(limit float64, workload, contender, peer string, peerWorkers int) {
		s.Targets = append(s.Targets, harness.AtMost(limit,
			fmt.Sprintf("%s: %s, time over %s on %s", workload, contender, peer, harness.Plural(peerWorkers, "worker")),
			harness.Ratio(harness.Median(workload, contender, 2), harness.Median(workload, peer, peerWorkers))))
	}
	layered, grid, _ := shapes(harness.Small)
	for _, contender := range []string{memo, joins} {
		for _, l := range layered {
			limit(0.62, l.workloadName(10), contender, jobs.SerialGo, 1)
			limit(1, l.workloadName(1), contender, perKey, 2)
		}
		for _, micros := range grid.micros {
			limit(1, grid.workloadName(micros), contender, perKey, 2)
		}
	}
	for _, order := range orders {
		limit(0.7, order.name, runs, runs, 1)
	}
	limit(1.5, "kept key", memo, syncMap, 2)
	s.Targets = append(s.Targets,
		harness.AtMost(0, "Get of a kept key, allocations to two places", harness.Hundredths(harness.Median("kept key, allocations", memo, 2))))
	return s
}

func workloads(scale harness.Scale) (ws []harness.Workload) {
	layered, grid, others := shapes(scale)
	for _, s := range slices.Concat(layered, []shape{grid}, others) {
		for _, micros := range s.micros {
			ws = append(ws, s.workload(micros, harness.Timed))
		}
	}
	for _, s := range []shape{layered[2], grid} {
		w := s.workload(10, harness.PeakThreads).Isolate(1)
		w.Name, w.About, w.Unit = s.name+", threads", "the most that the process has", harness.Count
		ws = append(ws, w)
	}
	for _, order := range orders {
		ws = append(ws, wavefront(order.name, harness.Size(scale, 100, 6), order.arrange))
	}
	return append(ws, kept(harness.Size(scale, 1000, 1))...)
}

// checked measures solve, whose result must agree with its peers'.
func checked(meter harness.Meter, agree func(uint64) error, solve func() (uint64, error)) harness.Sample {
	sample := meter(func() error {
		v, err := solve()
		if err != nil {
			return err
		}
		return agree(v)
	})
	return func() (float64, error) { runtime.GC(); return sample() }
}

func (s shape) workload(micros int, meter harness.Meter) harness.Workload {
	agree := jobs.Agreeing[uint64]()
	contender := func(name string, start func(*harness.Env, problem) (harness.Sample, error)) harness.Contender {
		return harness.Contender{Name: name, Serial: name == jobs.SerialGo, Start: func(e *harness.Env) (harness.Sample, error) {
			g, err := s.make()
			if err != nil {
				return nil, err
			}
			return start(e, problem{g, jobs.TenMicroseconds() * micros / 10})
		}}
	}
	onPool := func(name string, solve func(problem, *forkjoin.Task) (uint64, error)) harness.Contender {
		return contender(name, func(e *harness.Env, p problem) (harness.Sample, error) {
			pool, err := e.Pool()
			return checked(meter, agree, func() (uint64, error) {
				return forkjoin.Run(context.Background(), pool, func(t *forkjoin.Task) (uint64, error) { return solve(p, t) })
			}), err
		})
	}
	serial := contender(jobs.SerialGo, func(_ *harness.Env, p problem) (harness.Sample, error) {
		return checked(meter, agree, func() (uint64, error) { return p.serially(), nil }), nil
	})
	goroutines := contender(perKey, func(e *harness.Env, p problem) (harness.Sample, error) {
		return e.Limited(checked(meter, agree, func() (uint64, error) { return p.byGoroutines(), nil })), nil
	})
	return harness.Workload{Name: s.workloadName(micros), About: s.about, Workers: two, Contenders: []harness.Contender{
		onPool(memo, problem.byMemo), onPool(joins, problem.byJoins), goroutines, serial,
	}}
}

func wavefront(name string, side int, arrange func([]int)) harness.Workload {
	agree := jobs.Agreeing[uint64]()
	setUp := func() problem { return problem{jobs.Grid(side), jobs.TenMicroseconds()} }
	return harness.Workload{
		Name: name, About: fmt.Sprintf("%d×%[1]d runs of 10 µs, each of which joins two neighbours", side), Workers: []int{1, 2},
		Contenders: []harness.Contender{
			harness.OnPool(runs, func(pool *forkjoin.Pool) harness.Sample {
				p, order := setUp(), make([]int, side*side)
				for i := range order {
					order[i] = i
				}
				arrange(order)
				return checked(harness.Timed, agree, func() (uint64, error) { return p.byRuns(pool, order) })
			}),
			harness.Serial(jobs.SerialGo, func() harness.Sample {
				p := setUp()
				return checked(harness.Timed, agree, func() (uint64, error) { return p.serially(), nil })
			}),
		},
	}
}

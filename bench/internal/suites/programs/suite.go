// Package programs measures seven whole programs. Each is a package with three
// versions, in serial.go, goroutines.go and magpie.go, and what they share. The
// goroutine version is tuned, and the magpie version has nothing to tune.
package programs

import (
	"context"
	"runtime"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
)

const (
	ours           = "magpie"
	withGoroutines = "tuned goroutines"
)

// A program is three ways from an In to an Out.
type program[In, Out any] struct {
	serial, goroutines func(In) (Out, error)
	magpie             func(context.Context, In) (Out, error)
	digest             func(Out) (uint64, error) // all three must give the same
}

// workload runs the program on the result of input, which is not timed.
func (p program[In, Out]) workload(name, about string, input func() In) harness.Workload {
	agree := jobs.Agreeing[uint64]()
	sample := func(run func(In) (Out, error)) harness.Sample {
		return func() (ns float64, err error) {
			in := input()
			runtime.GC()
			var out Out
			if ns = harness.Stopwatch(func() { out, err = run(in) }); err != nil {
				return 0, err
			}
			digest, err := p.digest(out)
			if err != nil {
				return 0, err
			}
			return ns, agree(digest)
		}
	}
	return harness.Workload{Name: name, About: about, Workers: []int{2}, Contenders: []harness.Contender{
		harness.OnContext(func(ctx context.Context) harness.Sample {
			return sample(func(in In) (Out, error) { return p.magpie(ctx, in) })
		}),
		harness.Goroutines(withGoroutines, func() harness.Sample { return sample(p.goroutines) }),
		harness.Serial(jobs.SerialGo, func() harness.Sample { return sample(p.serial) }),
	}}
}

func Suite() harness.Suite {
	s := harness.Suite{
		Name:      "programs",
		About:     "seven whole programs, each written serially, with tuned goroutines and with magpie",
		Workloads: func(scale harness.Scale) []harness.Workload { return append(timings(scale), lengths()...) },
	}
	for _, w := range timings(harness.Small) {
		faster := harness.Least(harness.Median(w.Name, withGoroutines, 2), harness.Median(w.Name, jobs.SerialGo, 1))
		s.Targets = append(s.Targets, harness.AtMost(1.05, w.Name+" on 2 workers, time relative to the faster of the others",
			harness.Ratio(harness.Median(w.Name, ours, 2), faster)))
	}
	for _, w := range lengths() {
		s.Targets = append(s.Targets, harness.AtMost(0.99, w.Name+", relative to "+withGoroutines,
			harness.Ratio(harness.Median(w.Name, ours, 1), harness.Median(w.Name, withGoroutines, 1))))
	}
	return s
}

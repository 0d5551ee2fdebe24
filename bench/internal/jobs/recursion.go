package jobs

import (
	"context"
	"sync"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
)

// The names of the contenders that need no pool.
const (
	SerialGo = "serial Go"
	PerFork  = "goroutine per fork"
)

// A Recursion is a divide-and-conquer job, written in each of the ways that Go
// offers.
type Recursion[In any, Out comparable] struct {
	input func() In
	Want  Out

	split           step[In, Out]
	guarded         func() forms.Funcs[step[In, Out]]
	serial, perFork func(In) Out

	// cutoff's grain is 0 for the usual cutoff, -1 for a finer one and 1 for a coarser.
	cutoff func(in In, grain int) Out
}

// On returns a function that does the job on p and checks the result.
func (r Recursion[In, Out]) On(p *forkjoin.Pool) func() error {
	in := r.input()
	return harness.CheckedRun(p, r.Want, func(t *forkjoin.Task) (Out, error) { return r.split(t, in), nil })
}

// Guarded enters the job behind ShouldSplit, in each of the forms.
func (r Recursion[In, Out]) Guarded(family forms.Family) []harness.Contender {
	return family.OnPool(func(ctx context.Context, p *forkjoin.Pool, f forms.Func) harness.Sample {
		in, fn := r.input(), r.guarded()[f]
		return harness.Timed(func() error {
			return harness.RunExpecting(ctx, p, r.Want, func(t *forkjoin.Task) (Out, error) { return fn(t, in), nil })
		})
	})
}

// Serial enters the plain recursion.
func (r Recursion[In, Out]) Serial() harness.Contender { return r.plain(SerialGo, r.serial) }

var cutoffNames = map[int]string{-1: "goroutines with finer cutoff", 0: "goroutines with cutoff", 1: "goroutines with coarser cutoff"}

func (r Recursion[In, Out]) withCutoff(grain int) harness.Contender {
	return r.plain(cutoffNames[grain], func(in In) Out { return r.cutoff(in, grain) })
}

// Cutoffs enters goroutines with three cutoffs.
func (r Recursion[In, Out]) Cutoffs() []harness.Contender {
	return []harness.Contender{r.withCutoff(-1), r.withCutoff(0), r.withCutoff(1)}
}

// BestCutoff is the least time among a workload's Cutoffs.
func BestCutoff(workload string, workers int) harness.Figure {
	var times []harness.Figure
	for _, name := range cutoffNames {
		times = append(times, harness.Median(workload, name, workers))
	}
	return harness.Least(times...)
}

// Magpie enters the job with a Split at every step.
func (r Recursion[In, Out]) Magpie() harness.Contender {
	return harness.OnPool("magpie", func(p *forkjoin.Pool) harness.Sample { return harness.Timed(r.On(p)) })
}

// plain times one of the forms that need no pool.
func (r Recursion[In, Out]) plain(name string, fn func(In) Out) harness.Contender {
	return harness.Contender{Name: name, Serial: name == SerialGo, Start: func(e *harness.Env) (harness.Sample, error) {
		in := r.input()
		s := harness.Timed(func() error { return harness.Expect(fn(in), r.Want) })
		if name == SerialGo {
			return s, nil
		}
		return e.Limited(s), nil
	}}
}

// GoroutinePerFork is isolated, since it leaves so many dead goroutines behind.
func (r Recursion[In, Out]) GoroutinePerFork() harness.Contender {
	c := r.plain(PerFork, r.perFork)
	c.Isolated = true
	return c
}

// Contenders enters Split at every step, beside what plain Go offers.
func (r Recursion[In, Out]) Contenders(scale harness.Scale) []harness.Contender {
	cs := []harness.Contender{r.Magpie(), r.Serial(), r.withCutoff(0)}
	if scale == harness.Published {
		return cs // a goroutine for each of 100 million forks may not fit in memory
	}
	slow := r.GoroutinePerFork()
	slow.Widest, slow.MaxRounds = true, 1 // even so, it takes as long as all the rest
	return append(cs, slow)
}

// Given is the input function for a value that is already at hand.
func Given[T any](v T) func() T { return func() T { return v } }

// goBoth is Split for goroutines: it runs fn(b) on a new one, and fn(a) on the
// caller's.
func goBoth[In, Out any](fn func(In) Out, a, b In) (Out, Out) {
	var fork struct {
		sync.WaitGroup
		out Out
	}
	fork.Add(1)
	go func() {
		fork.out = fn(b)
		fork.Done()
	}()
	out := fn(a)
	fork.Wait()
	return out, fork.out
}

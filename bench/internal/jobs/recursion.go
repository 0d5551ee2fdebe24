package jobs

import (
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
)

const (
	SerialGo   = "serial Go"
	PerFork    = "goroutine per fork"
	withCutoff = "goroutines with cutoff"
)

// A Recursion is a divide-and-conquer job, written in each of the ways that Go
// offers.
type Recursion[In any, Out comparable] struct {
	input func() In
	Want  Out

	split                   func(*forkjoin.Task, In) Out
	serial, perFork, cutoff func(In) Out
}

// On returns a function that does the job on p and checks the result.
func (r Recursion[In, Out]) On(p *forkjoin.Pool) func() error {
	in := r.input()
	return harness.CheckedRun(p, r.Want, func(t *forkjoin.Task) (Out, error) { return r.split(t, in), nil })
}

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

func (r Recursion[In, Out]) Contenders() []harness.Contender {
	slow := r.GoroutinePerFork()
	slow.Widest, slow.MaxRounds = true, 1 // even so, it takes as long as all the rest
	return []harness.Contender{r.Magpie(), r.plain(SerialGo, r.serial), slow, r.plain(withCutoff, r.cutoff)}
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

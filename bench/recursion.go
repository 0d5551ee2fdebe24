package main

import (
	"sync"

	"github.com/magpie/magpie/forkjoin"
)

const (
	serialGo   = "serial Go"
	perFork    = "goroutine per fork"
	withCutoff = "goroutines with cutoff"
)

// A recursion is a divide-and-conquer job, written in each of the ways that Go
// offers.
type recursion[In any, Out comparable] struct {
	input func() In
	want  Out

	split                   func(*forkjoin.Task, In) Out
	serial, perFork, cutoff func(In) Out
}

// on returns a function that does the job on p and checks the result.
func (r recursion[In, Out]) on(p *forkjoin.Pool) func() error {
	in := r.input()
	return checkedRun(p, r.want, func(t *forkjoin.Task) (Out, error) { return r.split(t, in), nil })
}

func (r recursion[In, Out]) magpie() contender {
	return onPool("magpie", func(p *forkjoin.Pool) sample { return timed(r.on(p)) })
}

// plain times one of the forms that need no pool.
func (r recursion[In, Out]) plain(name string, fn func(In) Out) contender {
	return contender{name: name, serial: name == serialGo, start: func(e *env) (sample, error) {
		in := r.input()
		s := timed(func() error { return expect(fn(in), r.want) })
		if name == serialGo {
			return s, nil
		}
		return e.limited(s), nil
	}}
}

// goroutinePerFork is isolated, since it leaves so many dead goroutines behind.
func (r recursion[In, Out]) goroutinePerFork() contender {
	c := r.plain(perFork, r.perFork)
	c.isolated = true
	return c
}

func (r recursion[In, Out]) contenders() []contender {
	slow := r.goroutinePerFork()
	slow.widest, slow.maxRounds = true, 1 // even so, it takes as long as all the rest
	return []contender{r.magpie(), r.plain(serialGo, r.serial), slow, r.plain(withCutoff, r.cutoff)}
}

// given is the input function for a value that is already at hand.
func given[T any](v T) func() T { return func() T { return v } }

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

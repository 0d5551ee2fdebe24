// Package lib stands for a user's library on top of magpie.
package lib

import "github.com/magpie/magpie/forkjoin"

func Each(t *forkjoin.Task, lo, hi int, body func(i int)) { // want Each:"bound, -, -, in a branch"
	if hi-lo == 1 {
		body(lo)
		return
	}
	mid := (lo + hi) / 2
	forkjoin.Do(t, func(t *forkjoin.Task) { Each(t, lo, mid, body) }, func(t *forkjoin.Task) { Each(t, mid, hi, body) })
}

func Twice(t *forkjoin.Task, fn func(*forkjoin.Task)) { // want Twice:"bound, -"
	fn(t)
	fn(t)
}

func Stopped(t *forkjoin.Task) bool { return t.Err() != nil } // want Stopped:"-"

func Work(t *forkjoin.Task) { t.Wait() }

type Solver[T any] struct{ Task *forkjoin.Task }

func (s *Solver[T]) Step() { s.Task.Wait() } // want Step:"bound"

func (s *Solver[T]) Stopped() bool { return Stopped(s.Task) }

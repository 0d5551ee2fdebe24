package forkjoin

import (
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// A Local has a value for each worker, made on first use: scratch space or an
// accumulator that tasks use with no lock. Tasks of several pools may share it.
//
// It keeps every value that it has made, but no pool, so make one for each
// computation. It takes half a kilobyte, and a hundred bytes or so beside each
// value, which keep two values off one cache line.
type Local[T any] struct {
	init func() T

	// A list for each worker index, modulo the length. Workers with lists of
	// their own touch nothing in common, so Get hides no race from the detector.
	lists [64]atomic.Pointer[localValue[T]]
}

// A localValue is fixed once it is in a list, but for its value.
type localValue[T any] struct {
	pool   uintptr
	worker int
	next   *localValue[T]
	value  T
	_      cpu.CacheLinePad
}

// NewLocal returns a Local whose values are made by init, which several workers
// may call at once. A nil init gives zero values.
func NewLocal[T any](init func() T) *Local[T] { return &Local[T]{init: init} }

// Get returns the value of t's worker. It is the caller's alone until its next
// split, wait or call of package parallel, when other tasks may run on the same
// worker. Get takes no lock.
func (l *Local[T]) Get(t *Task) *T {
	pool, worker := t.engine().PoolID(), t.Worker()
	list := &l.lists[uint(worker)%uint(len(l.lists))]
	for v := list.Load(); v != nil; v = v.next {
		if v.pool == pool && v.worker == worker {
			return &v.value
		}
	}
	v := &localValue[T]{pool: pool, worker: worker}
	if l.init != nil {
		v.value = l.init()
	}
	for {
		if v.next = list.Load(); list.CompareAndSwap(v.next, v) {
			return &v.value
		}
	}
}

// All returns the values made so far, in no particular order. Read them once
// the run has ended.
func (l *Local[T]) All() []*T {
	var all []*T
	for i := range l.lists {
		for v := l.lists[i].Load(); v != nil; v = v.next {
			all = append(all, &v.value)
		}
	}
	return all
}

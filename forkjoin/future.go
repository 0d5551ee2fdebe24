package forkjoin

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// A Future is a value and an error that will be known later. It may be read any
// number of times, by any task or goroutine.
//
// If the task of an Async, a stage or an executor panics, and no call has returned
// that panic within 100 ms or by the time its pool or executor has closed, it is logged.
type Future[T any] engine.Cell[T]

func (f *Future[T]) cell() *engine.Cell[T] { return (*engine.Cell[T])(f) }

func failed[T any](err error) *Future[T] { return (*Future[T])(engine.Failed[T](err)) }

// Join waits for the result on behalf of the task t.
//
// If the future's task has not started, Join runs it, provided that it would be
// cancelled with t's run. Otherwise it gets a goroutine of its own, or Join runs it
// all the same if the pool may add none. If it is running, Join helps with whatever
// that needs, or sleeps while a spare takes its place.
//
// Join returns early with t.Err() if t's run is cancelled, and at once with a
// [*DeadlockError] if the wait would close a cycle.
func (f *Future[T]) Join(t *Task) (v T, err error) {
	n := f.cell().Node()
	if n == nil {
		return v, engine.ErrNilFuture
	}
	if n.IsEvent() {
		err = n.Holding(func() error { return t.engine().Join(n) })
	} else {
		err = t.engine().Join(n)
	}
	if err != nil {
		return v, err
	}
	return f.cell().Result()
}

// Get waits for the result, or until ctx ends. It may be called from any
// goroutine. On a pool of at least GOMAXPROCS workers, a queued task that is waited
// for starts at once, ahead of the rest.
//
// In a task Get waits as [Future.Join] does. It runs the awaited task itself only if
// ctx cannot end before that task's context, or if the pool may add no goroutine for
// it. It then returns only once that task has, and if that calls runtime.Goexit, the
// calling goroutine ends.
func (f *Future[T]) Get(ctx context.Context) (v T, err error) {
	n := f.cell().Node()
	if n == nil {
		return v, engine.ErrNilFuture
	}
	if ctx == nil {
		return v, scope.ErrNil
	}
	if n.IsEvent() {
		err = n.Holding(func() error { return n.Await(ctx) })
	} else {
		err = n.Await(ctx)
	}
	if err != nil {
		return v, err
	}
	return f.cell().Result()
}

// Done returns a channel that is closed when the result is known. To the
// runtime, a wait on it is like a wait on any other channel.
func (f *Future[T]) Done() <-chan struct{} {
	n := f.cell().Node()
	if n == nil {
		n = failed[T](engine.ErrNilFuture).cell().Node()
	}
	n.Hold()
	return n.Done()
}

// Cancel reports whether this call kept the future's task from starting. If so,
// the future fails with context.Canceled, which does not fail the run. It does
// nothing to the future of a promise, of All or of Any.
func (f *Future[T]) Cancel() bool {
	n := f.cell().Node()
	return n != nil && n.Cancel()
}

package forkjoin

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/pool"
)

// Run calls fn as a task of p, and returns once it and all its forks have
// finished. It returns fn's value beside the run's first error, which may come
// from fn, a fork, [Task.Fail], a panic or ctx. Later panics are joined to that,
// and so is the first real error to follow a cancellation or a panic.
//
// A nil p means the pool that ctx carries, else [Default]. A Run inside a task is
// its own scope for errors, and on the same pool needs no other thread.
//
// The caller runs fn itself, as the plain goroutine that it is, if a worker is free
// and, on a pool of at least GOMAXPROCS workers, also if none is. So runtime.Goexit in
// a task may end the calling goroutine. Otherwise, and on a pool with Pin or hooks, the
// run is queued. See [Config] for when it then starts.
//
// The tasks have the pprof labels of ctx or, if it has none, those of the calling
// goroutine, which keeps its own.
func Run[T any](ctx context.Context, p *Pool, fn func(*Task) (T, error)) (v T, err error) {
	if fn == nil {
		return v, engine.ErrNilFunc
	}
	c := new(struct {
		valueCall[T]
		root pool.Root
	})
	c.fn = fn
	err = c.root.Run(ctx, p.impl(), c.cell.Blank(), &c.valueCall, engine.PC(fn), nil)
	v, _ = c.cell.Result()
	return v, err
}

// Do is [Run] for a function with no value.
func (p *Pool) Do(ctx context.Context, fn func(*Task) error) error {
	if fn == nil {
		return engine.ErrNilFunc
	}
	c := new(struct {
		errorCall
		root pool.Root
	})
	c.fn = fn
	return c.root.Run(ctx, p.impl(), &c.node, &c.errorCall, engine.PC(fn), nil)
}

// Async is [Run] without the wait. The run is detached: a task that starts it
// does not wait for it or get its error. If it cannot start, the future has
// failed already.
//
// The run is queued, and starts when a worker is free, when the workers are found to
// be blocked, or when somebody waits for its future: see [Config].
func Async[T any](ctx context.Context, p *Pool, fn func(*Task) (T, error)) *Future[T] {
	if fn == nil {
		return failed[T](engine.ErrNilFunc)
	}
	c := &valueCall[T]{fn: fn}
	if err := pool.Async(ctx, p.impl(), c.cell.Blank(), c, engine.PC(fn)); err != nil {
		return failed[T](err)
	}
	return (*Future[T])(&c.cell)
}

// A valueCall is a task and its future in one allocation.
type valueCall[T any] struct {
	cell engine.Cell[T]
	fn   func(*Task) (T, error)
}

func (c *valueCall[T]) Call(t *engine.Task) error {
	v, err := c.fn((*Task)(t))
	c.cell.Set(v)
	return err
}

func (c *valueCall[T]) Release() { c.fn = nil }

// An errorCall is a task with no value.
type errorCall struct {
	node engine.Node
	fn   func(*Task) error
}

func (c *errorCall) Call(t *engine.Task) error { return c.fn((*Task)(t)) }
func (c *errorCall) Release()                  { c.fn = nil }

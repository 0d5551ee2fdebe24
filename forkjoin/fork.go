package forkjoin

import "github.com/magpie/magpie/forkjoin/internal/engine"

// Fork starts fn as a task of its own, which another worker can take at once,
// and returns its future. The calling function is not finished until it is.
// Fork makes one allocation.
//
// fn's error fails the run unless, by the run's end, a Join or Get has returned
// it or the future has been passed to a combinator. In that case it is logged, if
// nothing has read it by then. A panic fails the run at once.
func Fork[T any](t *Task, fn func(*Task) (T, error)) *Future[T] {
	c := &valueCall[T]{fn: fn}
	if fn == nil {
		c.fn = func(*Task) (v T, err error) { return v, engine.ErrNilFunc }
	}
	t.engine().Fork(c.cell.Blank(), c, engine.Entry(fn))
	return (*Future[T])(&c.cell)
}

// Go is [Fork] with no future: fn's error fails the run. One worker runs a
// function's forks newest first.
func (t *Task) Go(fn func(*Task) error) {
	if fn == nil {
		t.Fail(engine.ErrNilFunc)
		return
	}
	t.engine().Fork(nil, goFunc(fn), engine.Entry(fn))
}

// A goFunc is the job of a fork with no future.
type goFunc func(*Task) error

func (fn goFunc) Call(t *engine.Task) error { return fn((*Task)(t)) }
func (goFunc) Release()                     {}

// Wait waits for the forks that this function has made so far, even if the run
// is cancelled, and then returns t.Err().
func (t *Task) Wait() error {
	t.engine().Wait()
	return t.Err()
}

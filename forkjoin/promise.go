package forkjoin

import (
	"errors"

	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// A Promise is the writing half of a [Future]. Its methods are safe for
// concurrent use. The deadlock detector cannot see who will settle a promise.
type Promise[T any] struct {
	cell engine.Cell[T]
}

// NewPromise returns the two halves of a result that is not yet known.
func NewPromise[T any]() (*Promise[T], *Future[T]) {
	p := new(Promise[T])
	p.cell.Blank().Promise()
	return p, (*Future[T])(&p.cell)
}

// Resolve settles the promise with v. If it is settled already, Resolve changes
// nothing and returns false.
func (p *Promise[T]) Resolve(v T) bool { return p.settle(v, nil) }

// Reject settles the promise with err, or with an error that says so if err is
// nil. If it is settled already, Reject changes nothing and returns false.
func (p *Promise[T]) Reject(err error) bool {
	if err == nil {
		err = errors.New("forkjoin: promise rejected with a nil error")
	}
	var zero T
	return p.settle(zero, err)
}

func (p *Promise[T]) settle(v T, err error) bool {
	n := p.cell.Blank()
	if !n.Seize(err) {
		return false
	}
	p.cell.Set(v)
	n.Settle()
	return true
}

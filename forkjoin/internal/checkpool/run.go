package checkpool

import (
	"context"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/check"
	"github.com/magpie/magpie/forkjoin/internal/outcome"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// A run is the scope of errors and cancellation that a root shares with its forks
// and branches. Until it fails, they only read it.
type run struct {
	ctx      *check.Context
	base     context.Context // the caller's
	alias    uintptr         // what its tasks are known by, if not 0
	detached bool            // its error goes to a future, which nobody need read
	failure  atomic.Pointer[error]
	late     outcome.Set
}

// Err returns the run's first error. Seeing that its context has ended fails it.
func (r *run) Err() error {
	if r.failure.Load() == nil {
		if r.ctx.Err() == nil {
			return nil
		}
		r.failFirst(scope.Error(r.ctx))
	}
	return *r.failure.Load()
}

// Fail cancels the run, unless err is nil, and offers err for its result.
func (r *run) Fail(err error) {
	if err == nil {
		return
	}
	var end error
	if r.ctx.Err() != nil {
		end = scope.Error(r.base)
	}
	if outcome.Adds(end, err) {
		r.failFirst(end)
	}
	if !r.failFirst(err) {
		r.late.AddLate(end, r.Err(), err)
	}
}

// failFirst cancels the run with err if that is its first error, and reports whether it is.
func (r *run) failFirst(err error) bool {
	first := r.failure.Load() == nil && r.failure.CompareAndSwap(nil, &err)
	if first {
		r.ctx.Cancel(err)
	}
	return first
}

// end returns the run's error, given its root, which has finished.
func (r *run) end(root *task) error {
	root.Group().FailUnobserved(r, root.failed)
	err := r.Err()
	if err == nil {
		r.ctx.Succeed()
		return nil
	}
	if late := r.late.Err(); late != nil {
		err = late
	}
	if r.detached {
		root.Group().LogUnreadPanics(err, "", root.pc)
	}
	return err
}

package checkpool

import (
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/check"
	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// A run is the scope of errors and cancellation that a root shares with its forks
// and branches. Until it fails, they only read it.
type run struct {
	ctx     *check.Context
	alias   uintptr // what its tasks are known by, if not 0
	failure atomic.Pointer[error]
}

// Err returns the run's first error. Seeing that its context has ended fails it.
func (r *run) Err() error {
	if r.failure.Load() == nil {
		if r.ctx.Err() == nil {
			return nil
		}
		r.Fail(scope.Error(r.ctx))
	}
	return *r.failure.Load()
}

// Fail records err, unless it is nil or not the first, and cancels the run.
func (r *run) Fail(err error) {
	if err != nil && r.failure.Load() == nil && r.failure.CompareAndSwap(nil, &err) {
		r.ctx.Cancel(err)
	}
}

// end returns the run's error, given the forks that have returned one.
func (r *run) end(failed []*engine.Node) error {
	for _, n := range failed {
		if !n.Observed() {
			r.Fail(n.Err())
		}
	}
	err := r.Err()
	if err == nil {
		r.ctx.Succeed()
	}
	return err
}

package checkpool

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/check"
	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/explain"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// result is a node, of any pool or none, as a check.Result.
type result engine.Node

func (r *result) node() *engine.Node { return (*engine.Node)(r) }
func (r *result) Settled() bool      { return r.node().Settled() }

func (r *result) Needs() (needs []check.Result) {
	for _, n := range r.node().Needs() {
		needs = append(needs, (*result)(n))
	}
	return needs
}

func (r *result) Done() <-chan struct{} {
	if t, ok := r.node().Job().(*task); ok {
		return t.done // the node would take a lock
	}
	return r.node().Done()
}

// firstPiece is the goroutine that made the pool, as an engine.Waiter.
type firstPiece struct {
	*check.Piece
	pool *Pool
}

func (p firstPiece) Pool() any { return p.pool.handle }
func (t *task) Pool() any      { return t.pool.handle }

func (p firstPiece) Await(ctx context.Context, n *engine.Node) error {
	return await(ctx, p.Piece, n, false)
}

// Await implements engine.Waiter. A wait with a deadline must end on time, so it
// keeps its worker index to itself.
func (t *task) Await(ctx context.Context, n *engine.Node) error {
	_, timed := ctx.Deadline()
	return await(ctx, t.piece, n, !timed)
}

// await waits, as the piece p, until n settles or ctx ends.
func await(ctx context.Context, p *check.Piece, n *engine.Node, lend bool) error {
	if !n.Settled() && ctx.Err() == nil {
		if cycle := p.Await(ctx, (*result)(n), lend); cycle != nil {
			return deadlock(cycle)
		}
	}
	if n.Settled() {
		return nil
	}
	return scope.Error(ctx)
}

// deadlock describes a cycle of results that starts at a task.
func deadlock(cycle []check.Result) *engine.DeadlockError {
	err, reasons := new(engine.DeadlockError), make(map[int]string)
	var last *task
	for _, r := range cycle {
		switch job := r.(*result).node().Job().(type) {
		case engine.Event:
			_, reasons[len(err.Cycle)-1] = job.Describe()
		case *task:
			key, _ := job.job.(engine.Keyed)
			if last != nil && job.parent == last && key == nil {
				reasons[len(err.Cycle)-1] = "waits for its " + roleNames[job.role] + ","
			}
			info := engine.TaskInfo{Pool: job.Group().Name(), Site: engine.Site(job.pc)}
			if name := job.name.Load(); name != nil {
				info.Name = *name
			}
			if info.Name == "" {
				info.Name = engine.KeyName(key)
			}
			err.Cycle, last = append(err.Cycle, info), job
		}
	}
	explain.Deadlock(err, reasons)
	return err
}

var roleNames = [...]string{root: "nested run", branch: "branch", fork: "fork", detached: "fork"}

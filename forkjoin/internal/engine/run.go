package engine

import (
	"context"
	"runtime/trace"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/internal/list"
)

// A run is the scope of errors and cancellation that a root shares with its
// forks and branches.
type run struct {
	// Fixed.
	pool     *Pool
	ctx      context.Context // the caller's
	done     <-chan struct{} // ctx.Done()
	labels   context.Context
	measured bool
	trace    *trace.Task

	failure atomic.Pointer[error] // the first error
	derived atomic.Pointer[runContext]

	// The derived context must end some time, or its parent would keep it for
	// ever. But success must not cancel the detached work that was started with
	// it. So it ends with the last hold: the run's own, and one for each run or
	// stage whose context comes from it.
	holds atomic.Int64
	outer *run // the run that this one holds, until its own holds are gone

	queued list.Link[*Node] // guarded by the pool's queue

	mu     sync.Mutex // also guards writing derived
	failed []*Node    // forks whose errors may never be observed
	room   int        // additions to go before failed is pruned
}

// returnedRun is what a branch's Task points to after its frame is released.
var returnedRun = func() *run {
	r := &run{ctx: context.Background()}
	r.failure.Store(&errReturned)
	return r
}()

// start makes n the root of a new run of p, which has accepted it.
func (p *Pool) start(ctx context.Context, n *Node, measured bool) {
	r := &run{pool: p, ctx: ctx, done: ctx.Done(), measured: measured, outer: holdRun(ctx)}
	if c, ok := ctx.(*runContext); ok && c.run.pool == p {
		r.labels = c.run.labels
	} else {
		r.labels = p.group.Labels(ctx)
	}
	if trace.IsEnabled() {
		r.ctx, r.trace = trace.NewTask(ctx, "magpie.Run")
		trace.Log(r.ctx, p.group.name, Site(n.pc))
	}
	r.holds.Store(1)
	r.queued.Value = n
	n.task.run = r
}

// Err returns the run's first error. Seeing that the context has ended fails
// the run, so one that skipped work for that reason cannot succeed.
func (r *run) Err() error {
	if r.failure.Load() == nil && r.done == nil {
		return nil
	}
	return r.poll()
}

func (r *run) poll() error {
	if r.failure.Load() == nil {
		if !Closed(r.done) {
			return nil
		}
		r.Fail(ContextError(r.ctx))
	}
	return *r.failure.Load()
}

// cause returns the error of a run whose derived context, ctx, has ended.
func (r *run) cause(ctx context.Context) error {
	if err := r.Err(); err != nil {
		return err
	}
	return ContextError(ctx)
}

// Fail records err, unless it is nil or not the first, and cancels the run.
func (r *run) Fail(err error) {
	if err != nil && r.failure.Load() == nil {
		first := err
		r.failure.CompareAndSwap(nil, &first)
		r.cancel()
	}
}

// expectObserver notes that the fork n has failed.
func (r *run) expectObserver(n *Node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.room++; r.room > minRoom {
		r.failed = slices.DeleteFunc(r.failed, func(n *Node) bool { return n.observed.Load() })
		r.room = -len(r.failed)
	}
	r.failed = append(r.failed, n)
}

// end returns the run's error, once all its tasks have finished.
func (r *run) end() error {
	for _, n := range r.failed {
		if !n.observed.Load() {
			r.Fail(n.err)
		}
	}
	r.failed, r.queued.Value = nil, nil // a fork's future keeps r alive
	err := r.Err()
	if r.trace != nil {
		r.trace.End()
	}
	r.release()
	return err
}

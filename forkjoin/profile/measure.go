package profile

import (
	"context"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/pool"
	"github.com/magpie/magpie/forkjoin/internal/span"
)

// Measure runs fn as [forkjoin.Pool.Do] would, and times every task. It returns
// the run's error, beside a report unless fn was never called. A nil p means the
// pool that ctx carries, else the default pool. Other runs are not affected.
//
// It follows splits, forks and joins, nested runs such as those of package
// parallel, and the detached runs and stages that a task starts with its own
// context and that finish before the run does. It does not follow promises,
// channels, locks, executors, plain goroutines or another Measure.
//
// Time is read from the wall clock. A task's waits for futures and forks are left
// out, but any other blocking counts, and so does time for which the system took
// its processor away. So measure on a quiet machine, with no more workers than
// cores. One worker is enough: the span does not depend on the pool's size.
// In a testing/synctest bubble, the times are exactly those that the tasks slept.
func Measure(ctx context.Context, p *forkjoin.Pool, fn func(*forkjoin.Task) error) (*Report, error) {
	if fn == nil {
		return nil, engine.ErrNilFunc
	}
	root, pc := &root{fn: fn}, engine.PC(fn)
	rec, strand := span.Start(pc)
	start := time.Now()
	err := new(pool.Root).Run(ctx, (*pool.Pool)(p), &root.node, root, pc, strand)
	if root.workers == 0 {
		return nil, err
	}
	r := &Report{Elapsed: time.Since(start), workers: root.workers, start: start, bias: rec.Bias(), paths: rec.Totals()}
	for _, path := range r.paths {
		r.Work += path.Work
		r.Span += path.Span
		r.Forks += path.Forks
		r.Steals += path.Steals
		r.tasks += path.Tasks
	}
	return r, err
}

// A root is the first task of a measured run.
type root struct {
	node    engine.Node
	fn      func(*forkjoin.Task) error
	workers int // of its pool, or 0 until it is called
}

func (r *root) Call(t *engine.Task) error {
	r.workers = t.Workers()
	return r.fn((*forkjoin.Task)(t))
}

func (r *root) Release() { r.fn = nil }

// Package checkpool is the pool of forkjointest.Check. It gives runs, forks,
// branches and stages their usual meaning, as pieces of package check.
//
// It shares nothing with ordinary pools but the nodes that hold results. Each of
// their locks and counters would order the tasks that touch it, and so hide races.
package checkpool

import (
	"context"
	"runtime"

	"github.com/magpie/magpie/forkjoin/internal/check"
	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/pool"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// A Pool is a checking pool. Its fields are fixed.
type Pool struct {
	sched  *check.Scheduler
	proxy  *engine.Proxy
	handle *pool.Pool // what a context carries
}

// A Series makes the pools of one test, a seed for each. The zero Series is ready.
type Series struct{ patience check.Patience }

// With returns a context that carries a new checking pool, and a function that
// waits for the pool's runs and closes it. The caller takes turns with the pool's
// tasks until it calls that function.
func (s *Series) With(ctx context.Context, name string, seed uint64) (_ context.Context, close func()) {
	// With only one worker index, any two tasks that ask for theirs would be in order.
	workers := max(runtime.GOMAXPROCS(0), 2)
	p := &Pool{proxy: engine.NewProxy(name, workers)}
	p.handle = pool.Checked(p)
	p.sched = check.New(check.Config{
		Seed: seed, Workers: workers, Look: looker(), Patience: &s.patience,

		// Each of these is for an odd seed and an even one, whose orders differ most. They
		// come late, since what they bring out may end the process, and locks are slow.
		Spare: seed%20/2 == 8,
		Lock:  seed%20/2 == 9,
	})
	first := p.sched.Current()
	first.Local = firstPiece{first, p}
	return pool.With(ctx, p.handle), func() {
		p.sched.Close()
		p.proxy.Group().FlushPanics()
	}
}

// looker returns a function that reads what the monitor of an ordinary pool does.
func looker() func() check.Activity {
	var gauge engine.Gauge
	collecting := engine.FollowCollector()
	return func() check.Activity {
		switch load := gauge.Read(); {
		case load.Busy > 0:
			return check.Busy
		case load.Away > 0 || collecting():
			return check.Away
		}
		return check.Idle
	}
}

// newContext returns a context within ctx that carries p, whether or not ctx does.
func (p *Pool) newContext(ctx context.Context) *check.Context {
	if ctx.Value(scope.PoolKey{}) == nil {
		ctx = pool.With(ctx, p.handle)
	}
	return p.sched.NewContext(ctx)
}

// WithCancel implements pool.Checker.
func (p *Pool) WithCancel(ctx context.Context) (context.Context, context.CancelFunc) {
	c := p.newContext(ctx)
	return c, func() { c.Cancel(nil) }
}

// Run implements pool.Checker.
func (p *Pool) Run(ctx context.Context, n *engine.Node, job engine.Job, pc uintptr) error {
	t := p.newRoot(ctx, n, job, pc)
	// A piece may be running an ordinary pool's task, which must wait as such.
	if caller := p.sched.Current(); caller != nil && engine.Current() == nil {
		t.parent, _ = caller.Local.(*task)
		t.call(caller)
		return n.Err()
	}
	w := t.work()
	if w.Unlocked = true; !p.sched.Start(w) {
		return pool.ErrClosed
	}
	n.Await(context.Background()) // nothing is known to wait for n, so this cannot fail
	return n.Err()
}

// Async implements pool.Checker.
func (p *Pool) Async(ctx context.Context, n *engine.Node, job engine.Job, pc uintptr) error {
	t := p.newRoot(ctx, n, job, pc)
	t.run.detached = true
	if !p.sched.Start(t.work()) {
		return pool.ErrClosed
	}
	p.sched.Offer()
	return nil
}

// Follow implements pool.Checker.
func (p *Pool) Follow(ctx context.Context, n *engine.Node, job pool.StageJob, pc uintptr, input *engine.Node) {
	s := &stage{task: p.newRoot(ctx, n, job, pc), job: job}
	s.run.detached = true
	if !input.Settled() {
		context.AfterFunc(s.run.ctx, func() { s.Withdraw(s.run.Err()) })
	}
	n.Follow(s, []engine.Input{{Node: input}})
	p.sched.Offer()
}

// A stage is a run that starts once its input has settled.
type stage struct {
	*task
	job pool.StageJob
}

// Notify starts the stage, or passes the input's result on.
func (s *stage) Notify(input *engine.Node) *engine.Node {
	err, wanted := s.run.Err(), s.job.Wants(input.Err())
	if err == nil && wanted {
		if s.pool.sched.Start(s.work()) {
			return nil
		}
		err = pool.ErrClosed
	}
	if !s.node.Seize(err) {
		return nil
	}
	if err == nil {
		s.job.Pass()
		s.node.SetErr(input.Err())
	}
	return s.node
}

package pool

import (
	"context"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
)

// A Root is a pool's record of a run, and the engine.Owner of its first task.
// Nothing but the run's context refers to it once the run has ended.
type Root struct {
	run  engine.Run
	pool *Pool
	node *engine.Node

	lane     *lane // nil until accepted, and in the default pool
	accepted list.Link[*Root]
	ticket   *ticket // nil unless it goes by way of the queue
}

// A ticket is what a run needs only if its caller does not run it.
type ticket struct {
	watch scope.Watch

	// Guarded by the queue's lock, until the node is claimed.
	queued list.Link[*Root]
	since  time.Duration // when it was queued, by the clock of the pool's entry
	runner *runner       // that took it from the queue, and will come back for more
}

// A detached is a run that nobody need wait for.
type detached struct {
	Root
	own ticket
}

// open makes the new node n the root of a run on p.
func (r *Root) open(ctx context.Context, p *Pool, n *engine.Node, job engine.Job, pc uintptr, o engine.Observer) {
	r.pool, r.node = p, n
	r.run.Open(ctx, r, n, job, pc, o)
}

// enter has the pool accept the run, and reports whether it did. While the pool
// closes, it takes only runs that are nested in those that it has accepted.
func (r *Root) enter(hint uint, nested func() bool) bool {
	p := r.pool
	if p.permanent {
		p.follow()
		return true
	}
	return p.gate.enter(r, hint) || nested() && p.gate.enterNested(r)
}

// start is open and enter.
func (r *Root) start(ctx context.Context, p *Pool, n *engine.Node, job engine.Job, pc uintptr, o engine.Observer, hint uint) error {
	r.open(ctx, p, n, job, pc, o)
	if !r.enter(hint, func() bool { return r.pool.encloses(ctx) }) {
		r.run.End()
		return ErrClosed
	}
	return nil
}

// Run runs the new node n as a root on p, or on the pool of ctx if p is nil, and
// returns its error. observer may be nil.
func (r *Root) Run(ctx context.Context, p *Pool, n *engine.Node, job engine.Job, pc uintptr, observer engine.Observer) error {
	if err := scope.Error(ctx); err != nil {
		return err
	}
	if p = choose(ctx, p); p.checker != nil {
		if observer == nil {
			return p.checker.Run(ctx, n, job, pc)
		}
		p = Default() // there would be nothing to measure
	}
	c := engine.Identify()
	if observer == nil {
		observer = c.Task.CallObserver(pc)
	}
	if err := r.start(ctx, p, n, job, pc, observer, c.Hint()); err != nil {
		return err
	}
	if !c.TryRun(n) {
		p.measure()
		r.ticket = new(ticket)
		r.submit()
		c.Wait(&p.group, n)
	}
	return n.Err()
}

// Async is Run for a root that nobody need wait for.
func Async(ctx context.Context, p *Pool, n *engine.Node, job engine.Job, pc uintptr) error {
	if err := scope.Error(ctx); err != nil {
		return err
	}
	if p = choose(ctx, p); p.checker != nil {
		return p.checker.Async(ctx, n, job, pc)
	}
	r := new(detached)
	r.ticket = &r.own
	err := r.start(ctx, p, n, job, pc, engine.ForkObserver(ctx, pc), 0)
	if err == nil {
		r.run.Detach()
		r.submit()
	}
	return err
}

// submit queues the accepted run for the pool's workers.
func (r *Root) submit() {
	p := r.pool
	p.watcher.Start(&r.ticket.watch, r.run.Scope(), r)
	p.queue.mu.Lock()
	if r.node.Waiting() {
		p.queue.add(r)
	}
	p.queue.mu.Unlock()
	p.queue.signal()
}

func (r *Root) Group() *engine.Group              { return &r.pool.group }
func (r *Root) EndsWith(ctx context.Context) bool { return r.run.Scope().EndsWith(ctx) }
func (r *Root) Expired() bool                     { return r.run.Err() != nil }
func (r *Root) Inline() bool                      { return true }

// Expire withdraws a run whose context has ended, so that its waiters need not
// wait for a worker to come and skip it.
func (r *Root) Expire() { r.Withdraw(r.run.Err()) }

func (r *Root) Take() bool { return r.claim(r.node.Claim) }

func (r *Root) Withdraw(err error) bool {
	if !r.claim(func() bool { return r.node.Seize(err) }) {
		return false
	}
	r.run.Fail(err)
	r.Finish(err)
	return true
}

// claim takes the run out of the queue if try, which it calls under the queue's
// lock, claims its node.
func (r *Root) claim(try func() bool) bool {
	q := &r.pool.queue
	q.mu.Lock()
	ok := try()
	if ok {
		q.remove(r)
	}
	q.mu.Unlock()
	if ok {
		r.unwatch()
	}
	return ok
}

func (r *Root) unwatch() { r.pool.watcher.Stop(&r.ticket.watch, r.run.Scope()) }

// Finish ends the run, whose own error has any that its root returned.
func (r *Root) Finish(error) {
	p := r.pool
	r.node.SetErr(r.run.End())
	if t := r.ticket; t != nil && t.runner != nil {
		t.runner.reserve()
	}
	r.node.Settle()
	// After Settle, so that a closing pool accepts the next stage.
	if r.lane != nil && p.gate.leave(r) {
		p.stop()
	}
}

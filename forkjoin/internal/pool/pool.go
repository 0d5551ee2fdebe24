// Package pool admits fork/join runs, and queues those that cannot start at once.
package pool

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/inspect"
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/scheduler"
)

// ErrClosed is the error of a run that a closed pool has refused.
var ErrClosed = errors.New("forkjoin: pool is closed")

// DefaultSpares is the number of spares that a pool may have unless told.
const DefaultSpares = 256

// A Pool is a group that runs fork/join tasks. forkjoin.Pool is defined over
// it, so it must have no exported or embedded field.
type Pool struct {
	// Fixed.
	threads   scheduler.Threads
	spares    bool    // whether it may add any thread
	permanent bool    // a default pool
	checker   Checker // if set, the only field that is

	size      atomic.Int32
	wide      atomic.Bool // size is at least GOMAXPROCS, when last looked at
	following atomic.Bool // see follow
	warned    atomic.Bool

	group   engine.Group
	entry   inspect.Entry
	gate    gate
	queue   queue
	watcher scope.Watcher
}

// New starts a pool.
func New(cfg scheduler.Config) (*Pool, error) {
	p := &Pool{threads: cfg.Threads, spares: cfg.MaxSpares > 0, permanent: cfg.OnDemand}
	p.queue.pool = p
	p.size.Store(int32(cfg.Workers))
	p.measure()
	if err := p.group.Open(cfg, (*manager)(p), p); err != nil {
		return nil, err
	}
	p.entry.Add(&p.group, p.describe)
	return p, nil
}

// describe fills in the pool's part of a snapshot.
func (p *Pool) describe(s *inspect.GroupState) {
	s.Size, s.Runs = p.Size(), p.Queued()
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	if r := p.queue.oldest(); r != nil {
		s.Oldest = &inspect.Backlog{PC: r.run.PC(), Age: p.entry.Since(r.since)}
	}
}

// measure brings wide up to date. That takes a lock of Go's scheduler.
func (p *Pool) measure() {
	if wide := p.permanent || p.Size() >= runtime.GOMAXPROCS(0); p.wide.Load() != wide {
		p.wide.Store(wide)
	}
}

// With returns a context that carries p, or the default pool if p is nil.
func With(ctx context.Context, p *Pool) context.Context {
	return context.WithValue(ctx, scope.PoolKey{}, p)
}

// carried returns the pool that ctx carries, or nil.
func carried(ctx context.Context) *Pool {
	p, _ := ctx.Value(scope.PoolKey{}).(*Pool)
	return p
}

// choose returns p, else the pool that ctx carries, else the default pool.
func choose(ctx context.Context, p *Pool) *Pool {
	if p == nil {
		p = carried(ctx)
	}
	return Own(p)
}

// Own returns p, or the caller's default pool if p is nil or any default pool.
func Own(p *Pool) *Pool {
	if p == nil || p.permanent {
		return Default()
	}
	return p
}

// Group returns the pool as a group.
func (p *Pool) Group() *engine.Group { return &p.group }

// Size returns the number of tasks meant to run at once.
func (p *Pool) Size() int { return int(p.size.Load()) }

// Queued returns the number of runs that wait for a worker.
func (p *Pool) Queued() int { return int(p.queue.length.Load()) }

// Shutdown refuses new runs, waits for the accepted ones, and stops the workers.
// If ctx ends first, it fails those that are left.
func (p *Pool) Shutdown(ctx context.Context) error {
	if ctx == nil {
		return scope.ErrNil
	}
	if p.permanent {
		return nil
	}
	if p.gate.close() {
		p.stop()
	}
	err := p.group.AwaitStop(ctx)
	if _, deadlock := err.(*engine.DeadlockError); deadlock && ctx.Done() != nil {
		context.AfterFunc(ctx, p.gate.abort) // the caller cannot wait, but the deadline stands
	} else if err != nil && !deadlock {
		p.gate.abort()
	}
	return err
}

func (p *Pool) stop() {
	p.queue.stop()
	p.entry.Remove()
	p.group.End()
}

// Check returns the error that a Run on the pool of ctx would be refused with.
func Check(ctx context.Context) error {
	if err := scope.Error(ctx); err != nil {
		return err
	}
	switch p := carried(ctx); {
	case p == nil:
	case p.checker != nil && p.checker.Closed(),
		p.gate.closed.Load() && !(p.gate.draining() && p.encloses(ctx)):
		return ErrClosed
	}
	return nil
}

// encloses reports whether ctx or the calling task comes from a run of p.
func (p *Pool) encloses(ctx context.Context) bool {
	return scope.Within(ctx, p) || engine.Inside(&p.group)
}

// manager is a pool as an engine.Manager.
type manager Pool

func (m *manager) Size() int     { return (*Pool)(m).Size() }
func (m *manager) Grow() bool    { return false }
func (m *manager) Pending() bool { return m.queue.pending() }

func (m *manager) NewRunner(sched *scheduler.Worker[engine.Node]) scheduler.Runner[engine.Node] {
	r := &runner{queue: &m.queue, sched: sched}
	r.Init(&m.group, sched)
	return r
}

// Shorthanded logs, once in the pool's life, that no worker is left to run its work.
func (m *manager) Shorthanded() {
	p := (*Pool)(m)
	if !p.group.Shorthanded() || p.warned.Load() {
		return
	}
	if st := p.group.Scheduler().Stats(); st.Active == 0 && !p.warned.Swap(true) {
		p.entry.Warn("magpie: every worker is waiting, work is queued and no spare is left; "+
			"if the waits depend on that work, raise MaxSpares or the thread budget",
			"workers", p.Size(), "spares", st.Spares, "queued", st.Queued+int64(p.Queued()))
	}
}

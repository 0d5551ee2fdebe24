// Package pool admits fork/join runs, and queues those that cannot start at once.
package pool

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/inspect"
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/scheduler"
)

// ErrClosed is the error of a run that a closed pool has refused.
var ErrClosed = errors.New("forkjoin: pool is closed")

// Config is forkjoin.Config.
type Config struct {
	Name      string
	Workers   int
	MaxSpares int
	Threads   scheduler.Threads
	Logger    *slog.Logger
}

// keepAlive is how long an idle worker waits to be needed again. It trades idle threads
// against the 100 µs that a new one costs, and is less than goleak waits.
const keepAlive = 250 * time.Millisecond

// A Pool is a group that runs fork/join tasks. forkjoin.Pool is defined over
// it, so it must have no exported or embedded field.
type Pool struct {
	// Fixed.
	permanent bool    // a default pool
	checker   Checker // if set, the only field that is

	size      atomic.Int32
	following atomic.Int64 // when to read GOMAXPROCS next, or 0; see follow
	warned    bool         // the monitor's

	group   engine.Group
	entry   inspect.Entry
	gate    gate
	queue   queue
	watcher scope.Watcher
}

// New makes a pool.
func New(cfg Config) (*Pool, error) { return new(Pool).open(cfg, keepAlive) }

func (p *Pool) open(cfg Config, keepAlive time.Duration) (*Pool, error) {
	workers := cmp.Or(cfg.Workers, runtime.GOMAXPROCS(0))
	p.queue.pool = p
	p.size.Store(int32(workers))
	p.measure()
	p.group.Rules = engine.Rules{Spares: cfg.MaxSpares >= 0, Elastic: cfg.Workers == 0, Bounded: cfg.Workers != 0 || cfg.MaxSpares != 0}
	err := p.group.Open(scheduler.Config{
		Name: cfg.Name, Workers: workers, MaxSpares: max(cmp.Or(cfg.MaxSpares, engine.MaxSpares), 0),
		KeepAlive: keepAlive, Threads: cfg.Threads, Logger: cfg.Logger,
	}, (*manager)(p), p)
	if err != nil {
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
		s.Oldest = &inspect.Backlog{PC: r.run.PC(), Age: p.entry.Since(r.ticket.since)}
	}
}

// With returns a context that carries p, or the default pool if p is nil.
func With(ctx context.Context, p *Pool) context.Context {
	return context.WithValue(ctx, scope.PoolKey{}, p)
}

// carried returns the pool that ctx carries, else the checking pool that the caller
// belongs to, else nil.
func carried(ctx context.Context) *Pool {
	p, ok := ctx.Value(scope.PoolKey{}).(*Pool)
	if !ok {
		if w := engine.CurrentWaiter(); w != nil {
			return w.Pool().(*Pool)
		}
	}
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
	p.entry.Remove()
	p.group.End()
}

// Check returns the error that a Run on the pool of ctx would be refused with.
func Check(ctx context.Context) error {
	if err := scope.Error(ctx); err != nil {
		return err
	}
	if p := carried(ctx); p != nil && p.gate.closed.Load() && !(p.gate.draining() && p.encloses(ctx)) {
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
	r := &runner{queue: &m.queue}
	r.Init(&m.group, sched)
	return r
}

func (m *manager) Oldest() *engine.Node {
	m.queue.mu.Lock()
	defer m.queue.mu.Unlock()
	if r := m.queue.oldest(); r != nil {
		return r.node
	}
	return nil
}

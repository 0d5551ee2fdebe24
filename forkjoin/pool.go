package forkjoin

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/magpie/magpie/forkjoin/internal/pool"
	"github.com/magpie/magpie/scheduler"
)

// Config describes a pool. The zero Config is a good one.
type Config struct {
	// Name appears in thread names, labels, logs and errors.
	// Empty means "pool-" and a number.
	Name string

	// Workers is the number of tasks meant to run at once. Behind workers that are
	// blocked, further tasks start one at a time, at doubling delays.
	//
	// 0 means GOMAXPROCS, and that forks are as live as goroutines: while the workers
	// are blocked on channels, locks, sleeps or the network, and Go has an idle
	// processor, further tasks start within milliseconds, however many there are.
	Workers int

	// MaxSpares limits the goroutines that are added for workers that wait or are
	// blocked. 0 means 256. But if Workers is 0 too, that bounds only the bodies
	// that a loop adds: any number of forks and runs may start.
	//
	// On a pool of at least GOMAXPROCS workers, whoever calls Run or waits for a
	// future is served beyond that limit. A negative number means that nothing is
	// added, and they too wait for a free worker.
	MaxSpares int

	Threads Threads
	Logger  *slog.Logger // nil means slog.Default()
}

// Threads says how workers relate to operating system threads: whether they are
// locked, pinned, or have start and stop hooks. See [scheduler.Threads].
type Threads = scheduler.Threads

// A Pool is a set of workers. Make one with [New], or use [Default]. Its methods
// are safe for concurrent use.
//
// Workers start when they are needed, and end after a quarter of a second without
// work, so an idle pool holds no goroutine and may be dropped unclosed. But those with
// Pin or hooks last from New until Close.
type Pool pool.Pool

// New makes a pool. It fails if the settings cannot work on this system, or
// if the workers would exceed the budget of [scheduler.SetThreadBudget].
func New(cfg Config) (*Pool, error) {
	if cfg.Workers < 0 {
		return nil, fmt.Errorf("forkjoin: negative Workers (%d): use 0 for GOMAXPROCS", cfg.Workers)
	}
	p, err := pool.New(pool.Config(cfg))
	return (*Pool)(p), err
}

// Default returns the pool that is used when no other is given. It has the zero
// [Config], and follows GOMAXPROCS while it is in use. Its workers are Unlocked if
// the thread budget is spent at its first use. Closing it does nothing.
//
// Each testing/synctest bubble has a default pool of its own, with Unlocked workers.
func Default() *Pool { return (*Pool)(pool.Default()) }

// WithPool returns a context that carries p, for the calls that take their pool
// from a context. A nil p stands for [Default].
func WithPool(ctx context.Context, p *Pool) context.Context {
	return pool.With(ctx, p.impl())
}

func (p *Pool) impl() *pool.Pool { return (*pool.Pool)(p) }

// Close refuses new runs, waits for the accepted ones and for any that those
// start, and stops the workers. It may be called more than once.
//
// Called from one of the pool's own tasks, it begins the shutdown and returns a
// [*DeadlockError], since it would be waiting for its caller.
func (p *Pool) Close() error { return p.Shutdown(context.Background()) }

// Shutdown is [Pool.Close] with a deadline. When ctx ends, it fails the remaining
// runs with [ErrClosed] and returns ctx's error. Their tasks that are running see
// that in [Task.Err] and their context, and the workers stop once they return.
func (p *Pool) Shutdown(ctx context.Context) error { return p.impl().Shutdown(ctx) }

// Stats describes a pool at about one moment.
type Stats struct {
	Workers int64 // Config.Workers, or GOMAXPROCS; 0 once the pool has stopped
	Active  int64 // workers, callers, spares and stand-ins that run a task or look for one
	Idle    int64 // workers and spares that are parked, or have yet to start
	Waiting int64 // any of those that are asleep in a wait or in Blocking
	Spares  int64 // spares and stand-ins alive now
	Queued  int64 // runs, forks and branches that an idle worker could take

	// Counted since New.
	Steals       int64
	FailedSteals int64 // searches of the other workers' deques that brought nothing
	Wakeups      int64 // times a worker was woken, or a spare started
}

// Stats returns the pool's current statistics.
func (p *Pool) Stats() Stats {
	e := pool.Own(p.impl())
	s := e.Group().Scheduler().Stats()
	stats := Stats{
		Active: s.Active, Idle: s.Idle, Waiting: s.Blocked, Spares: s.Spares, Queued: s.Queued + int64(e.Queued()),
		Steals: s.Steals, FailedSteals: s.FailedSteals, Wakeups: s.Wakeups,
	}
	if !e.Group().Stopped() {
		stats.Workers = int64(e.Size())
	}
	return stats
}

package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/caller"
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/scheduler"
)

// A Manager is a pool or an executor, as the engine sees it. Its methods may be
// called under the wait graph's lock.
type Manager interface {
	scheduler.Source[Node]

	// Size returns the number of workers.
	Size() int

	// Grow adds a worker for the queued tasks if it may, and reports whether
	// it did. Only an executor is asked.
	Grow() bool
}

// A Group is what pools and executors have in common: a name, workers, and an
// end that can be waited for.
type Group struct {
	// Fixed by Open.
	id       uintptr
	name     string
	logger   *slog.Logger
	values   *scope.Values
	unlocked bool // its own workers are plain goroutines
	lockless bool // no task may find its thread locked, so no locked caller borrows a worker
	executor bool
	sched    *scheduler.Scheduler[Node]
	manager  Manager
	sample   func() time.Duration

	round atomic.Uint32 // see sample.go

	end Node // settles when the last task has finished

	// Of a pool.
	helpers   atomic.Int32 // sleeping waiters that have offered help
	opaque    atomic.Int32 // workers asleep in waits that the graph cannot see through
	borrowers sleepers     // other groups' tasks that want a slot, to run what they await

	// Of an executor; guarded by the graph's lock.
	workers  vertex           // stands for "any worker"
	asleep   int              // the edges from that
	barred   list.List[*wait] // see standin.go
	nBarred  atomic.Int32     // its length
	standIns int
	standIn  Node // the job of each
}

var groupIDs, unnamed atomic.Int64

// Open starts g's scheduler. pool is what the contexts of its tasks are to carry,
// and is nil for an executor.
func (g *Group) Open(cfg scheduler.Config, m Manager, pool any) (err error) {
	g.executor = pool == nil
	if cfg.Name == "" {
		cfg.Name = fmt.Sprintf("%s-%d", g.Kind(), unnamed.Add(1))
	}
	g.id, g.name, g.logger, g.unlocked, g.manager = uintptr(groupIDs.Add(1)), cfg.Name, cfg.Logger, cfg.Threads.Unlocked, m
	g.lockless = g.unlocked && !cfg.OnDemand // a default pool is Unlocked only to spare the budget
	g.values = &scope.Values{Pool: pool, Labels: withLabels(context.Background(), poolLabel, g.name)}
	g.values.Plain = g.values
	g.workers.Value.group = g
	g.end.await((*end)(g), 0)
	g.sched, err = scheduler.New(cfg, m)
	return err
}

// Name returns the group's name.
func (g *Group) Name() string { return g.name }

// Kind returns "pool" or "executor".
func (g *Group) Kind() string {
	if g.executor {
		return "executor"
	}
	return "pool"
}

// isUnlocked reports whether g, which may be nil, has plain goroutines for workers.
func (g *Group) isUnlocked() bool { return g != nil && g.unlocked }

// Logger returns the group's logger.
func (g *Group) Logger() *slog.Logger { return cmp.Or(g.logger, slog.Default()) }

// Scheduler returns the group's scheduler.
func (g *Group) Scheduler() *scheduler.Scheduler[Node] { return g.sched }

// Worker returns the calling goroutine's worker, if it is one of g's own, is
// running a task, and can be identified cheaply.
func (g *Group) Worker() *Worker {
	if g.unlocked {
		return nil
	}
	if th := currentThread(); th != nil && th.worker.group == g && th.worker.current != nil && !th.worker.standIn {
		return th.worker
	}
	return nil
}

// Shorthanded is for a pool that has work and a free slot, but no worker for it.
// It offers the slot to the other groups' tasks that want it. It reports whether
// there are none, and some worker sleeps in a wait that may depend on the work.
func (g *Group) Shorthanded() (stalled bool) {
	offered := false
	for n := g.borrowers.count.Load(); n > 0 && g.borrowers.wakeOne(); n-- {
		offered = true
	}
	return !offered && g.opaque.Load() > 0
}

// End stops the workers of a group whose last task has finished.
func (g *Group) End() {
	if g.end.Seize(nil) {
		g.sched.Stop()
		g.end.Settle()
	}
}

// end is a group as the Event of its end.
type end Group

func (*end) Call(t *Task) error { return NoJob{}.Call(t) }
func (*end) Release()           {}

func (e *end) Describe() (noun, reason string) {
	return "shutdown", fmt.Sprintf("waits for %q to stop, and so for", e.name)
}

// Stopped reports whether the group has ended and its workers have stopped.
func (g *Group) Stopped() bool { return scope.Closed(g.sched.Done()) }

// AwaitStop waits until the group has stopped or ctx ends. A caller that the
// group is itself waiting for gets a *DeadlockError.
func (g *Group) AwaitStop(ctx context.Context) error {
	defer g.FlushPanics()
	if g.Stopped() {
		return nil
	}
	th := currentThread()
	if th == nil {
		th = threads.Lookup(caller.Self(false)) // a worker in a hook is not findable
	}
	if th != nil && th.worker.group == g && th.worker.current == nil {
		_, reason := (*end)(g).Describe()
		return newDeadlockError([]TaskInfo{{Name: "worker hook", Pool: g.name, Site: "Threads.OnStart or OnStop"}}, map[int]string{0: reason})
	}
	if err := g.end.Await(ctx); err != nil {
		return err
	}
	select {
	case <-g.sched.Done():
		return nil
	case <-ctx.Done():
		return scope.Error(ctx)
	}
}

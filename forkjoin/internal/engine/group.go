package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/internal/osthread"
	"github.com/magpie/magpie/scheduler"
	"golang.org/x/sys/cpu"
)

// A Manager is a pool or an executor, as the engine sees it. Size and Grow may be
// called under the wait graph's lock. Its Tick must call the Group's.
type Manager interface {
	scheduler.Source[Node]

	// Size returns the number of workers.
	Size() int

	// Grow adds a worker for the queued tasks if it may, and reports whether
	// it did. Only an executor is asked.
	Grow() bool

	// Oldest returns the queued task that came first, or nil. Only a pool is asked.
	Oldest() *Node
}

// Rules says which goroutines a pool may add to its workers.
type Rules struct {
	Spares  bool // any at all
	Bounded bool // no more than the scheduler's MaxSpares, but for those in a waiter's place
	Elastic bool // as many as it takes to keep the processors busy
}

// A Group is what pools and executors have in common: a name, workers, and an
// end that can be waited for.
type Group struct {
	// Fixed by Open.
	Rules
	id       uintptr
	name     string
	logger   *slog.Logger
	values   *scope.Values
	custom   bool // its threads are pinned or have hooks
	unlocked bool // its own workers are plain goroutines
	executor bool
	bubbled  bool // it was made in a synctest bubble
	sched    *scheduler.Scheduler[Node]
	manager  Manager
	sample   func() time.Duration

	Wide       atomic.Bool   // it has at least GOMAXPROCS workers; written by its pool
	round      atomic.Uint32 // see sample.go
	relabelled atomic.Pointer[relabelling]
	inherited  atomic.Pointer[scope.Labels] // those of the last caller that had some
	warned     atomic.Bool

	end Node // settles when the last task has finished
	_   cpu.CacheLinePad

	polling atomic.Int32  // waiters that do
	dozing  atomic.Int32  // those asleep with their slots
	luck    atomic.Int32  // see pace.go
	helpers atomic.Int32  // those asleep that could help, in a pool with no spares
	opaque  atomic.Int32  // workers asleep in waits that the graph cannot see through
	readied atomic.Uint32 // calls of Readied
	rescuer rescuer

	// Guarded by the graph's lock.
	requests   list.List[*waiter] // see request.go
	unexamined list.List[*sleep]  // see knot.go
	doubted    []*Node            // likewise

	// Of an executor; guarded by the graph's lock.
	workers  vertex // stands for "any worker"
	asleep   list.List[*sleep]
	nAsleep  int
	standIns []*Node // their tasks
}

var groupIDs, unnamed atomic.Int64

// Open starts g's scheduler. pool is what the contexts of its tasks are to carry,
// and is nil for an executor. A pool's Rules must have been set.
func (g *Group) Open(cfg scheduler.Config, m Manager, pool any) (err error) {
	g.executor, g.bubbled = pool == nil, bubble.Inside()
	if cfg.Name == "" {
		cfg.Name = fmt.Sprintf("%s-%d", g.Kind(), unnamed.Add(1))
	}
	g.id, g.name, g.logger, g.manager = uintptr(groupIDs.Add(1)), cfg.Name, cfg.Logger, m
	t := cfg.Threads
	g.custom, g.unlocked = t.Pin || t.OnStart != nil || t.OnStop != nil, t.Unlocked || !osthread.CanLock
	g.values = &scope.Values{Pool: pool, Labels: withLabel(context.Background(), poolLabel, g.name)}
	g.values.Plain = g.values
	g.workers.Value.group = g
	g.end.await((*end)(g), 0)
	g.sched, err = scheduler.New(cfg, m)
	return err
}

// servesCallers reports whether whoever waits for a task of the pool g may have it run
// though no slot is free. On a pool as wide as GOMAXPROCS, that adds no load that the
// waiter would not have brought by doing the work alone.
func (g *Group) servesCallers() bool { return g.Spares && g.Wide.Load() }

// attended reports whether a worker of the pool g is likely to be on its way to new jobs.
func (g *Group) attended() bool {
	return g.sched.Searching() || g.sched.Free() > 0 && g.sched.Wakeable()
}

// workerAt returns the worker of g in the given state of a node, or nil.
func (g *Group) workerAt(state uint32) *Worker { return workerOf(g.sched.Worker(indexOf(state))) }

// runsLocked reports whether the task n of g may be running on a locked thread.
func (g *Group) runsLocked(n *Node) bool {
	w := g.workerAt(n.state.Load())
	return w != nil && w.sched.Locked()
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

// Bubbled reports whether g was made in a testing/synctest bubble.
func (g *Group) Bubbled() bool { return g.bubbled }

// Logger returns the group's logger.
func (g *Group) Logger() *slog.Logger { return cmp.Or(g.logger, slog.Default()) }

// Scheduler returns the group's scheduler.
func (g *Group) Scheduler() *scheduler.Scheduler[Node] { return g.sched }

// Worker returns the calling goroutine's worker, if it is one of g's own and is running
// a task.
func (g *Group) Worker() *Worker {
	if th := currentThread(); th != nil && th.worker.group == g && th.worker.current != nil && !th.worker.standsIn {
		return th.worker
	}
	return nil
}

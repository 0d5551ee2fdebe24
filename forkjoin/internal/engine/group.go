package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/scheduler"
)

// A Group is what pools and executors have in common: a name, workers, and an
// end that can be waited for.
type Group struct {
	// Fixed by Open.
	name     string
	logger   *slog.Logger
	labels   context.Context
	unlocked bool
	sched    *scheduler.Scheduler[Node]
	host     Host // nil in a pool

	end     Node              // settles when the last task has finished
	workers vertex            // stands for "any worker" in the wait graph
	listed  list.Link[*Group] // guarded by groups.mu
}

// groups holds every group that has not ended.
var groups struct {
	mu     sync.Mutex
	list   list.List[*Group]
	serial atomic.Int64
}

// Open starts g's scheduler. host is nil for a pool.
func (g *Group) Open(cfg scheduler.Config, src scheduler.Source[Node], host Host) (err error) {
	if cfg.Name == "" {
		what := "pool"
		if host != nil {
			what = "executor"
		}
		cfg.Name = fmt.Sprintf("%s-%d", what, groups.serial.Add(1))
	}
	g.name, g.logger, g.unlocked, g.host = cfg.Name, cfg.Logger, cfg.Threads.Unlocked, host
	g.labels = withLabel(context.Background(), poolLabel, g.name)
	g.workers.group = g
	g.end.kind = endKind
	g.end.state.Store(pending)
	g.end.extra().group = g
	if g.sched, err = scheduler.New(cfg, src); err != nil {
		return err
	}
	g.listed.Value = g
	groups.mu.Lock()
	defer groups.mu.Unlock()
	groups.list.PushBack(&g.listed)
	return nil
}

// Name returns the group's name.
func (g *Group) Name() string { return g.name }

// Logger returns the group's logger.
func (g *Group) Logger() *slog.Logger { return cmp.Or(g.logger, slog.Default()) }

// Scheduler returns the group's scheduler.
func (g *Group) Scheduler() *scheduler.Scheduler[Node] { return g.sched }

// End stops the workers of a group whose last task has finished.
func (g *Group) End() {
	if !g.end.Seize(nil) {
		return
	}
	groups.mu.Lock()
	groups.list.Remove(&g.listed)
	groups.mu.Unlock()
	g.sched.Stop()
	g.end.Settle()
}

// Stopped reports whether the group has ended and its workers have stopped.
func (g *Group) Stopped() bool { return Closed(g.sched.Done()) }

// AwaitStop waits until the group has stopped or ctx ends. A caller that the
// group is itself waiting for gets a *DeadlockError.
func (g *Group) AwaitStop(ctx context.Context) error {
	if g.Stopped() {
		return nil
	}
	th := currentThread()
	if th == nil && g.unlocked {
		th = lookup(threadID(false)) // a worker in a hook does not count as busy
	}
	if th != nil && th.worker.group == g && th.worker.current == nil {
		return &DeadlockError{
			Cycle:   []TaskInfo{{Name: "worker hook", Pool: g.name, Site: "Threads.OnStart or OnStop"}},
			reasons: map[int]string{0: g.endReason()},
		}
	}
	if err := g.end.Await(ctx); err != nil {
		return err
	}
	select {
	case <-g.sched.Done():
		return nil
	case <-ctx.Done():
		return ContextError(ctx)
	}
}

func (g *Group) endReason() string {
	return fmt.Sprintf("waits for %q to stop, and so for", g.name)
}

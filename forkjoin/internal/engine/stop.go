package engine

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/forkjoin/internal/scope"
)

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

func (*end) Release() {}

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
	if th := currentThread(); th != nil && th.worker.group == g && th.worker.current == nil {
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

package executor

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// Block waits for room, in turn with other blocked submitters. It gives up when
// ctx ends or the executor is shut down. If the submitter is a task and no
// worker could ever make room, it returns a [*forkjoin.DeadlockError].
func Block(ctx context.Context, r *Rejection) error {
	if ctx == nil {
		return scope.ErrNil
	}
	var g *gate
	err := r.handle(func(e *Executor, t *task) error {
		if err := e.admit(t.entry(), t.stage); err != errFull {
			return err
		}
		g = &gate{Unqueued: engine.Unqueued{Of: &e.group}}
		g.node.Own(g, 0, "")
		g.node.Ready()
		t.place, t.gate = blocked, g
		if t.since == 0 {
			t.since = e.stampBehind(0)
		}
		e.blocked.PushBack(&t.inList)
		e.counts.blocked++
		return nil
	})
	if g == nil {
		return err
	}
	err = g.node.Await(ctx)
	t, e := r.task, r.task.e
	e.lock()
	defer e.unlock()
	if t.gate == g {
		t.place = offered
		e.unblock(t, err)
	}
	return g.node.Err()
}

// unblock ends the wait of t's submitter with err. e.mu is held.
func (e *Executor) unblock(t *task, err error) {
	e.blocked.Remove(&t.inList)
	e.counts.blocked--
	t.gate.node.Seize(err)
	e.settle(&t.gate.node)
	t.gate = nil
}

// A gate is what a blocked submitter waits for. To the wait graph it is a task
// that needs a worker, and that nobody else can run.
type gate struct {
	engine.Unqueued
	engine.NoJob
	node engine.Node
}

func (*gate) Describe() (noun, reason string) { return "room in the queue", "" }

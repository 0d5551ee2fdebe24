package executor

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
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
		g = e.hold(t.entry())
		r.gate = g
		return nil
	})
	if g == nil {
		return err
	}
	return g.wait(ctx)
}

// block does what Block does, for an executor that has that for its policy and so
// needs no Rejection. It releases e.mu.
func (e *Executor) block(ctx context.Context, en entry) error {
	g := e.hold(en)
	e.unlock()
	err := g.wait(ctx)
	if err != nil {
		e.lock()
		e.reject(g.entry, err)
		e.unlock()
	}
	return err
}

// A gate is what a blocked submitter waits for. To the wait graph it is a task
// that needs a worker, and that nobody else can run.
type gate struct {
	engine.Unqueued
	engine.NoJob
	node  engine.Node
	e     *Executor
	entry entry
	link  list.Link[*gate] // in e.blocked
}

func (*gate) Describe() (noun, reason string) { return "room in the queue", "" }

// hold puts en in line for room. e.mu is held.
func (e *Executor) hold(en entry) *gate {
	if en.since == 0 {
		en.since = e.stampBehind(e.counts.blocked)
	}
	if t := en.task; t != nil {
		t.place, t.since = blocked, en.since
	}
	g := &gate{Unqueued: engine.Unqueued{Of: &e.group}, e: e, entry: en}
	pc, name := en.site()
	g.node.Own(g, pc, name)
	g.node.Ready()
	g.link.Value = g
	e.blocked.PushBack(&g.link)
	e.counts.blocked++
	return g
}

// wait returns nil once the entry has been accepted, or else why it will not be.
func (g *gate) wait(ctx context.Context) error {
	if err := g.node.Await(ctx); err != nil {
		g.e.lock()
		defer g.e.unlock()
		g.open(err)
	}
	return g.node.Err()
}

// open ends the submitter's wait with err, unless that has been done. e.mu is held.
func (g *gate) open(err error) {
	e := g.e
	if !e.blocked.Remove(&g.link) {
		return
	}
	if t := g.entry.task; t != nil && err != nil {
		t.place = offered
	}
	e.counts.blocked--
	g.node.Seize(err)
	e.settle(&g.node)
}

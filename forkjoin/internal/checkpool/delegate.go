package checkpool

import (
	"context"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/check"
	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// This file is a task as an engine.Delegate: what its *Task can do.

func (t *task) Context() context.Context { return t.run.ctx }
func (t *task) Seed() uint64             { return t.pool.sched.Seed }
func (t *task) Fail(err error)           { t.run.Fail(err) }

func (t *task) Err() error {
	t.run.ctx.Polled()
	return t.run.Err()
}

func (t *task) Verify() {
	// A piece that is running an ordinary pool's task has lent its goroutine.
	if returned := t.returned.Load(); returned || !t.piece.Running() || engine.Current() != nil {
		panic(engine.Misuse(returned))
	}
}

func (t *task) Worker() int {
	t.Verify()
	return t.piece.Worker()
}

func (t *task) Ticket(next *atomic.Int64) int64 {
	t.Verify()
	top := t
	for top.role != root {
		top = top.parent
	}
	return t.piece.Ticket(next, top.piece)
}

func (t *task) SetName(name string) {
	t.Verify()
	t.name.Store(&name)
}

func (t *task) Fork(n *engine.Node, job engine.Job, pc uintptr) {
	t.Verify()
	role := fork
	if n == nil {
		n, role = new(engine.Node), detached
	}
	child := t.newChild(role, n, job, pc)
	t.forks = append(t.forks, child)
	t.piece.Fork(child.work())
}

func (t *task) Wait() {
	t.Verify()
	t.drain()
}

func (t *task) Join(n *engine.Node) error {
	t.Verify()
	err := await(t.run.ctx, t.piece, n, true)
	if _, deadlock := err.(*engine.DeadlockError); err != nil && !deadlock {
		return t.run.Err()
	}
	return err
}

func (t *task) Split(branches ...engine.Branch) (err error) {
	if len(branches) == 0 {
		t.Verify()
		return nil
	}
	first, end := t.Beside(branches[0].PC, branches[1:]...)
	normal := false
	defer func() { err = end(normal, recover()) }()
	branches[0].Call(first)
	normal = true
	return nil
}

func (t *task) Beside(pc uintptr, others ...engine.Branch) (*engine.Task, func(bool, any) error) {
	t.Verify()
	first := t.newBranch(engine.Branch{PC: pc})
	children, works := []*task{first}, make([]check.Work, len(others))
	for i, b := range others {
		child := t.newBranch(b)
		children, works[i] = append(children, child), child.work()
	}
	first.begin(t.piece.Beside((*result)(first.node), works...))
	return t.pool.proxy.NewTask(first), func(normal bool, recovered any) error {
		first.end(nil, normal, recovered)
		first.piece.Return()
		return t.merge(children...)
	}
}

func (t *task) newBranch(b engine.Branch) *task {
	return t.newChild(branch, new(engine.Node), branchJob(b.Call), b.PC)
}

// merge follows a split. It returns the first panic of its branches, and logs the rest.
func (t *task) merge(branches ...*task) (first error) {
	t.gather(branches)
	for _, b := range branches {
		if err := b.node.Err(); first == nil {
			first = err
		} else if err != first {
			b.Group().LogPanics(err, "", b.pc)
		}
	}
	return first
}

// branchJob is the function of a branch as an engine.Job.
type branchJob func(*engine.Task)

func (fn branchJob) Release() {}

func (fn branchJob) Call(t *engine.Task) error {
	fn(t)
	return nil
}

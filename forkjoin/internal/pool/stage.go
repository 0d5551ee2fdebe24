package pool

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// A StageJob is the typed part of Then or Catch.
type StageJob interface {
	engine.Job

	// Wants reports whether the function is to run, given the input's error.
	Wants(err error) bool

	// Pass takes over the input's value, when the function is not to run.
	Pass()
}

// A stage is a run that the pool accepts only once its input has settled.
type stage struct {
	detached
	input [1]engine.Input
}

// Follow sets up the new node n to run job after input, on the pool of ctx.
func Follow(ctx context.Context, n *engine.Node, job StageJob, pc uintptr, input *engine.Node) error {
	if err := Check(ctx); err != nil {
		return err
	}
	p := choose(ctx, nil)
	if p.checker != nil {
		p.checker.Follow(ctx, n, job, pc, input)
		return nil
	}
	s := new(stage)
	s.ticket = &s.own
	s.open(ctx, p, n, job, pc, engine.ForkObserver(ctx, pc))
	s.run.Detach()
	n.Unready()
	s.pool.watcher.Start(&s.own.watch, s.run.Scope(), s)
	s.input[0].Node = input
	n.Follow(s, s.input[:])
	return nil
}

// Notify queues the stage, or passes the input's result on without a worker.
func (s *stage) Notify(input *engine.Node) *engine.Node {
	n, q := s.node, &s.pool.queue
	job := n.Job().(StageJob)
	q.mu.Lock()
	if !n.Pending() {
		q.mu.Unlock()
		return nil
	}
	if o := n.Observer(); o != nil {
		o.Join(input.Observer())
	}
	err := s.run.Err()
	switch {
	case err != nil:
	case !job.Wants(input.Err()):
		job.Pass()
		err = input.Err()
	case !s.enter(0, func() bool { return true }): // it was made before any Close
		err = ErrClosed
	default:
		q.add(&s.Root)
		n.Ready()
		q.mu.Unlock()
		q.signal()
		n.Poke()
		return nil
	}
	n.Seize(err)
	q.mu.Unlock()
	s.unwatch()
	s.run.End()
	return n
}

package executor

import (
	"context"
	"errors"
	"fmt"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/internal/goroutine"
)

// A Policy decides what becomes of a task that a full executor cannot take. It
// runs on the submitter with no lock held, and its result is the submission's
// error, as is a panic in it.
//
// A policy of your own can log and then return the result of a stock one.
// Returning nil without calling one discards the task.
type Policy func(ctx context.Context, r *Rejection) error

// A Rejection is a task that a full executor could not take. It is valid until
// the policy returns.
type Rejection struct {
	task   *task
	gate   *gate // the last that Block made; guarded by e.mu
	stats  Stats
	budget error // why no worker could start, though there are fewer than Max
}

// Stats returns the executor's statistics at the moment it was found full.
func (r *Rejection) Stats() Stats { return r.stats }

// Executor returns the executor's name.
func (r *Rejection) Executor() string { return r.task.e.group.Name() }

// Task returns the name given by [WithName], if any.
func (r *Rejection) Task() string { return r.task.name }

// String names the task and the executor, and gives the executor's sizes.
func (r *Rejection) String() string {
	task := engine.Site(r.task.pc)
	if r.task.name != "" {
		task = fmt.Sprintf("%q", r.task.name)
	}
	max := fmt.Sprint(r.stats.Max)
	if r.stats.Max == unbounded {
		max = "unlimited"
	}
	s := fmt.Sprintf("%q has no room for %s: workers %d (core %d, max %s), active %d, queued %d of %d",
		r.Executor(), task, r.stats.Workers, r.stats.Core, max, r.stats.Active, r.stats.Queued, r.task.e.capacity)
	if r.budget != nil {
		s += "; " + r.budget.Error()
	}
	return s
}

// refuse deals with the result of admitting t. If the executor was full, it
// returns a Rejection to apply once the lock is free. e.mu is held.
func (e *Executor) refuse(t *task, err error) *Rejection {
	e.countRefusal(err)
	if err != errFull {
		return nil
	}
	r := &Rejection{task: t, stats: e.stats()}
	if e.workers < e.max {
		r.budget = e.spawnErr
	}
	return r
}

// countRefusal counts a submission that came too late. e.mu is held.
func (e *Executor) countRefusal(err error) {
	if err == ErrShutdown {
		e.counts.rejected++
	}
}

// apply calls the policy, and settles the task if that left it unplaced.
func (r *Rejection) apply(ctx context.Context) (err error) {
	t, e := r.task, r.task.e
	returned := false
	defer func() {
		if !returned {
			err = engine.NewPanicError(recover())
		}
		e.lock()
		defer e.unlock()
		if r.gate != nil {
			r.gate.open(errHandled) // the policy may have left a goroutine waiting there
		}
		switch {
		case t.place != offered:
		case err == nil:
			e.discard(t)
		default:
			e.reject(t.entry(), err)
		}
	}()
	err = e.cfg.OnFull(ctx, r)
	returned = true
	return err
}

// reject lets go of en, which the policy has refused with err. e.mu is held.
func (e *Executor) reject(en entry, err error) {
	e.counts.rejected++
	e.observe(en.since) // Block may have held it
	if en.task != nil {
		e.settle(e.drop(en.task, err))
	} else {
		en.ctx.Release()
	}
}

// discard accepts t only to drop it. e.mu is held.
func (e *Executor) discard(t *task) {
	e.counts.accepted++
	e.skip(t.entry(), ErrDiscarded)
	e.settle(e.drop(t, ErrDiscarded))
}

var errHandled = errors.New("executor: nil Rejection, or one that a policy has dealt with already")

// handle calls fn with the lock held, if the task is still to be placed.
func (r *Rejection) handle(fn func(*Executor, *task) error) error {
	if r == nil || r.task == nil {
		return errHandled
	}
	t, e := r.task, r.task.e
	e.lock()
	defer e.unlock()
	if t.place != offered {
		return errHandled
	}
	if err := e.admissible(t.ctx); err != nil {
		return err
	}
	return fn(e, t)
}

// Abort refuses the task, with an error that matches [ErrRejected].
func Abort(ctx context.Context, r *Rejection) error {
	if r == nil || r.task == nil {
		return errHandled
	}
	return fmt.Errorf("%w: %v", ErrRejected, r)
}

// Discard drops the task. The submission succeeds, and the future fails with
// [ErrDiscarded].
func Discard(ctx context.Context, r *Rejection) error {
	return r.handle(func(e *Executor, t *task) error {
		e.discard(t)
		return nil
	})
}

// DiscardOldest makes room by discarding the task that has been queued longest,
// whatever its priority. If none is queued, it discards the new one. A periodic
// task loses only the one run.
func DiscardOldest(ctx context.Context, r *Rejection) error {
	return r.handle(func(e *Executor, t *task) error {
		if err := e.admit(t.entry(), false); err != errFull {
			return err
		}
		if e.queue.live == 0 {
			e.discard(t)
			return nil
		}
		en := e.queue.pop(true)
		switch old := en.task; {
		case old == nil:
			e.dropEntry(en, ErrDiscarded)
		case old.series != nil:
			e.skip(en, ErrDiscarded)
			e.move(old, running)
			old.series.begin(e.now())
			e.repeat(old, nil)
		default:
			e.settle(e.drop(old, ErrDiscarded))
		}
		return e.admit(t.entry(), true)
	})
}

// CallerRuns runs the task on the submitter, which slows it down to the
// executor's pace. The task's error or panic goes to its future, as usual,
// and termination waits for it. An Ordered executor refuses the task instead.
func CallerRuns(ctx context.Context, r *Rejection) error {
	run := false
	err := r.handle(func(e *Executor, t *task) error {
		if e.cfg.Ordered {
			return fmt.Errorf("%w, and is Ordered, so its caller may not run it", Abort(ctx, r))
		}
		if t.stage {
			return e.admit(t.entry(), true)
		}
		e.counts.accepted++
		e.move(t, running)
		if t.since == 0 {
			t.since = e.sample()
		}
		t.began = e.observe(t.since)
		e.visitors.enter()
		e.lent++
		run = true
		return nil
	})
	if run {
		r.task.runHere()
	}
	return err
}

// runHere runs t on a goroutine that is not acting as one of the workers.
func (t *task) runHere() {
	e, own := t.e, goroutine.CurrentLabels()
	var err error
	returned := false
	defer func() {
		if !returned {
			err = engine.NewPanicError(recover())
		}
		own.Apply()
		var n notice
		t.ended(&n, err)
		t.report(err)
		e.lock()
		defer e.unlock()
		e.lent--
		e.visitors.leave()
		e.post(&n)
		e.complete(t, err)
		if t.node != nil && t.node.Seize(err) {
			e.settle(t.node)
		}
	}()
	engine.Named(t.ctx.TaskLabels(), t.name).Set.Apply()
	err = t.job.run(t.ctx)
	returned = true
}

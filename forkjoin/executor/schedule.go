package executor

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/scheduler"
)

// After is [Submit] after a delay. The task is accepted at once, so when it is
// due it joins the queue even if that is full, and the policy is not asked.
// Tasks that are due together keep the order of their calls.
func After[T any](ctx context.Context, e *Executor, delay time.Duration, fn func(context.Context) (T, error), opts ...Option) (*forkjoin.Future[T], error) {
	j, err := newValueJob(ctx, e, fn, engine.PC(fn), opts)
	if err == nil {
		err = e.schedule(ctx, &j.task, delay)
	}
	return j.future(err)
}

// AtFixedRate runs fn after first, and then every period from that time on.
// Runs never overlap, start early or drift, and missed ones collapse into one.
//
// The future never succeeds. The series ends, and the future fails with the
// reason, when fn returns an error or panics, which is also logged; when the
// future is cancelled; when ctx ends; or when the executor is shut down.
// Cancel fails the future at once, and does not interrupt a run that has begun.
// A task that waits for the future never runs fn itself.
func (e *Executor) AtFixedRate(ctx context.Context, first, period time.Duration, fn func(context.Context) error, opts ...Option) (*forkjoin.Future[struct{}], error) {
	return e.periodic(ctx, first, &series{period: period, fixedRate: true}, fn, opts)
}

// WithFixedDelay is like [Executor.AtFixedRate], but waits for delay between
// the end of one run and the start of the next.
func (e *Executor) WithFixedDelay(ctx context.Context, first, delay time.Duration, fn func(context.Context) error, opts ...Option) (*forkjoin.Future[struct{}], error) {
	return e.periodic(ctx, first, &series{period: delay}, fn, opts)
}

func (e *Executor) periodic(ctx context.Context, first time.Duration, s *series, fn func(context.Context) error, opts []Option) (*forkjoin.Future[struct{}], error) {
	if s.period <= 0 {
		return nil, fmt.Errorf("executor: the period or delay between runs must be positive, not %v", s.period)
	}
	run := func(ctx context.Context) (struct{}, error) { return struct{}{}, fn(ctx) }
	j, err := newValueJob(ctx, e, run, engine.PC(fn), opts)
	if err == nil {
		j.task.details = &details{j.task.name, j.task.priority, s}
		err = e.schedule(ctx, &j.task, first)
	}
	return j.future(err)
}

// A series is the timetable of a periodic task. Each run counts as a task in
// the statistics. The task's node is ready while a run is queued, and otherwise
// pending until the last.
type series struct {
	period    time.Duration
	fixedRate bool
	due       time.Duration // of the current run; guarded by e.mu
}

// begin lets a run that starts now stand for all that are due.
func (s *series) begin(now time.Duration) {
	s.due += (now - s.due) / s.period * s.period
}

// later returns the time that comes d after t, or the end of time.
func later(t, d time.Duration) time.Duration {
	return t + min(max(d, 0), math.MaxInt64-t)
}

func (e *Executor) schedule(ctx context.Context, t *task, delay time.Duration) error {
	if err := e.lockToHold(ctx, t); err != nil {
		return err
	}
	defer e.unlock()
	if t.series != nil {
		e.series.PushBack(&t.inList)
	}
	e.delay(t, later(e.now(), delay))
	return nil
}

// delay accepts t, to be queued when it is due. e.mu is held.
func (e *Executor) delay(t *task, due time.Duration) {
	if t.series != nil {
		t.series.due = due
	}
	e.counts.accepted++
	t.place, t.since = delayed, 0
	e.delayed.push(t.entry(), int64(due))
	if d := due - e.now(); d > 0 {
		e.group.Watch(d)
	} else if e.delayed.first() == int64(due) {
		// Not by the monitor, for which the clock of a synctest bubble would have to move.
		go func() { e.group.Watch(e.tick()) }()
	}
}

// repeat schedules the next run of t, unless err or something else has ended
// the series. e.mu is held.
func (e *Executor) repeat(t *task, err error) {
	if err == nil {
		err = e.admissible(t.ctx)
	} else if err == t.ctx.Err() {
		err = scope.Error(t.ctx) // adds the cause
	}
	if err != nil || !t.node.Pending() {
		t.retire(err)
		if t.node.Seize(err) {
			e.settle(t.node)
		}
		return
	}
	from := t.series.due
	if !t.series.fixedRate {
		from = e.now()
	}
	e.delay(t, later(from, t.series.period))
}

// queueDue queues the tasks that are due, and returns how soon the next will be.
// e.mu is held.
func (e *Executor) queueDue() time.Duration {
	for now := e.now(); e.delayed.live > 0; {
		if due := time.Duration(e.delayed.first()); due > now {
			return due - now
		}
		e.assign(e.delayed.pop(false), true)
	}
	return scheduler.Never
}

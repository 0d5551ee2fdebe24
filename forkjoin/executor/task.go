package executor

import (
	"context"
	"errors"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
)

// A place says where a task is. It changes only under the executor's lock, so
// whoever moves a task to running or done is the only one to do so.
type place uint8

const (
	// Not accepted yet.
	offered  place = iota // with its submitter, or the policy
	upstream              // a stage whose input has not settled; in stages
	blocked               // its submitter waits at a gate

	// Accepted.
	delayed
	queued
	handed
	local  // in a worker's deque, and in inDeques
	popped // just taken from a backlog, by the holder of the lock

	running
	done
)

// A job is a task's function, with somewhere to put its value.
type job interface {
	run(context.Context) error

	// detach returns the function on its own.
	detach() func(context.Context) error

	// release drops the function, which a future would keep alive. It is called
	// with the task's outcome, and with e.mu held.
	release(error)
}

// A task is everything known of a submission. It is the body of its node.
type task struct {
	// Fixed.
	e *Executor
	*details
	pc     uintptr
	node   *engine.Node // the future, or just a deque's entry; may be nil
	silent bool         // nobody can read the node
	stage  bool

	// Guarded by e.mu, except that whoever is running the task may read them.
	place     place
	sweeps    uint8          // see futures
	ctx       *scope.Lasting // from when it is offered until it is done
	job       job
	since     stamp
	began     time.Duration // when it started, if since is sampled
	worker    *worker       // whose outermost task it is, while it runs
	watch     *scope.Watch  // on its context, if any
	inFutures list.Link[*task]
	inList    list.Link[*task] // in e.stages, e.inDeques or e.series
}

// details is what most tasks do without, and so share.
type details struct {
	name     string
	priority int
	series   *series
}

var noDetails = new(details)

// prepare fills in t, or returns why it cannot be submitted. If node is not
// nil, it becomes the task's future.
func (t *task) prepare(ctx context.Context, e *Executor, j job, pc uintptr, node *engine.Node, opts []Option) error {
	if e == nil || e.sched == nil {
		return errNilExecutor
	}
	if pc == 0 {
		return errNilFunc
	}
	if err := scope.Error(ctx); err != nil {
		return err
	}
	t.e, t.job, t.pc, t.node, t.silent = e, j, pc, node, node == nil
	t.inFutures.Value, t.inList.Value = t, t
	if t.details = noDetails; len(opts) > 0 {
		t.details = new(details)
	}
	for _, o := range opts {
		if o.named {
			t.name = o.name
		}
		if o.ranked {
			t.priority = o.priority
		}
	}
	if node != nil {
		node.Own(t, pc, t.name)
	}
	return nil
}

func (t *task) entry() entry { return entry{task: t, ctx: t.ctx, since: t.since} }

// Call runs the task on a worker.
func (t *task) Call(et *engine.Task) error {
	et.SetLabels(t.ctx.TaskLabels())
	if t.name != "" {
		et.SetName(t.name)
	}
	return t.job.run(t.ctx)
}

func (t *task) Release()             {}
func (t *task) Group() *engine.Group { return &t.e.group }
func (t *task) Inline() bool         { return !t.e.cfg.Ordered && t.series == nil }

func (t *task) EndsWith(ctx context.Context) bool {
	t.e.mu.Lock()
	own := t.ctx
	t.e.mu.Unlock()
	return own != nil && own.EndsWith(ctx)
}

func (t *task) Expired() bool {
	t.e.mu.Lock() // not unlock, which may need the lock that the caller holds
	defer t.e.mu.Unlock()
	return t.ctx == nil || t.stale() != nil
}

// Take claims the task for a worker that is waiting for it.
func (t *task) Take() bool {
	e := t.e
	e.lock()
	defer e.unlock()
	if t.place < queued || t.place >= running {
		return false
	}
	if err := t.stale(); err != nil {
		e.settle(e.drop(t, err))
		e.rebalance()
		return false
	}
	e.move(t, running)
	t.began = e.observe(t.since)
	t.node.Seize(nil)
	e.lent++
	e.rebalance()
	return true
}

// Withdraw fails the task unless it has started, or ends a series.
func (t *task) Withdraw(err error) bool {
	e := t.e
	e.lock()
	defer e.unlock()
	var n *engine.Node
	if t.place < running {
		n = e.drop(t, err)
		e.rebalance()
	} else if t.series != nil && t.node.Seize(err) {
		n = t.node // the run in progress will find the series over
	}
	e.settle(n)
	return n != nil
}

// Finish counts a task that ran with its own node. The worker is free before
// the future settles, so that whoever waits for one task and submits the next
// finds it idle.
func (t *task) Finish(err error) {
	t.node.SetErr(err)
	defer t.node.Settle()
	e, w, n := t.e, t.worker, new(notice)
	if w != nil {
		n = &w.notice
	}
	t.ended(n, err)
	t.report(err)
	e.lock()
	defer e.unlock()
	e.complete(t, err)
	if w != nil {
		t.worker = nil
		w.finish()
		e.rebalance()
	} else {
		e.lent--
		e.post(n)
	}
}

// report logs a panic that nobody reads, and an error that ends a series.
func (t *task) report(err error) {
	switch {
	case err == nil:
	case t.silent:
		t.e.logPanic(t.name, t.pc, err)
	case t.series != nil && !t.interrupted(err):
		t.e.group.Logger().Error("magpie: periodic task failed, and will not run again",
			"executor", t.e.group.Name(), "task", t.name, "site", engine.Site(t.pc), "error", err)
	default:
		t.e.group.LogUnreadPanics(err, t.name, t.pc)
	}
}

// interrupted reports whether err, from t, says only that its context ended.
func (t *task) interrupted(err error) bool {
	ended := t.ctx.Err()
	return ended != nil && errors.Is(err, ended)
}

func (e *Executor) logPanic(name string, pc uintptr, err error) {
	e.group.LogPanics(err, name, pc)
}

// complete counts a task that has run. e.mu is held.
func (e *Executor) complete(t *task, err error) {
	e.counts.ran(err)
	if t.series != nil {
		e.repeat(t, err)
	} else {
		t.retire(err)
	}
}

// move takes t out of wherever it waits, to be running or done. e.mu is held.
func (e *Executor) move(t *task, to place) {
	from := t.place
	t.place = to
	e.untrack(t)
	if t.series != nil {
		t.node.Unready()
	}
	switch from {
	case upstream:
		e.stages.Remove(&t.inList)
	case delayed:
		e.delayed.abandon()
	case queued:
		e.queue.abandon()
	case handed:
		e.handed.abandon()
	case local:
		e.inDeques.Remove(&t.inList)
		e.local--
	}
}

// drop fails t, which has not started, and returns its node, if it has one,
// for the caller to settle. e.mu is held.
func (e *Executor) drop(t *task, err error) *engine.Node {
	if t.place >= delayed {
		e.skip(t.entry(), err)
	}
	e.move(t, done)
	t.retire(err)
	if t.node == nil || !t.node.Seize(err) {
		return nil
	}
	return t.node
}

// dropEntry fails en, which has just been popped. e.mu is held.
func (e *Executor) dropEntry(en entry, err error) {
	if en.task != nil {
		e.settle(e.drop(en.task, err))
		return
	}
	e.skip(en, err)
	en.ctx.Release()
}

// retire lets go of everything that a finished task refers to. e.mu is held.
func (t *task) retire(err error) {
	if t.series != nil {
		t.e.series.Remove(&t.inList)
	}
	t.job.release(err)
	if t.watch != nil {
		t.e.watcher.Unfollow(t.watch, t.ctx.Base())
	}
	t.ctx.Release()
	t.place, t.job, t.ctx, t.watch = done, nil, nil, nil
}

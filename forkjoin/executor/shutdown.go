package executor

import (
	"context"
	"slices"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// Shutdown refuses new tasks and ends periodic ones. Those that are queued or
// delayed still run. It does not wait for them.
func (e *Executor) Shutdown() {
	e.lock()
	defer e.unlock()
	e.shutDown()
}

// shutDown stops admission. e.mu is held.
func (e *Executor) shutDown() {
	if e.state != open {
		return
	}
	e.state = shutDown
	ended := slices.Collect(e.stages.All())
	for t := range e.series.All() {
		if t.place < running { // a running one will find the executor shut down
			ended = append(ended, t)
		}
	}
	for _, t := range ended {
		e.settle(e.drop(t, ErrShutdown))
	}
	e.rebalance() // refuses the blocked submitters
}

// An Unstarted is a task that [Executor.ShutdownNow] dropped. Its future, if it
// had one, has failed with [ErrShutdown].
type Unstarted struct {
	Name     string
	Priority int
	Func     func(context.Context) error // its function, less any value

	// Context is what it was submitted with. If ShutdownNow has ended that, as it
	// does a running task's or a finished run's, it keeps only its values.
	Context context.Context
}

// SubmitTo submits the task to e, with its context, name and priority.
func (u Unstarted) SubmitTo(e *Executor) (*forkjoin.Future[struct{}], error) {
	if u.Func == nil {
		return nil, errNilFunc
	}
	run := func(ctx context.Context) (struct{}, error) { return struct{}{}, u.Func(ctx) }
	return Submit(u.Context, e, run, WithName(u.Name), WithPriority(u.Priority))
}

// ShutdownNow is [Executor.Shutdown], but starts nothing more, and cancels the
// contexts of running tasks with cause [ErrShutdown]. It returns the tasks that
// were queued, in order, and then those that were delayed, but no periodic ones.
func (e *Executor) ShutdownNow() []Unstarted {
	e.lock()
	defer e.unlock()
	if e.state == terminated {
		return nil
	}
	e.shutDown()
	var dropped []Unstarted
	var held []bool // the task was keeping a run's context from ending
	drop := func(en entry) {
		err := en.task.stale()
		if err == nil {
			u := Unstarted{Context: en.ctx.Base(), Func: detach(en.fn)}
			if t := en.task; t != nil {
				u.Name, u.Priority, u.Func = t.name, t.priority, t.job.detach()
			}
			held = append(held, scope.Of(u.Context) != nil && u.Context.Err() == nil)
			dropped, err = append(dropped, u), ErrShutdown
		}
		e.dropEntry(en, err)
	}
	for _, b := range []*backlog{&e.handed, &e.queue} {
		for b.live > 0 {
			drop(b.pop(false))
		}
	}
	for l := e.inDeques.Front(); l != nil; l = e.inDeques.Front() {
		drop(l.Value.entry())
	}
	for e.delayed.live > 0 {
		drop(e.delayed.pop(false))
	}
	e.stopper.Stop(ErrShutdown)
	for i, u := range dropped {
		if cause := context.Cause(u.Context); cause == ErrShutdown || held[i] && cause == context.Canceled {
			dropped[i].Context = context.WithoutCancel(u.Context)
		}
	}
	return dropped
}

// AwaitTermination waits until the executor is shut down, its tasks and
// calls of OnDone have finished and its workers have stopped, or until ctx ends.
// Called from one of its own tasks or from OnDone, it returns a [*forkjoin.DeadlockError].
func (e *Executor) AwaitTermination(ctx context.Context) error {
	if ctx == nil {
		return scope.ErrNil
	}
	if e.visiting() {
		return e.selfWait("OnDone, or a task under CallerRuns")
	}
	return e.group.AwaitStop(ctx)
}

// Close is [Executor.Shutdown], then [Executor.AwaitTermination].
func (e *Executor) Close() error {
	e.Shutdown()
	return e.AwaitTermination(context.Background())
}

// IsShutdown reports whether the executor refuses new tasks.
func (e *Executor) IsShutdown() bool {
	e.lock()
	defer e.unlock()
	return e.state != open
}

// IsTerminated reports whether AwaitTermination would return nil at once.
func (e *Executor) IsTerminated() bool { return e.group.Stopped() }

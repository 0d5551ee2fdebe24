package executor

import (
	"time"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/scheduler"
)

// A task with a future is dropped if its context ends before it starts. To be told
// of that costs more than the rest of a submission, and most tasks start long before.
// So whoever is about to run a task looks at its context, and the context is
// watched only once somebody waits for the task, or the task has itself waited long.

const (
	// A task is watched by the second sweep that finds it queued, so it outlives its
	// context by at most two of these.
	sweepEvery = 8 * time.Millisecond

	// watchBatch is the most tasks that a sweep watches without releasing the lock.
	watchBatch = 256

	// expireLimit is the most contexts that expire asks, so that the cost of a
	// refusal does not follow the length of the queue.
	expireLimit = 64
)

// futures lists the tasks that have one and need only a worker, oldest first. It is
// guarded by e.mu.
type futures struct {
	all    list.List[*task]
	young  *list.Link[*task] // the first that no sweep has watched, or nil
	sweeps uint8             // so far; it may wrap
	due    time.Duration     // of the next, or 0 if none is to come
}

// track adds t to e.futures, if it belongs there. e.mu is held.
func (e *Executor) track(t *task) {
	if t.silent {
		return
	}
	fs := &e.futures
	t.sweeps = fs.sweeps
	if fs.all.PushBack(&t.inFutures); fs.young == nil {
		fs.young = &t.inFutures
	}
	if fs.due == 0 {
		fs.due = e.now() + sweepEvery
		e.group.Watch(sweepEvery)
	}
}

// untrack undoes track, if that was called. e.mu is held.
func (e *Executor) untrack(t *task) {
	fs := &e.futures
	if fs.young == &t.inFutures {
		fs.young = fs.all.Next(fs.young)
	}
	fs.all.Remove(&t.inFutures)
}

// sweep watches the tasks that were queued at the last sweep, if it is time to. It
// returns how soon it next will be. e.mu is held before and after.
func (e *Executor) sweep() time.Duration {
	fs, now := &e.futures, e.now()
	if fs.due == 0 {
		return scheduler.Never
	} else if fs.due > now {
		return fs.due - now
	}
	for n := 1; fs.young != nil && fs.young.Value.sweeps != fs.sweeps; n++ {
		fs.young.Value.follow()
		if fs.young = fs.all.Next(fs.young); n%watchBatch == 0 {
			e.unlock()
			e.lock()
		}
	}
	if fs.sweeps++; fs.young == nil {
		fs.due = 0
		return scheduler.Never
	}
	fs.due = e.now() + sweepEvery
	return sweepEvery
}

// Watch is called when somebody is about to wait for t.
func (t *task) Watch() {
	t.e.lock()
	defer t.e.mu.Unlock() // not unlock, which may need a lock that the caller holds
	if t.place < running {
		t.follow()
	}
}

// follow has Expire called when t's context ends, until t retires. e.mu is held.
func (t *task) follow() {
	if ctx := t.ctx.Base(); t.watch == nil && ctx.Done() != nil {
		t.watch = new(scope.Watch)
		t.e.watcher.Follow(t.watch, ctx, t)
	}
}

// Expire drops t, whose context has ended, unless it has started.
func (t *task) Expire() {
	e := t.e
	e.lock()
	defer e.unlock()
	if t.place < running {
		e.settle(e.drop(t, scope.Error(t.ctx.Base())))
		e.rebalance()
	}
}

// stale returns why the accepted task t, which may be nil, must not start, or nil.
// e.mu is held.
func (t *task) stale() error {
	if t == nil || t.silent {
		return nil
	}
	return scope.Error(t.ctx.Base())
}

// expire makes room in a full queue for a submission that follows a cancellation.
// Package context offers no way to hear of one at once, so it asks the oldest
// tasks. e.mu is held.
func (e *Executor) expire() {
	all := &e.futures.all
	for l, asked := all.Front(), 0; l != nil && asked < expireLimit; asked++ {
		t := l.Value
		l = all.Next(l)
		if err := t.stale(); err != nil {
			e.settle(e.drop(t, err))
		}
	}
	e.feed()
}

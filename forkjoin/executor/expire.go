package executor

import (
	"time"
	"weak"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
)

// A task with a future is dropped if its context ends before it starts. To be told
// of that costs more than the rest of a submission, and most tasks start long before.
// So whoever is about to run a task looks at its context, and the context is
// watched only once somebody waits for the task, or the task has itself waited long.

const (
	// A task is watched at the second tick that finds it queued, so it outlives its
	// context by at most two of these.
	tickEvery = 8 * time.Millisecond

	// watchBatch is the most tasks that a tick watches without releasing the lock.
	watchBatch = 256

	// expireLimit is the most contexts that expire asks, so that the cost of a
	// refusal does not follow the length of the queue.
	expireLimit = 64
)

// futures lists the tasks that have one and need only a worker, oldest first. It is
// guarded by e.mu.
type futures struct {
	all     list.List[*task]
	young   *list.Link[*task] // the first that no tick has watched, or nil
	ticks   uint8             // so far; it may wrap
	ticking bool              // another is to come
	timer   *time.Timer
}

// track adds t to e.futures, if it belongs there. e.mu is held.
func (e *Executor) track(t *task) {
	if t.silent {
		return
	}
	fs := &e.futures
	t.tick = fs.ticks
	if fs.all.PushBack(&t.inFutures); fs.young == nil {
		fs.young = &t.inFutures
	}
	if !fs.ticking {
		fs.ticking = true
		e.askForTick()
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

func (e *Executor) askForTick() {
	if fs := &e.futures; fs.timer != nil {
		fs.timer.Reset(tickEvery)
	} else {
		ref := weak.Make(e) // Go may keep a timer long after Stop
		fs.timer = time.AfterFunc(tickEvery, func() {
			if e := ref.Value(); e != nil {
				e.watchOld()
			}
		})
	}
}

// watchOld watches the tasks that were queued at the last tick.
func (e *Executor) watchOld() {
	fs := &e.futures
	e.lock()
	defer e.unlock()
	for n := 1; fs.young != nil && fs.young.Value.tick != fs.ticks; n++ {
		fs.young.Value.follow()
		if fs.young = fs.all.Next(fs.young); n%watchBatch == 0 {
			e.unlock()
			e.lock()
		}
	}
	fs.ticks++
	if fs.ticking = fs.young != nil; fs.ticking {
		e.askForTick()
	}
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

package executor

import (
	"errors"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// Every function in this file is called with e.mu held.

// errFull is admit's way to say that the policy must decide.
var errFull = errors.New("executor: full")

// admit accepts en, or returns why not. If force is set, a full queue takes it
// all the same.
func (e *Executor) admit(en entry, force bool) error {
	if err := e.admissible(en.ctx); err != nil {
		return err
	}
	if !e.assign(en, force) {
		return errFull
	}
	e.counts.accepted++
	return nil
}

// admitLocal accepts t into the deque of w, the caller's worker.
func (e *Executor) admitLocal(t *task, w *engine.Worker) error {
	if err := e.admissible(t.ctx); err != nil {
		return err
	}
	e.counts.accepted++
	t.place, t.since = local, e.stampBehind(e.local)
	e.local++
	e.inDeques.PushBack(&t.inList)
	e.track(t)
	t.node.Ready()
	w.Push(t.node)
	return nil
}

// admissible returns why no task with ctx can be accepted, whatever the load.
func (e *Executor) admissible(ctx *scope.Lasting) error {
	if e.state != open {
		return ErrShutdown
	}
	return scope.Error(ctx.Base())
}

// assign gives en to a worker or the queue, and reports whether it could.
func (e *Executor) assign(en entry, force bool) bool {
	t := en.task
	hand := e.workers < max(e.core, 1) && e.spawn() || e.idle() > 0
	if !hand && e.queue.live >= e.capacity && !e.mayDefer(t) {
		if !force && en.since == 0 { // one that Block holds loses nothing by waiting
			e.expire()
		}
		hand = e.idle() > 0 || e.queue.live >= e.capacity && e.workers < e.max && e.spawn()
		if !hand && !force && e.queue.live >= e.capacity {
			return false
		}
	}
	switch {
	case en.since != 0: // it has been held by Block
	case hand:
		en.since = e.sample()
	default:
		en.since = e.stampBehind(e.queue.live)
	}
	if t != nil {
		awaitable := t.stage || t.place == popped // its future is out already
		e.readied = e.readied || !hand && awaitable
		t.since = en.since
		e.track(t)
		if t.node != nil {
			t.node.Ready()
		}
		if awaitable {
			t.node.Poke()
		}
	}
	if hand {
		e.hand(en)
	} else {
		e.enqueue(en)
	}
	return true
}

func (e *Executor) enqueue(en entry) {
	var rank int64
	if t := en.task; t != nil {
		t.place, rank = queued, int64(t.priority)
	}
	e.queue.push(en, ^rank) // reverses the order, and cannot overflow
}

func (e *Executor) hand(en entry) {
	if en.task != nil {
		en.task.place = handed
	}
	e.handed.push(en, 0)
	e.signal = true
}

// idle returns the number of workers that neither have a task nor are promised one.
func (e *Executor) idle() int { return min(e.workers, e.max) - e.busy - e.handed.live }

// spawn starts a worker, and reports whether the thread budget allowed it.
func (e *Executor) spawn() bool {
	if e.spawnErr = e.sched.Spawn(); e.spawnErr != nil {
		return false
	}
	e.workers++
	e.counts.peak = max(e.counts.peak, e.workers)
	return true
}

// rebalance follows anything that frees a worker or a place in the queue.
func (e *Executor) rebalance() {
	e.feed()
	for l := e.blocked.Front(); l != nil; l = e.blocked.Front() {
		err := e.admit(l.Value.entry, false)
		if err == errFull {
			return
		}
		l.Value.open(err)
	}
}

// feed hands queued tasks to idle workers, and to new ones where that is allowed.
func (e *Executor) feed() {
	for e.queue.live > 0 && (e.idle() > 0 || e.wantsWorker() && e.spawn()) {
		e.hand(e.queue.pop(false))
	}
}

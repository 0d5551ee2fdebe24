package executor

import (
	"context"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// A plain task is only a function: see entry. While every worker is busy, one
// that passes through a first-in, first-out queue changes nothing but the queue
// and two counts, so this file gives it a short way in and a short way out.

// executePlain reports whether it could accept fn without the policy.
func (e *Executor) executePlain(fn func(context.Context)) bool {
	e.lock()
	q := &e.queue
	// A queue with tasks in it means that no worker is idle or yet to start.
	if q.live > 0 && q.live < e.capacity && !q.ranked && e.state == open {
		q.fifo.push(entry{fn: fn, since: e.sample()})
		q.live++
		e.counts.accepted++
		e.mu.Unlock()
		return true
	}
	err := e.admit(entry{fn: fn}, false)
	e.unlock()
	return err == nil
}

// nextPlain counts the plain task that w has run and takes another, unless the
// next step needs Poll.
func (w *worker) nextPlain() bool {
	e := w.e
	e.lock()
	q := &e.queue
	if q.live == 0 || e.handed.live > 0 || e.workers > e.max || e.blocked.Front() != nil || q.fifo.peek().task != nil {
		e.mu.Unlock()
		return false
	}
	e.counts.completed++
	w.bare = q.fifo.popFront()
	q.live--
	q.sweep()
	e.observe(w.bare.since)
	w.more = q.live > 0
	e.mu.Unlock()
	return true
}

// bare is a worker as the body of its reusable node, for which nobody can wait.
type bare worker

func (b *bare) Call(et *engine.Task) error {
	if t := b.bare.task; t != nil {
		return t.Call(et)
	}
	et.SetLabels(b.labels)
	for ctx := b.e.base.ctx; ; {
		b.bare.fn(ctx)
		if !b.more || b.sched.Len() > 0 || !(*worker)(b).nextPlain() {
			return nil
		}
		b.Again(engine.PC(b.bare.fn), b.labels)
	}
}

func (b *bare) Finish(err error) {
	b.ran, b.err = true, err
	if t := b.bare.task; t != nil {
		t.report(err)
	} else if err != nil {
		b.e.logPanic("", engine.PC(b.bare.fn), err)
	}
}

func (b *bare) Group() *engine.Group { return &b.e.group }
func (*bare) Expired() bool          { return false }
func (*bare) Serial() uint64         { return 0 }
func (*bare) Release()               {}
func (*bare) Inline() bool           { return false }
func (*bare) Take() bool             { return false }
func (*bare) Withdraw(error) bool    { return false }
func (*bare) Deadline() time.Time    { return time.Time{} }

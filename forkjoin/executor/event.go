package executor

import (
	"context"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// An Event tells [Config.OnDone] what became of an accepted task.
type Event struct {
	Name    string // from WithName
	Started bool

	// Waited begins when the task is queued, or when Block begins to hold its
	// submitter, and ends when it starts or is dropped. A delay is no part of it.
	Waited, Ran time.Duration

	// Err is the task's error, its *forkjoin.PanicError, or why it never started.
	Err error
}

// A worker calls OnDone for the task that it has just served, so a slow OnDone
// slows the executor down and builds no backlog. Any other task ends on a
// goroutine that is in the middle of something else, which OnDone must not block,
// re-enter or end with Goexit. Its notice is posted, for a courier to deliver.

// A notice is a call of OnDone that is yet to be made.
type notice struct {
	ctx context.Context
	Event
}

// describe fills in the zero notice n for en, whose wait ended at the given time.
// Notices go by pointer, since copying one costs as much as reading the clock.
func (n *notice) describe(en *entry, waitEnd time.Duration, err error) {
	n.ctx, n.Err = en.ctx.Base(), err
	if en.since != 0 {
		n.Waited = waitEnd - en.since.time()
	}
	if t := en.task; t != nil {
		n.Name = t.name
	}
}

// ran fills in n for en, which began at the given time and has just ended with err.
func (e *Executor) ran(n *notice, en *entry, began time.Duration, err error) {
	n.Started, n.Ran = true, e.now()-began
	n.describe(en, began, err)
}

// ended fills in n for t, which has just ended with err, if there is an OnDone.
func (t *task) ended(n *notice, err error) {
	if t.e.cfg.OnDone != nil {
		t.e.ran(n, &entry{task: t, ctx: t.ctx, since: t.since}, t.began, err)
	}
}

// skip counts an accepted task that will never start. e.mu is held.
func (e *Executor) skip(en entry, err error) {
	if err == ErrDiscarded {
		e.counts.discarded++
	} else {
		e.counts.cancelled++
	}
	e.notifySkipped(&en, err)
}

// notifySkipped ends the wait of en, which will never start. e.mu is held.
func (e *Executor) notifySkipped(en *entry, err error) {
	var n notice
	n.describe(en, e.observe(en.since), err)
	e.post(&n)
}

// deliver calls OnDone, logs a panic or Goexit in it, and clears n.
func (e *Executor) deliver(n *notice) {
	returned := false
	defer func() {
		if !returned {
			e.group.Logger().Error("magpie: OnDone panicked",
				"executor", e.group.Name(), "task", n.Name, "error", engine.NewPanicError(recover()))
		}
		*n = notice{}
	}()
	e.cfg.OnDone(n.ctx, n.Event)
	returned = true
}

// courierLoad is how many waiting notices call for one more courier. Adding
// couriers keeps the mail short when OnDone is slower than tasks are dropped.
const courierLoad = 1024

// mail holds the posted notices. It is guarded by e.mu.
type mail struct {
	notices  fifo[notice]
	waiting  int
	couriers int
	courier  func() // made once, so that starting one allocates nothing
}

// post has a courier deliver n, if there is an OnDone. e.mu is held.
func (e *Executor) post(n *notice) {
	if e.cfg.OnDone == nil {
		return
	}
	m := &e.mail
	m.notices.push(*n)
	if m.waiting++; m.waiting > m.couriers*courierLoad {
		m.couriers++
		go m.courier()
	}
}

// courier delivers notices until none is left.
func (e *Executor) courier() {
	m := &e.mail
	e.lock()
	e.visitors.enter()
	e.unlock()
	defer func() {
		e.lock()
		defer e.unlock()
		e.visitors.leave()
		if m.waiting > 0 { // posted since the last look, or left by Goexit
			go m.courier()
		} else {
			m.couriers--
		}
	}()
	for {
		e.lock()
		if m.waiting == 0 {
			e.unlock()
			return
		}
		m.waiting--
		n := m.notices.popFront()
		e.unlock()
		e.deliver(&n)
	}
}

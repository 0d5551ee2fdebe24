package executor

// While tasks are queued, every worker is busy and none can be added for less than
// a full queue. So a call that joins the queue, or leaves it for a worker that has
// just finished another, changes nothing but the queue and some counts. These two
// steps are admit and take with that known, and need none of unlock's work.

// joinQueue accepts the call en behind other tasks, and reports whether it could.
// e.mu is held.
func (e *Executor) joinQueue(en entry) bool {
	q := &e.queue
	if q.live == 0 || q.live >= e.capacity || e.state != open {
		return false
	}
	e.counts.accepted++
	en.since = e.sample()
	q.push(en, ^0)
	return true
}

// takeQueued counts the call that w has run and gives it the next, and reports
// whether it could. e.mu is held.
func (w *worker) takeQueued() bool {
	e, q, done := w.e, &w.e.queue, w.current.ctx
	if q.live == 0 || w.current.fn == nil || e.local+e.counts.blocked > 0 || e.workers > e.max {
		return false
	}
	from := q
	if e.handed.live > 0 {
		from = &e.handed
	}
	if from.next().fn == nil {
		return false
	}
	e.counts.ran(w.err)
	if w.current = from.pop(false); from != q {
		// The worker that it was meant for is on its way, and needs no other signal.
		e.hand(q.pop(false))
		e.signal = false
	}
	w.began, w.due, w.more = e.observe(w.current.since), true, q.live > 0
	done.Release()
	return true
}

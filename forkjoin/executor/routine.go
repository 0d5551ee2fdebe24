package executor

import "github.com/magpie/magpie/forkjoin/internal/engine"

// routine is a worker as the job of its reusable node, for which nobody can wait.
// It runs the tasks that have no node of their own, and calls OnDone, which so
// waits as a task does: it runs what it waits for, and hears of a deadlock.
type routine struct {
	engine.Unqueued
	engine.NoJob
	w *worker
}

// Call goes on from task to task for as long as they need no other node.
func (r *routine) Call(et *engine.Task) error {
	w := r.w
	for {
		if w.due {
			w.ended(w.call(et))
		}
		if w.notice.ctx != nil {
			w.announce()
		}
		// The scheduler gives a deque its turn, and sees to a worker with no task.
		if !w.more || w.sched.Len() > 0 || !w.proceed() {
			return nil
		}
	}
}

// Finish hears of a task's panic or Goexit. OnDone's has been logged.
func (r *routine) Finish(err error) {
	if r.w.due {
		r.w.ended(err)
	}
}

// call runs w.current.
func (w *worker) call(et *engine.Task) error {
	en := &w.current
	if t := en.task; t != nil {
		w.Again(t.pc, t.node) // a series waits for its runs
		return t.Call(et)
	}
	w.Again(engine.PC(en.fn), nil)
	et.SetLabels(en.ctx.TaskLabels())
	en.fn(en.ctx)
	return nil
}

// ended records the outcome of w.current, to be counted when the worker next takes
// the lock, which halves the locking.
func (w *worker) ended(err error) {
	w.due, w.err = false, err
	e, en := w.e, &w.current
	if e.cfg.OnDone != nil {
		e.ran(&w.notice, en, w.began, err)
	}
	if t := en.task; t != nil {
		t.report(err)
	} else if err != nil {
		e.logPanic("", engine.PC(en.fn), err)
	}
}

// announce calls OnDone for the task that w has just run.
func (w *worker) announce() {
	w.Again(w.e.onDonePC, nil)
	w.e.deliver(&w.notice)
}

// proceed is Poll for a worker that is in its routine. It reports whether the
// next task is one for the routine.
func (w *worker) proceed() bool {
	e := w.e
	e.lock()
	if w.takeQueued() {
		e.mu.Unlock()
		return true
	}
	w.free()
	if e.workers <= e.max {
		w.take()
	}
	e.unlock()
	if w.due {
		w.next = nil
	}
	return w.due
}

package engine

import "github.com/magpie/magpie/internal/goroutine"

// Under the race detector, a Task that is used by any function but its own panics.

// check panics, under the race detector, unless t belongs to the function now
// running on the calling goroutine.
func (t *Task) check() {
	if checked && !t.runs() && !t.Checking() {
		panic(errWrongTask)
	}
}

// runs reports whether t is the running task of the caller's thread.
func (t *Task) runs() bool {
	th := t.w.active.Load()
	return th != nil && th.top.Load() == t && th.id == goroutine.Self()
}

// running returns t or its twin, whichever is running.
func (t *Task) running() *Task {
	if f := t.frame; f != nil && f.state == second {
		return &f.tasks[1]
	}
	return t
}

// activate records, for check, that t's function is the one running.
func (t *Task) activate() {
	if checked {
		t.w.thread.top.Store(t)
	}
}

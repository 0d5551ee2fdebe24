package executor

import (
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/goroutine"
)

// visitors counts the calls that termination waits for and that no worker makes: a
// task under CallerRuns, and a courier. The wait graph cannot see them, so this keeps
// them from waiting for their own end. It is guarded by e.mu.
type visitors map[goroutine.ID]int

// enter records that the caller begins such a call. leave must follow.
func (vs visitors) enter() { vs[goroutine.Self()]++ }

func (vs visitors) leave() {
	id := goroutine.Self()
	if vs[id]--; vs[id] == 0 {
		delete(vs, id)
	}
}

// visiting reports whether the caller is one of e's visitors.
func (e *Executor) visiting() bool {
	e.lock()
	defer e.unlock()
	return e.visitors[goroutine.Self()] > 0
}

// selfWait returns the error for a caller, described by site, that e waits for
// and that would wait for e.
func (e *Executor) selfWait(site string) error {
	return &forkjoin.DeadlockError{Cycle: []forkjoin.TaskInfo{{Pool: e.group.Name(), Site: site}}}
}

package executor

import (
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/osthread"
)

// guests counts, by goroutine, the calls that termination waits for but that no
// worker makes: tasks under CallerRuns, and couriers. The wait graph cannot see
// them, so this is what keeps one from waiting for its own end.
type guests map[int64]int

func goroutineID() int64 { return osthread.GoroutineID() }

func (g guests) enter(id int64) { g[id]++ }

func (g guests) leave(id int64) {
	if g[id]--; g[id] == 0 {
		delete(g, id)
	}
}

// calledByGuest reports whether the caller is one of e's guests.
func (e *Executor) calledByGuest() bool {
	id := goroutineID()
	e.lock()
	defer e.unlock()
	return e.guests[id] > 0
}

// selfWait returns the error for a caller, described by site, that e waits for
// and that would wait for e.
func (e *Executor) selfWait(site string) error {
	return &forkjoin.DeadlockError{Cycle: []forkjoin.TaskInfo{{Pool: e.group.Name(), Site: site}}}
}

package executor

import (
	"runtime"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// Termination waits for two kinds of call that no worker makes: a task under
// CallerRuns, and a courier. The wait graph cannot see them, so this file keeps
// them from waiting for their own end.
//
// Reading a goroutine's id would make CallerRuns ten times dearer. Instead such a
// call spells its executor's badge, in binary, in frames of its own stack, and
// only AwaitTermination pays to read them.

// badges counts the executors that have needed one, so most need few frames.
var badges atomic.Uint64

// issueBadge makes sure that e has a badge, which never changes. e.mu is held.
func (e *Executor) issueBadge() {
	if e.badge == 0 {
		e.badge = badges.Add(1)
	}
}

// withBadge calls fn with the badge of e, which has one, on its stack.
//
//go:noinline
func (e *Executor) withBadge(fn func()) { spell(e.badge, fn) }

// spell calls fn beneath a frame for each of the bits, the lowest outermost.
func spell(bits uint64, fn func()) {
	switch {
	case bits == 0:
		fn()
	case bits&1 == 0:
		badgeZero(bits>>1, fn)
	default:
		badgeOne(bits>>1, fn)
	}
}

//go:noinline
func badgeZero(rest uint64, fn func()) { spell(rest, fn) }

//go:noinline
func badgeOne(rest uint64, fn func()) { spell(rest, fn) }

// wearsBadge reports whether the caller is within a call of e.withBadge.
func (e *Executor) wearsBadge() bool {
	e.lock()
	badge := e.badge
	e.unlock()
	if badge == 0 {
		return false
	}
	pcs := make([]uintptr, 64)
	n := runtime.Callers(0, pcs)
	for ; n == len(pcs); n = runtime.Callers(0, pcs) {
		pcs = make([]uintptr, 2*n)
	}
	var bits uint64
	for frames, more := runtime.CallersFrames(pcs[:n]), true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); f.Func == nil {
			continue // inlined, so its Entry is its caller's
		}
		switch f.Entry {
		case engine.PC(badgeZero):
			bits <<= 1
		case engine.PC(badgeOne):
			bits = bits<<1 | 1
		case engine.PC((*Executor).withBadge):
			if bits == badge {
				return true
			}
			bits = 0
		}
	}
	return false
}

// selfWait returns the error for a caller, described by site, that e waits for
// and that would wait for e.
func (e *Executor) selfWait(site string) error {
	return &forkjoin.DeadlockError{Cycle: []forkjoin.TaskInfo{{Pool: e.group.Name(), Site: site}}}
}

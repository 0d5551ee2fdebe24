package scheduler

import (
	"cmp"
	"runtime"
	"strconv"
	"unicode/utf8"

	"github.com/magpie/magpie/internal/osthread"
)

// guardLocks is how many calls of runtime.UnlockOSThread too many it takes for tasks to
// let other goroutines onto a thread that is pinned or has run a hook.
const guardLocks = 1024

// dressThread names and pins the calling thread, which is locked. The function
// that it returns restores and unlocks the thread. If that fails, or a hook may
// have changed the thread, it leaves it locked, for Go to destroy.
func (w *Worker[J]) dressThread() (restore func()) {
	s := w.s
	var undos []func() error
	if undo, err := osthread.SetName(threadName(s.cfg.Name, w.index)); err == nil {
		undos = append(undos, undo)
	}
	if s.cpus != nil {
		if undo, err := osthread.Pin(s, s.cpus); err == nil {
			undos = append(undos, undo)
		} else if !w.report(pinError(err)) {
			s.logger().Error("magpie: worker runs unpinned", "pool", s.cfg.Name, "worker", w.index, "error", err)
		}
	}
	extra := 0
	if s.cfg.Threads.custom() {
		extra = guardLocks
	}
	for range extra {
		runtime.LockOSThread()
	}
	return func() {
		reusable := !s.cfg.Threads.hooked()
		for _, undo := range undos {
			if undo() != nil {
				reusable = false
			}
		}
		if reusable {
			for range 1 + extra {
				runtime.UnlockOSThread()
			}
		}
	}
}

// threadName returns "pool/index", with as many of the pool's characters as fit.
func threadName(pool string, index int) string {
	pool, suffix := cmp.Or(pool, "magpie"), "/"+strconv.Itoa(index)
	for len(pool)+len(suffix) > osthread.MaxName {
		_, last := utf8.DecodeLastRuneInString(pool)
		pool = pool[:len(pool)-last]
	}
	return pool + suffix
}

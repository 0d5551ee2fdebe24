package check

import (
	"runtime"

	"github.com/magpie/magpie/internal/osthread"
)

// maxLocked is the most pieces of a scheduler that have threads at once. The rest go
// without, since any number may be suspended.
const maxLocked = 32

// run does the work of p, on its new goroutine. That stands for a worker's, so it may
// be locked to a thread as that is.
func (p *Piece) run(w Work) {
	s := p.s
	if s.Lock && !w.Unlocked && osthread.CanLock {
		defer s.countLocked(-1)
		if s.countLocked(1) <= maxLocked {
			onALockedThread_IterPullMustNotCrossTasks(p, w)
			return
		}
	}
	w.Run(p)
}

func (s *Scheduler) countLocked(n int32) int32 {
	Hide()
	defer Show()
	return s.locked.Add(n)
}

// Go ends the process if an iter.Pull iterator is called in another thread-lock state
// than it was made in. Nothing can recover from that or add to its message, but it prints
// the stack. So the name of this function is the explanation.
//
//lint:ignore ST1003 the name is a message
func onALockedThread_IterPullMustNotCrossTasks(p *Piece, w Work) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	w.Run(p)
}

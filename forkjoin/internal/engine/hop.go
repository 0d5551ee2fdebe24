package engine

import (
	"runtime"

	"github.com/magpie/magpie/forkjoin/internal/caller"
	"github.com/magpie/magpie/internal/osthread"
)

// In a chain of waits, each task runs on the stack of the one before. So every so
// many go on a new goroutine, while the last one sleeps.
const (
	// maxNested keeps a stack well under Go's limit, at which the process dies.
	maxNested = 1 << 16

	// Get identifies an Unlocked worker by walking its stack, so a chain on one
	// goroutine would take quadratic time. maxNestedUnlocked trades that against
	// the cost of a goroutine. It was set by siblings that Get one another.
	maxNestedUnlocked = 4
)

// execNested is exec for a link of such a chain.
func (w *Worker) execNested(n, below *Node) {
	th := w.thread
	th.nested++
	defer func() { th.nested-- }()
	if th.nested%maxNested != 0 && (th.locked || th.nested%maxNestedUnlocked != 0) {
		w.exec(n, below)
	} else if !w.hop(n, below) {
		runtime.Goexit() // as if n had run here
	}
}

// hop is exec on a new goroutine. It reports false if that called Goexit.
func (w *Worker) hop(n, below *Node) bool {
	th := w.thread
	id, locked := th.id, th.locked
	returned := make(chan bool)
	go func() {
		ok := false
		defer func() { returned <- ok }()
		lock := locked && osthread.Acquire(1)
		if lock {
			defer osthread.Release(1)
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
		}
		th.move(caller.Self(lock), lock)
		defer th.move(id, locked)
		caller.Findable(func() { w.exec(n, below) })
		ok = true
	}()
	return <-returned
}

// move registers th under another goroutine's id.
func (th *thread) move(id caller.ID, locked bool) {
	th.setBusy(false)
	threads.Remove(th.id)
	th.id, th.locked = id, locked
	th.shown.setID(int64(id))
	threads.Add(id, th)
	th.setBusy(true)
}

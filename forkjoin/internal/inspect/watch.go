package inspect

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/scheduler"
)

// A group's monitor ends its rounds, keeps a coarse clock, and looks for a stall after a
// round in which no task started. That begins with the first task, and stops at the
// first such round that finds every worker idle.

const (
	// Round is how long a round lasts while tasks start or are queued. It is the
	// error in their ages, and trades that against ticks of the monitor.
	Round = 100 * time.Millisecond

	// watching is cleared by the explorer, whose searches the rounds would only widen.
	watching = true
)

// A watch is an entry's rounds and clock. Its times are the scheduler's plus one, so that
// they are never 0.
type watch struct {
	// Written under mu.
	brisk atomic.Bool  // the round will end on time
	clock atomic.Int64 // when it began

	mu      sync.Mutex    // taken after any other lock but the monitor's
	due     time.Duration // of the next look, or 0
	started bool          // a task has, in this round
	stopped bool
}

// now reads the clock. It returns 0 if the caller has another than the group's: one of the
// two is in a testing/synctest bubble.
func (e *Entry) now() time.Duration {
	if bubble.Inside() != e.group.Bubbled() {
		return 0
	}
	return e.group.Scheduler().Now() + 1
}

// Queued is called when work has to wait for a worker. It returns the time, which
// may be a round behind, or 0.
func (e *Entry) Queued() time.Duration {
	if e.watch.brisk.Load() {
		return time.Duration(e.watch.clock.Load())
	}
	return e.wake(false)
}

// wake makes sure that the round ends on time, and returns the time or 0.
func (e *Entry) wake(started bool) time.Duration {
	if !watching {
		return 1
	}
	w := &e.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	now := e.now()
	if w.started = w.started || started; now != 0 && !w.brisk.Load() {
		if w.beginRound(now); !w.stopped {
			e.group.Watch(Round)
		}
	}
	return now
}

// beginRound needs w.mu.
func (w *watch) beginRound(now time.Duration) {
	w.clock.Store(int64(now))
	w.brisk.Store(true)
	w.due = now + Round
}

// Tick is the entry's part of each tick of its group's monitor. It returns how soon it
// needs the next.
func (e *Entry) Tick() time.Duration {
	w := &e.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	now := e.now()
	if !w.stopped && w.due != 0 && w.due <= now {
		e.endRound(now)
	}
	if w.stopped || w.due == 0 {
		return scheduler.Never
	}
	return w.due - now
}

// endRound is called with e.watch.mu held, and lets go of it meanwhile.
func (e *Entry) endRound(now time.Duration) {
	w := &e.watch
	started := w.started
	w.started, w.due = false, 0
	// From here on, any worker's next task calls wake, which begins a round if this does not.
	e.group.NextRound()
	if w.brisk.Store(false); started {
		w.beginRound(now)
	}
	w.mu.Unlock()
	busy, suspected := false, false
	if started {
		e.stall.dismiss()
	} else {
		busy, suspected = e.examine(now)
	}
	w.mu.Lock()

	delay := probeEvery
	if e.group.Bubbled() && !suspected { // double it while nothing happens, until it is time to give up
		delay = max(delay, now-time.Duration(w.clock.Load()))
	}
	if busy && delay < bubble.MaxQuiet && !w.brisk.Load() {
		w.due = now + delay
	}
}

func (w *watch) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
}

package inspect

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/bubble"
)

// One timer for each group ends its rounds, keeps a coarse clock, and looks for a
// stall after a round in which no task started. It starts with the first task, and
// stops at the first such round that finds every worker idle.

const (
	// Round is how long a round lasts while tasks start or are queued. It is the
	// error in their ages, and trades that against wake-ups of the timer.
	Round = 100 * time.Millisecond

	// watching is cleared by the explorer, whose searches the timer would only widen.
	watching = true
)

// A watch is an entry's timer and clock. Its times count from origin, and are
// never 0.
type watch struct {
	bubbled bool // fixed

	// Written under mu.
	brisk atomic.Bool  // the timer will fire within a round
	clock atomic.Int64 // when it was last set to

	mu      sync.Mutex // taken after any other lock
	origin  time.Time
	timer   *time.Timer
	target  *atomic.Pointer[Entry] // of the timer, which Go may keep long after Stop
	started bool                   // a task has, in this round
	stopped bool
}

func (w *watch) foreign() bool { return bubble.Inside() != w.bubbled }

// now reads the clock. It returns 0 if the caller has another than the group's,
// and so must leave the timer alone. w.mu is held.
func (w *watch) now() time.Duration {
	if w.foreign() {
		return 0
	}
	if w.origin.IsZero() {
		w.origin = time.Now().Add(-1)
	}
	return time.Since(w.origin)
}

// Foreign reports whether the caller has another clock than the group's: one of the
// two is in a testing/synctest bubble.
func (e *Entry) Foreign() bool { return e.watch.foreign() }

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
	now := w.now()
	if w.started = w.started || started; now != 0 && !w.brisk.Load() {
		e.beginRound(now)
	}
	return now
}

// beginRound and arm set the timer. e.watch.mu is held.
func (e *Entry) beginRound(now time.Duration) {
	e.watch.clock.Store(int64(now))
	e.watch.brisk.Store(true)
	e.arm(Round)
}

func (e *Entry) arm(d time.Duration) {
	switch w := &e.watch; {
	case w.stopped:
	case w.timer == nil:
		target := new(atomic.Pointer[Entry])
		target.Store(e)
		w.target, w.timer = target, time.AfterFunc(d, func() {
			if e := target.Load(); e != nil {
				e.tick()
			}
		})
	default:
		w.timer.Reset(d)
	}
}

func (e *Entry) tick() {
	w := &e.watch
	w.mu.Lock()
	now, started := w.now(), w.started
	w.started = false
	// From here on, any worker's next task calls wake, which sets the timer if
	// this does not.
	e.group.NextRound()
	if started {
		e.beginRound(now)
	} else {
		w.brisk.Store(false)
	}
	w.mu.Unlock()
	if started {
		e.stall.dismiss()
		return
	}

	busy, suspected := e.examine(now)
	delay := probeEvery
	if w.bubbled && !suspected { // double it while nothing happens, until it is time to give up
		delay = max(delay, now-time.Duration(w.clock.Load()))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if busy && delay < bubble.MaxQuiet && !w.brisk.Load() {
		e.arm(delay)
	}
}

func (w *watch) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped = true; w.timer != nil {
		w.timer.Stop()
		w.target.Store(nil)
	}
}

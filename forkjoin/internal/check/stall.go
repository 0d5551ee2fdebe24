package check

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A piece that has the turn, and keeps others waiting, has stalled if it is blocked or
// is spinning until another has run. A time limit alone would make the order depend on
// the machine. Go says only how many goroutines are running or runnable, so the proof
// of a block is that none is. While something else keeps the process busy there is no
// proof, and only time is left.

// An Activity is what the goroutines of the whole process are doing, but for the one
// that asks.
type Activity uint8

const (
	Busy Activity = iota // one has a processor, or wants one
	Away                 // none does, but one is in a system call or cgo, or may be waiting for the collector
	Idle
)

// A Patience is what the schedulers of one test have learnt of it. They are slow to set
// a piece loose until one has stalled, since the order is then past replaying anyway.
// The zero Patience is ready.
type Patience struct{ first, others temper }

// A temper says how some pieces have stalled. It is used only while hidden.
type temper struct{ blocked, overran atomic.Bool }

const (
	tick = 500 * time.Microsecond

	// A look lasts this long, unless it finds nobody busy. Go counts as busy the thread
	// that it sends to search for work whenever a goroutine, such as the looker, wakes.
	glance = 50 * time.Microsecond

	// A piece is blocked once this many more looks have found nobody busy than somebody.
	// One is not enough, since the counts are not of one moment. It takes far more if the
	// piece may be away, or locked to a thread: Go counts it nowhere while the operating
	// system is waking that.
	sureLooks, doubtfulLooks = 5, 150

	// A piece overruns a turn that lasts this long, at first and once one has.
	longTurn, shortTurn = time.Second, 20 * time.Millisecond

	// A tick counts for no more than this, so that a process that was suspended does
	// not take the piece for stalled.
	longestTick = 10 * time.Millisecond

	// After habit stalls, to be quick, a piece is set loose after hurriedTurn without a
	// look. Past hurriedLoose of them, it takes another stall to double their number.
	habit        = 4
	hurriedTurn  = 200 * time.Microsecond
	hurriedLoose = 8
)

// A watch decides when the running piece has stalled, and must be set loose.
type watch struct {
	alarm chan struct{} // to the clock
	rung  chan Activity // and back, a tick later
	set   bool          // an alarm has yet to ring
	clock sync.WaitGroup

	stalls int // of pieces other than the first
	credit int // pieces that may yet be set loose without a look
}

// receive returns the next request, or false if the running piece has stalled.
func (s *Scheduler) receive() (request, bool) {
	w := &s.watch
	if s.running == nil || len(s.ready.pieces)+s.waits.nParked+s.nEnded == 0 {
		return <-s.requests, true // it keeps nobody waiting
	}
	if w.stalls >= habit && (s.loose < hurriedLoose || w.credit > 0) {
		for start := time.Now(); len(s.requests) == 0; runtime.Gosched() {
			if time.Since(start) > hurriedTurn {
				w.credit = max(w.credit-1, 0)
				return request{}, false
			}
		}
		return <-s.requests, true
	}
	turn := turn{temper: &s.Patience.others, locked: s.Lock}
	if s.running == s.first {
		turn.temper, turn.locked = &s.Patience.first, false
	}
	for {
		stale, start := w.set, time.Now() // an earlier turn's alarm tells nothing of this one
		if !w.set {
			w.set = true
			w.alarm <- struct{}{}
		}
		select {
		case r := <-s.requests:
			return r, true
		case a := <-w.rung:
			if w.set = false; stale || len(s.requests) > 0 || !turn.stalled(a, time.Since(start)) {
				continue
			}
		}
		if s.running != s.first {
			w.stalls++
			w.credit = s.loose
		}
		return request{}, false
	}
}

// A turn is what has been seen since the running piece's last request.
type turn struct {
	*temper
	locked bool // the piece may have a thread of its own
	still  int  // looks that found nobody busy, less the others
	length time.Duration
}

// stalled adds a look, which came the given time after the last, and reports whether
// the piece has stalled.
func (t *turn) stalled(a Activity, elapsed time.Duration) bool {
	if a == Busy {
		t.still = max(t.still-1, 0)
	} else if t.still++; t.blocked.Load() || t.still >= doubtfulLooks || t.still >= sureLooks && a == Idle && !t.locked {
		t.blocked.Store(true)
		return true
	}
	if t.length += min(elapsed, longestTick); t.length >= longTurn || t.length >= shortTurn && t.overran.Load() {
		t.overran.Store(true)
		return true
	}
	return false
}

// start starts the watch's clock, which runs until alarm is closed. A time.Timer, or a
// look by the scheduler, would pass all that it has seen to the users of other timers
// or of Go's metrics.
func (w *watch) start(look func() Activity) {
	alarm, rung := make(chan struct{}, 1), make(chan Activity, 1)
	w.alarm, w.rung = alarm, rung
	w.clock.Go(func() {
		Hide()
		defer Show()
		for range alarm {
			time.Sleep(tick)
			Show() // the metrics are plain memory under a lock
			a := look()
			for start := time.Now(); a == Busy && time.Since(start) < glance; {
				a = look()
			}
			Hide()
			rung <- a
		}
	})
}

func (w *watch) stop() {
	close(w.alarm)
	w.clock.Wait()
}

package check

import (
	"runtime"
	"sync"
	"time"
)

// A watch decides when the running piece has stalled, and must be set loose.
//
// A time limit alone would make the order depend on the machine. So the watch
// reads the goroutine's state from a dump of all stacks. That stops the world and
// takes time for each goroutine, which sets how often it may look.
type watch struct {
	alarm, rung chan struct{} // to the clock and, a tick later, back
	set         bool          // an alarm has yet to ring
	clock       sync.WaitGroup

	dump   []byte
	rest   time.Duration // between looks, at least
	stalls int           // of pieces other than the first
	paused time.Duration // roughly, how long pieces have been seen to pause
	credit int           // pieces that may yet be set loose without a look
}

const (
	tick        = 500 * time.Microsecond
	longestRest = 50 * time.Millisecond

	// A tick counts for no more than this, so that a process that was suspended does
	// not take the piece for stalled.
	longestTick = 10 * time.Millisecond

	// A piece that sleeps or wants a lock may go on unaided, and keep the order. But
	// a loop of short sleeps should not take their sum.
	pausedLimit = 20 * time.Millisecond
	pausedTotal = 200 * time.Millisecond

	// A piece that computes for this long may be spinning until another has run.
	busyLimit = time.Second

	// After habit stalls the order is past replaying. To be quick, a piece is then
	// set loose after hurriedLimit without a look. Past hurriedLoose of them, it
	// takes a look that finds another stall to double their number.
	habit        = 4
	hurriedLimit = 200 * time.Microsecond
	hurriedLoose = 8
)

// receive returns the next request, or false if the running piece has stalled.
func (s *Scheduler) receive() (request, bool) {
	w := &s.watch
	if s.running == nil || len(s.ready.pieces)+s.waits.nParked+s.nEnded == 0 {
		return <-s.requests, true // it keeps nobody waiting
	}
	if w.stalls >= habit && (s.loose < hurriedLoose || w.credit > 0) {
		for start := time.Now(); len(s.requests) == 0; runtime.Gosched() {
			if time.Since(start) > hurriedLimit {
				w.credit = max(w.credit-1, 0)
				return request{}, false
			}
		}
		return <-s.requests, true
	}
	var waited time.Duration
	for look, last := max(tick, w.rest), time.Now(); ; {
		if !w.set {
			w.set = true
			w.alarm <- struct{}{}
		}
		select {
		case r := <-s.requests:
			return r, true
		case <-w.rung:
			w.set = false
		}
		if waited += min(time.Since(last), longestTick); waited >= look {
			if w.stalled(s.running, waited) && len(s.requests) == 0 {
				if s.running != s.first {
					w.stalls++
					w.credit = s.loose
				}
				return request{}, false
			}
			look = waited + min(max(waited, w.rest), longestRest)
		}
		last = time.Now()
	}
}

// start starts the watch's clock, which runs until alarm is closed. A time.Timer
// would pass all that the scheduler has seen to the users of other timers.
func (w *watch) start() {
	alarm, rung := make(chan struct{}, 1), make(chan struct{}, 1)
	w.alarm, w.rung = alarm, rung
	w.clock.Go(func() {
		Hide()
		defer Show()
		for range alarm {
			time.Sleep(tick)
			rung <- struct{}{}
		}
	})
}

func (w *watch) stop() {
	close(w.alarm)
	w.clock.Wait()
}

// stalled reports whether p has stalled, having had its turn for the given time.
func (w *watch) stalled(p *Piece, waited time.Duration) bool {
	if waited >= busyLimit {
		w.stalls += habit
		return true
	}
	id := p.goroutine.Load()
	if id == 0 {
		return false // it is starting or ending
	}
	start := time.Now()
	w.dump = dumpStacks(w.dump)
	w.rest = min(4*time.Since(start), longestRest)
	switch activityOf(w.dump, id) {
	case blocked:
		return true
	case paused:
		w.paused += waited
		return waited >= pausedLimit || w.paused >= pausedTotal || w.stalls >= habit
	}
	return false
}

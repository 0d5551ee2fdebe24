package main

import (
	"time"

	"github.com/magpie/magpie/internal/explore/sim"
	"github.com/magpie/magpie/scheduler"
)

// brief is a nap, and the time between the monitor's closest looks.
const brief = scheduler.Tick / 2

// within fires one timer after another, whenever nothing else can happen, until done
// is closed. That may take at most the given time.
func within(limit time.Duration, done <-chan struct{}) {
	for sim.Quiesce(); !closed(done); sim.Quiesce() {
		d, running := sim.NextTimer()
		sim.Assert(running, "it is late, and no tick is to come")
		limit -= d
		sim.Assert(limit >= 0, "it is late")
		sim.Advance(d)
	}
}

// pass lets d pass, one timer at a time.
func pass(d time.Duration) {
	for sim.Quiesce(); d > 0; sim.Quiesce() {
		step, running := sim.NextTimer()
		if !running || step > d {
			step = d
		}
		d -= step
		sim.Advance(step)
	}
}

// spawn calls fn on a new goroutine, and returns a channel that is closed after it.
func spawn(fn func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		fn()
	}()
	return done
}

// tickUntil lets d pass whenever nothing else can happen, until done is closed.
// That may take at most the given number of ticks.
func tickUntil(done <-chan struct{}, d time.Duration, ticks int) {
	for sim.Quiesce(); !closed(done); sim.Quiesce() {
		sim.Assert(ticks > 0, "it is late")
		ticks--
		sim.Advance(d)
	}
}

// rest waits until nothing can happen, and no thief naps.
func rest() {
	sim.Quiesce()
	sim.Fixed(func() { sim.Advance(brief) })
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

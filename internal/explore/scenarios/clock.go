package main

import (
	"context"
	"time"

	"github.com/magpie/magpie/internal/explore/sim"
)

// The test gives the library these times.
const (
	brief       = time.Millisecond // a nap, or a waiter's grace
	reliefDelay = 4 * time.Millisecond
)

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

// A patient context has a deadline that never comes.
type patient struct{ context.Context }

func (patient) Deadline() (time.Time, bool) { return time.Unix(2e9, 0), true }

package main

import (
	"github.com/magpie/magpie/internal/explore/sim"
)

// A lost wake-up shows as a deadlock: someone waits for a job that never runs.
var sleepScenarios = []scenario{
	// Each job arrives while the worker that ran the last is going to sleep.
	{"sleep-submit", 2, func() {
		c := newCrew(1+sim.Choose(2), 0)
		<-c.submit(nil)
		<-c.submit(nil)
		c.check()
	}},

	// Two jobs need a worker each, though only the first may wake one.
	{"sleep-burst", 1, func() {
		c := newCrew(2, 0)
		second := make(chan struct{})
		first := c.submit(func(*worker) { <-second })
		c.submit(func(*worker) { close(second) })
		<-first
		c.check()
	}},

	// A job waits for those that it pushes, so the other worker must steal them.
	{"sleep-push", 1, func() {
		c := newCrew(2, 0)
		<-c.submit(func(w *worker) {
			for range 2 {
				<-c.push(w)
			}
		})
		c.check()
	}},

	// A job arrives as the only worker blocks, and needs a spare.
	{"sleep-block", 2, func() {
		c := newCrew(1, 1)
		second := make(chan struct{})
		first := c.submit(func(w *worker) { block(w, second) })
		c.submit(func(*worker) { close(second) })
		<-first
		c.check()
	}},

	// A job arrives as the only spare retires.
	{"sleep-retire", 1, func() {
		c := newCrew(1, 1)
		gate := make(chan struct{})
		sim.Fixed(func() {
			c.submit(func(w *worker) { block(w, gate) })
			<-c.submit(nil)
		})
		go sim.Elapse()
		sim.Yield()
		<-c.submit(nil)
		sim.Quiesce()
		sim.Fixed(func() { close(gate) })
		c.check()
	}},

	// Stop comes while one worker goes to sleep and another is borrowed.
	{"sleep-stop", 1, func() {
		c := newCrew(2, 0)
		go c.borrow(0, false, nil)
		<-c.submit(nil)
		c.stop()
	}},

	// A job that an idle worker has seen is taken back, and the next must be
	// stolen, although it is left to ripen first.
	{"sleep-ripen", 1, func() {
		c := newCrew(2, 0)
		c.borrow(0, false, func(w *worker) {
			w.Push(c.newJob(nil))
			sim.Yield()
			c.drain(w)
			<-c.push(w)
		})
		c.check()
	}},
}

package main

import (
	"time"

	"github.com/magpie/magpie/internal/explore/sim"
	"github.com/magpie/magpie/scheduler"
)

var monitorScenarios = []scenario{
	// A job that no worker can come for arrives as a tick finds nothing to watch.
	{"monitor-exit", 2, func() {
		c := newCrew(1, 0)
		owner := c.hire()
		c.hires = true
		sim.Fixed(func() { c.sched.Watch(scheduler.Tick) })
		sim.Advance(scheduler.Tick)
		within(scheduler.Tick, c.submit(nil))
		c.dismiss(owner)
	}},

	// It arrives as somebody asks for a later tick.
	{"monitor-later", 2, func() {
		c := newCrew(1, 0)
		owner := c.hire()
		c.hires = true
		go c.sched.Watch(keepAlive / 2)
		within(scheduler.Tick, c.submit(nil))
		c.dismiss(owner)
	}},

	// It arrives while a worker searches, but that one takes another job.
	{"monitor-searcher", 1, func() {
		c, gate := newCrew(1, 0), make(chan struct{})
		c.hires = true
		first := c.submit(func(*worker) { <-gate })
		c.submit(func(*worker) { close(gate) })
		within(scheduler.Tick, first)
		c.check()
	}},

	// A borrower goes quiet as a tick finds nothing to watch, and waits for its offer.
	{"quiet-begin", 1, func() {
		c := newCrew(2, 0)
		w := c.sched.Borrow(0, false)
		sim.Fixed(func() { c.sched.Watch(scheduler.Tick) })
		sim.Advance(scheduler.Tick)
		w.Hush()
		c.awaitOffer(w, scheduler.Tick+brief)
		c.dismiss(w)
	}},

	// A quiet borrower makes an offer as the monitor announces it. One must wake a thief.
	{"quiet-offer", 2, func() {
		c := newCrew(2, 0)
		w := c.overdue()
		c.awaitOffer(w, 0)
		c.dismiss(w)
	}},

	// It stops being quiet, in each way, as the monitor gives it a slot.
	{"quiet-end", 2, func() {
		c := newCrew(1, 0)
		w := c.overdue()
		switch sim.Choose(4) {
		case 0:
			w.Unhush()
		case 1:
			w.Announce()
		case 2:
			w.Occupy(true)
		}
		w.Leave()
		c.check()
	}},
}

// overdue returns a quiet, borrowed worker. The tick that is to announce it has just begun.
func (c *crew) overdue() (w *worker) {
	sim.Fixed(func() {
		w = c.sched.Borrow(0, false)
		w.Hush()
		pass(scheduler.Tick)
	})
	sim.Advance(brief)
	return w
}

// awaitOffer offers a job, which a thief must run within the given time.
func (c *crew) awaitOffer(w *worker, limit time.Duration) {
	j := c.newJob(nil)
	w.Offer(j)
	within(limit, j.done)
	sim.Assert(!w.Retract(), "a stolen job was taken back")
}

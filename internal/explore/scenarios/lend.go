package main

import (
	"github.com/magpie/magpie/internal/explore/sim"
	"github.com/magpie/magpie/scheduler"
)

// There are 2 seats here.
var lendScenarios = []scenario{
	// A job arrives while the only worker is borrowed.
	{"lend-signal", 2, func() {
		c := newCrew(1, 0)
		go c.borrow(0, false, nil)
		<-c.submit(nil)
		c.check()
	}},

	// Two borrowers want the worker in one seat, and one needs a temporary worker.
	{"lend-seat", 2, func() {
		c := newCrew(1, 0)
		sim.Fixed(func() { c.borrow(0, false, nil) })
		go c.borrow(0, true, nil)
		c.borrow(0, true, nil)
		c.borrow(0, true, nil)
		c.check()
	}},

	// A caller wants the worker in its seat as a job wakes that worker to steal.
	{"lend-thief", 1, func() {
		c := newCrew(2, 0)
		owner := c.hire()
		sim.Fixed(func() { c.borrow(1, false, nil) })
		go c.borrow(1, true, func(*worker) { sim.Yield() })
		j := c.newJob(func(*worker) { sim.Yield() })
		owner.Push(j)
		<-j.done
		c.dismiss(owner)
	}},

	// A worker is borrowed and given back as its time runs out. Its goroutine must
	// still end.
	{"lend-evict", 2, func() {
		c := newCrew(1, 0)
		sim.Advance(keepAlive)
		c.borrow(0, false, func(*worker) { sim.Yield() })
		sim.Quiesce()
		sim.Fixed(func() { pass(scheduler.Tick) })
		sim.Assert(c.living == 0, "an idle worker has kept its goroutine")
		c.check()
	}},

	// Stop comes as a temporary worker is made, lent again, or given back.
	{"lend-stop", 2, func() {
		c := newCrew(1, 0)
		go c.borrow(0, false, func(*worker) {
			c.borrow(1, true, nil)
			c.borrow(1, true, nil)
		})
		sim.Yield()
		c.stop()
	}},

	// A job finds a slot free but no worker, since that is lent and has blocked.
	{"lend-block", 2, func() {
		c := newCrew(1, 0)
		go c.borrow(0, false, func(w *worker) {
			w.Block()
			sim.Yield()
			w.Unblock()
		})
		sim.Yield()
		<-c.submit(nil)
		c.check()
	}},

	// A job and two borrowers arrive as the only worker's goroutine ends.
	{"dormant-expire", 1, func() {
		c := newCrew(1, 0)
		go sim.Advance(keepAlive)
		go c.borrow(0, false, func(*worker) {
			sim.Yield()
			c.borrow(0, true, nil)
		})
		sim.Yield()
		<-c.submit(nil)
		c.check()
	}},

	// With no KeepAlive it ends instead of parking, and leaves no timer.
	{"dormant-at-once", 2, func() {
		c := crewOf(scheduler.Config{Workers: 1})
		<-c.submit(nil)
		<-c.submit(nil)
		sim.Quiesce()
		sim.Fixed(func() { pass(scheduler.Tick) })
		sim.Assert(sim.Timers() == 0, "a timer is running")
		c.check()
	}},

	// Two jobs need each other, and so the worker that Resize adds.
	{"dormant-grow", 1, func() {
		c, second := crewOf(scheduler.Config{Workers: 1}), make(chan struct{})
		c.workers = 2
		go c.sched.Resize(2)
		first := c.submit(func(*worker) { <-second })
		c.submit(func(*worker) { close(second) })
		<-first
		c.check()
	}},

	// Resize takes a worker away as a job and a borrower want them.
	{"dormant-shrink", 1, func() {
		c := crewOf(scheduler.Config{Workers: 2})
		sim.Fixed(func() { c.borrow(0, false, nil) })
		c.workers = 1
		go c.sched.Resize(1)
		go c.borrow(0, false, func(w *worker) {
			sim.Yield()
			sim.Assert(c.sched.Worker(w.Index()) == w, "a lent worker was removed")
		})
		<-c.submit(nil)
		c.check()
	}},
}

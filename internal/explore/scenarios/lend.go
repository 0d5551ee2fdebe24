package main

import (
	"time"

	"github.com/magpie/magpie/internal/explore/sim"
	"github.com/magpie/magpie/internal/osthread"
	"github.com/magpie/magpie/scheduler"
)

// There are 2 seats here, and 2 loans in the thread budget.
var lendScenarios = []scenario{
	// A job arrives while the only worker is borrowed.
	{"lend-signal", 3, func() {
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

	// A worker with a job in its deque blocks. Those who have forced their slots
	// wait for that job, and another comes and goes or stays meanwhile.
	{"forced-stand-in", 1, func() {
		c, ran := newCrew(1, 1), make(chan struct{})
		wait := func(*worker) { <-ran }
		c.borrow(0, false, func(w *worker) {
			sim.Fixed(func() { go c.borrow(1, true, wait) })
			w.Push(c.newJob(func(*worker) { close(ran) }))
			go c.borrow(1, true, []func(*worker){nil, wait}[sim.Choose(2)])
			block(w, ran)
		})
		c.check()
	}},

	// The same, but the blocked worker's slot is in use until after it has blocked.
	{"forced-vacancy", 2, func() {
		c, ran, leave := newCrew(1, 1), make(chan struct{}), make(chan struct{})
		c.borrow(0, false, func(w *worker) {
			w.Block()
			sim.Fixed(func() { go c.borrow(1, false, func(*worker) { <-leave }) })
			w.Unblock()
			sim.Fixed(func() { go c.borrow(1, true, func(*worker) { <-ran }) })
			w.Push(c.newJob(func(*worker) { close(ran) }))
			close(leave)
			block(w, ran)
		})
		c.check()
	}},

	// Two workers block with jobs. The one that forced its slot gets a stand-in, but
	// the other's job must wait for the regular slot, which falls vacant meanwhile.
	{"forced-own-slot", 1, func() {
		c, ran, vacant := newCrew(1, 2), make(chan struct{}), false
		older := c.hire()
		sim.Fixed(older.Block)
		regular, forced := c.hire(), c.hire()
		last := c.newJob(func(*worker) { <-ran })
		sim.Fixed(func() {
			older.Unblock()
			older.Push(c.newJob(func(*worker) {
				sim.Assert(vacant, "a forced slot served an older job")
				close(ran)
			}))
			older.Block()
			c.push(forced)
			forced.Push(last)
		})
		go func() {
			vacant = true
			regular.Leave()
		}()
		block(forced, last.done)
		sim.Fixed(older.Unblock)
		c.dismiss(older, forced)
	}},

	// A worker that is added for outside work leaves a busy worker's jobs alone.
	{"forced-outside", 3, func() {
		c := newCrew(1, 1)
		c.borrow(0, false, func(w *worker) {
			done := c.submit(nil)
			sim.Assert(c.sched.Overstaff(), "no worker was added")
			c.push(w)
			<-done
			sim.Quiesce()
			sim.Assert(w.Len() == 1, "the added worker stole")
			c.drain(w)
		})
		c.check()
	}},

	// A job and two borrowers arrive as the only worker's goroutine ends.
	{"dormant-expire", 1, func() {
		c := crewOf(scheduler.Config{Workers: 1, OnDemand: true})
		sim.Fixed(func() { <-c.submit(nil) })
		go sim.Advance(time.Second)
		go c.borrow(0, false, func(*worker) {
			sim.Yield()
			c.borrow(0, true, nil)
		})
		sim.Yield()
		<-c.submit(nil)
		c.check()
	}},

	// In a bubble it ends instead of parking, and leaves no timer.
	{"dormant-bubble", 2, func() {
		sim.Bubble()
		c := crewOf(scheduler.Config{Workers: 1, OnDemand: true})
		<-c.submit(nil)
		<-c.submit(nil)
		sim.Quiesce()
		sim.Assert(sim.Timers() == 0, "a timer is running")
		c.check()
	}},

	// Two jobs need each other, and so the worker that Resize adds.
	{"dormant-grow", 2, func() {
		c, second := crewOf(scheduler.Config{Workers: 1, OnDemand: true}), make(chan struct{})
		c.workers = 2
		go c.sched.Resize(2)
		first := c.submit(func(*worker) { <-second })
		c.submit(func(*worker) { close(second) })
		<-first
		c.check()
	}},

	// Resize takes a worker away as a job and a borrower want them.
	{"dormant-shrink", 1, func() {
		c := crewOf(scheduler.Config{Workers: 2, OnDemand: true})
		sim.Fixed(func() { c.borrow(0, false, nil) })
		c.workers = 1
		go c.sched.Resize(1)
		go c.borrow(0, false, func(w *worker) {
			sim.Yield()
			for r := range c.sched.Workers() {
				if r.(*runner).w == w {
					return
				}
			}
			sim.Assert(false, "a lent worker was removed")
		})
		<-c.submit(nil)
		c.check()
	}},

	// Three want two threads, which earlier borrowers have left on loan.
	{"budget-scarce", 2, func() {
		leaveOnLoan(2)
		inUse := 0
		use := func(giveBack func()) {
			inUse++
			sim.Assert(inUse <= 2, "the budget was exceeded")
			sim.Yield()
			inUse--
			giveBack()
		}
		for range 2 {
			go func() {
				if osthread.Borrow(0) {
					use(func() { osthread.Return(0) })
				}
			}()
		}
		if osthread.Acquire(1) {
			use(func() { osthread.Release(1) })
		}
		sim.Quiesce()
		assertBudgetFree()
	}},

	// Two callers recall the loans at once. There are threads enough.
	{"budget-enough", 4, func() {
		leaveOnLoan(2)
		go osthread.Spent()
		sim.Assert(osthread.Acquire(2), "a free thread was refused")
	}},
}

// leaveOnLoan sets the thread budget to n, all of it in idle loans.
func leaveOnLoan(n uint) {
	osthread.SetBudget(int(n))
	for hint := range n {
		osthread.Borrow(hint)
		osthread.Return(hint)
	}
}

package main

import (
	"github.com/magpie/magpie/internal/explore/sim"
)

var offerScenarios = []scenario{
	// Two thieves race with the owner for two offers, and then for one that takes a
	// level of theirs.
	{"offer-retract", 1, func() {
		c := newCrew(1, 0)
		owner, thieves := c.hire(), []*worker{c.hire(), c.hire()}
		for _, w := range thieves {
			go c.steal(w)
		}
		c.offer(owner, func() {
			c.offer(owner, sim.Yield)
			owner.Shortfall()
		})
		c.offer(owner, sim.Yield)
		sim.Quiesce()
		sim.Fixed(func() {
			c.offer(owner, func() { sim.Assert(c.steal(thieves[0]), "an offer is hidden from thieves") })
		})
		c.ran.once("run")
		c.dismiss(append(thieves, owner)...)
	}},

	// An owner waits for its offer, so the other worker must steal it.
	{"offer-wake", 2, func() {
		c := newCrew(2, 0)
		c.borrow(0, false, func(w *worker) {
			for range 2 {
				j := c.newJob(nil)
				w.Offer(j)
				<-j.done
				sim.Assert(!w.Retract(), "a stolen job was taken back")
			}
		})
		c.check()
	}},

	// Six jobs too short to steal make a thief nap. A job from outside, or one whose
	// owner has blocked, ends the nap. Any other waits for it to run out.
	{"offer-nap", 2, func() {
		c, gate := newCrew(2, 0), make(chan struct{})
		owner := c.hire()
		sim.Fixed(func() {
			for range 5 {
				c.push(owner)
			}
			owner.Push(c.newJob(func(*worker) { <-gate }))
		})
		close(gate)
		switch sim.Choose(3) {
		case 0:
			<-c.submit(nil)
		case 1:
			sim.Quiesce()
			block(owner, c.push(owner))
		case 2:
			tickUntil(c.push(owner), brief, 1)
		}
		c.dismiss(owner)
	}},
}

// hire borrows a worker, for any goroutine to use.
func (c *crew) hire() (w *worker) {
	sim.Fixed(func() {
		w = c.sched.Borrow(0, true)
		w.Occupy(true)
	})
	return w
}

// dismiss gives back hired workers, and checks the crew.
func (c *crew) dismiss(hired ...*worker) {
	sim.Quiesce()
	sim.Fixed(func() {
		for _, w := range hired {
			w.Leave()
		}
	})
	c.check()
}

// offer offers a job while meanwhile runs, and then runs it unless a thief has it.
func (c *crew) offer(w *worker, meanwhile func()) {
	j := c.newJob(nil)
	w.Offer(j)
	meanwhile()
	if w.Retract() {
		c.run(w, j)
	}
}

// steal runs another worker's job on w, and reports whether there was one.
func (c *crew) steal(w *worker) bool {
	j := w.Steal(nil)
	if j != nil {
		c.run(w, j)
	}
	return j != nil
}

package main

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/explore/sim"
)

// A waiter cannot steal a fork of the awaited task if an older one that it does not need
// lies before it. So it claims that fork where it lies.
var helpScenarios = []scenario{
	// It races with the fork's owner, which then goes on to another task and its fork.
	{"help-owner", 1, func() { helpWithNewest(false) }},

	// It races with a thief, while the owner waits for either.
	{"help-thief", 1, func() { helpWithNewest(true) }},
}

func helpWithNewest(thief bool) {
	p, ran := newPool(3, -1), make(tally, 3)
	ownerGate, thiefGate, waiterGate := make(chan struct{}), make(chan struct{}), make(chan struct{})
	var awaited *forkjoin.Future[int]
	var waiter int64 // its goroutine, while it waits
	unneeded := func(id int) func(*forkjoin.Task) error {
		return func(*forkjoin.Task) error {
			sim.Assert(sim.ID() != waiter, "the waiter ran a fork that it does not need")
			ran[id]++
			return nil
		}
	}
	sim.Fixed(func() {
		occupy(p, thiefGate)
		async(context.Background(), p, func(t *forkjoin.Task) {
			stolen := make(chan struct{})
			t.Go(func(t *forkjoin.Task) error {
				close(stolen)
				<-waiterGate
				waiter = sim.ID()
				v, err := awaited.Join(t)
				waiter = 0
				sim.Assert(v == 100, "Join returned %d and %v", v, err)
				return nil
			})
			<-stolen
			t.Go(unneeded(1))
			awaited = forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) {
				needed := ran.fork(t, 0)
				<-ownerGate
				return needed.Join(t)
			})
			awaited.Join(t)
			t.Go(func(t *forkjoin.Task) error {
				t.Go(unneeded(2))
				sim.Yield()
				return nil
			})
		})
	})
	rival, other := ownerGate, thiefGate
	if thief {
		rival, other = other, rival
	}
	close(waiterGate)
	close(rival)
	sim.Quiesce()
	sim.Assert(ran[0] == 1, "the needed fork was run %d times", ran[0])
	sim.Fixed(func() { close(other) })
	closePool(p)
	ran.once("run")
}

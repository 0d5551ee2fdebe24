package main

import (
	"context"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/explore/sim"
	"github.com/magpie/magpie/scheduler"
)

var standInScenarios = []scenario{
	// The only worker comes back for a queued run as the monitor gives that a stand-in.
	// The pool may be closing too.
	{"standin-run", 1, func() {
		p, gate, ran := newPool(1, 1), make(chan struct{}), make(tally, 1)
		sim.Fixed(func() {
			occupy(p, gate)
			sim.Quiesce()
			async(context.Background(), p, func(t *forkjoin.Task) { ran.leaf(t, 0) })
		})
		beginRescue()
		close(gate)
		if sim.Choose(2) == 0 {
			closePool(p)
		} else {
			sim.Assert(p.Close() == nil, "Close failed")
		}
		ran.once("run")
	}},

	// The same for a fork, which its parent comes back to join.
	{"standin-fork", 1, func() {
		p, gate, ran := newPool(1, 1), make(chan struct{}), make(tally, 1)
		sim.Fixed(func() {
			async(context.Background(), p, func(t *forkjoin.Task) {
				f := ran.fork(t, 0)
				<-gate
				v, err := f.Join(t)
				sim.Assert(v == 100, "Join returned %d and %v", v, err)
			})
		})
		beginRescue()
		close(gate)
		closePool(p)
		ran.once("run")
	}},

	// A waiter whose context could end first starts a stand-in for its fork, as a thief comes.
	{"standin-waiter", 1, func() {
		ran := make(tally, 1)
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		err := runOnPool(2, 1, func(t *forkjoin.Task) error {
			v, err := ran.fork(t, 0).Get(ctx)
			sim.Assert(v == 100, "Get returned %d and %v", v, err)
			return nil
		})
		sim.Assert(err == nil, "%v", err)
		ran.once("run")
	}},

	// A task and its two forks meet on a channel, on an elastic pool of two.
	{"standin-meet", 1, func() {
		p, here, gate := newPool(0, 0), make(chan struct{}, 2), make(chan struct{})
		within(3*scheduler.Tick, spawn(func() {
			err := p.Do(context.Background(), func(t *forkjoin.Task) error {
				for range 2 {
					t.Go(func(*forkjoin.Task) error {
						here <- struct{}{}
						<-gate
						return nil
					})
				}
				<-here
				<-here
				close(gate)
				return nil
			})
			sim.Assert(err == nil, "%v", err)
		}))
		closePool(p)
	}},

	// A worker may come back as the monitor gives a run's blocked branches a stand-in in its
	// place. They must have one, and not both.
	{"standin-width", 1, func() {
		p, busy, gate, going := newPool(0, 0), make(chan struct{}), make(chan struct{}), 0
		branch := func(*forkjoin.Task) {
			going++
			sim.Assert(going <= 2, "%d branches at once", going)
			<-gate
			going--
		}
		sim.Fixed(func() {
			occupy(p, busy)
			async(context.Background(), p, func(t *forkjoin.Task) { forkjoin.Do(t, branch, branch, branch) })
		})
		beginRescue()
		comesBack := sim.Choose(2) == 1
		if comesBack {
			close(busy)
		}
		sim.Quiesce()
		sim.Fixed(func() {
			pass(2 * scheduler.Tick)
			sim.Assert(going == 2, "only %d branch is going", going)
			if close(gate); !comesBack {
				close(busy)
			}
		})
		closePool(p)
	}},

	// The same, but the worker waits for that run, and so comes as a helper. Then another task
	// may return from Blocking, and force a slot.
	{"standin-helper", 1, func() {
		p, start, gate, going := newPool(0, 0), make(chan struct{}), make(chan struct{}), 0
		full := make(chan struct{})
		branch := func(*forkjoin.Task) {
			going++
			sim.Assert(going <= 2, "%d branches at once", going)
			if going == 2 && !closed(full) {
				close(full)
			}
			<-gate
			going--
		}
		forces := sim.Choose(2) == 1
		sim.Fixed(func() {
			if forces {
				async(context.Background(), p, func(*forkjoin.Task) { forkjoin.Blocking(func() { <-full }); <-gate })
				sim.Quiesce()
			}
			var run *forkjoin.Future[int]
			async(context.Background(), p, func(*forkjoin.Task) { <-start; get(run, nil) })
			run = async(context.Background(), p, func(t *forkjoin.Task) {
				forkjoin.Do(t, func(t *forkjoin.Task) { forkjoin.Do(t, branch, branch) }, branch)
			})
		})
		beginRescue()
		close(start)
		sim.Quiesce()
		sim.Fixed(func() {
			pass(2 * scheduler.Tick)
			sim.Assert(going == 2, "only %d branch is going", going)
			close(gate)
		})
		closePool(p)
	}},

	// A goroutine leaves the run that it waits for to the last idle worker, which takes
	// another and blocks. The next tick must serve it.
	{"request-plain", 1, func() {
		p, gate := newPool(2, 1), make(chan struct{})
		sim.Fixed(func() { occupy(p, gate) })
		occupy(p, gate)
		wanted := async(context.Background(), p, func(*forkjoin.Task) { close(gate) })
		within(scheduler.Tick, spawn(func() { get(wanted, nil) }))
		closePool(p)
	}},

	// A task does so with its fork, on a pool that may add nothing. So it must run that after all.
	{"request-task", 1, func() {
		p, gate := newPool(2, -1), make(chan struct{})
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		within(scheduler.Tick, spawn(func() {
			err := p.Do(context.Background(), func(t *forkjoin.Task) error {
				occupy(p, gate)
				_, err := forkjoin.Fork(t, func(*forkjoin.Task) (int, error) { close(gate); return 0, nil }).Get(ctx)
				return err
			})
			sim.Assert(err == nil, "%v", err)
		}))
		closePool(p)
	}},

	// The first waiter for an Any gives up, as a second comes and the running input fails.
	// No worker is left for the other input.
	{"request-watch", 1, func() {
		p, gate, fail := newPool(2, 1), make(chan struct{}), make(chan struct{})
		ctx, cancel := context.WithCancel(context.Background())
		var either *forkjoin.Future[int]
		var first <-chan struct{}
		sim.Fixed(func() {
			occupy(p, gate)
			occupy(p, gate)
			sim.Quiesce()
			either = forkjoin.Any(
				forkjoin.Async(context.Background(), p, func(*forkjoin.Task) (int, error) { <-fail; return 0, context.Canceled }),
				async(context.Background(), p, func(*forkjoin.Task) {}))
			first = spawn(func() { either.Get(ctx) })
			sim.Quiesce()
		})
		second := spawn(func() { sim.Assert(get(either, nil) == nil, "Any failed") })
		if sim.Choose(2) == 0 {
			sim.Quiesce()
		}
		cancel()
		close(fail)
		within(scheduler.Tick, second)
		<-first
		sim.Fixed(func() { close(gate) })
		closePool(p)
	}},

	// A call site that has been cheap turns out to need a thief.
	{"quiet-call", 1, func() {
		p, dear, started := newPool(2, 1), false, make(chan struct{})
		call := func() {
			err := p.Do(context.Background(), func(t *forkjoin.Task) error {
				if dear {
					forkjoin.Both(t,
						func(*forkjoin.Task) int { <-started; return 0 },
						func(*forkjoin.Task) int { close(started); return 0 })
				}
				return nil
			})
			sim.Assert(err == nil, "%v", err)
		}
		sim.Fixed(func() { call(); call() })
		dear = true
		sim.Advance(scheduler.Tick)
		within(2*scheduler.Tick, spawn(call))
		closePool(p)
	}},
}

// beginRescue lets the monitor see that a job is stuck, and begins the tick that is to
// give it a stand-in.
func beginRescue() {
	sim.Fixed(func() { pass(scheduler.Tick + brief) })
	sim.Advance(10 * time.Second)
}

func (ran tally) fork(t *forkjoin.Task, id int) *forkjoin.Future[int] {
	return forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) { return ran.leaf(t, id), nil })
}

package main

import (
	"context"
	"errors"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/explore/sim"
	"github.com/magpie/magpie/scheduler"
)

var waitScenarios = []scenario{
	// A fork joins its sibling, which is no cycle.
	{"wait-sibling", 1, func() {
		ran := make(tally, 1)
		err := runOnPool(2, -1, func(t *forkjoin.Task) error {
			a := forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) { return ran.leaf(t, 0), nil })
			b := forkjoin.Fork(t, a.Join)
			sim.Yield()
			v, err := b.Join(t)
			sim.Assert(v == 100, "Join returned %d and %v", v, err)
			return nil
		})
		sim.Assert(err == nil, "%v", err)
		ran.once("run")
	}},

	// Two forks join each other at once. One of them must be told.
	{"wait-cycle", 1, func() {
		err := runOnPool(2, -1, func(t *forkjoin.Task) error {
			var forks [2]*forkjoin.Future[int]
			made := make(chan struct{})
			for i := range forks {
				forks[i] = forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) {
					<-made
					sim.Yield()
					v, err := forks[1-i].Join(t)
					t.Fail(err)
					return v, nil
				})
			}
			close(made)
			return nil
		})
		sim.Assert(errors.Is(err, forkjoin.ErrDeadlock), "the run ended with %v", err)
	}},

	// A promise is resolved as the only worker begins to wait for a stage of it.
	{"wait-stage", 2, func() {
		promise, input := forkjoin.NewPromise[int]()
		err := runOnPool(1, -1, func(t *forkjoin.Task) error {
			go promise.Resolve(1)
			v, err := forkjoin.Then(t.Context(), input, func(_ context.Context, v int) (int, error) { return v + 1, nil }).Join(t)
			sim.Assert(v == 2, "Join returned %d and %v", v, err)
			return nil
		})
		sim.Assert(err == nil, "%v", err)
	}},

	// Close, and perhaps Cancel, race with a detached run.
	{"wait-close", 1, func() {
		p := newPool(1, -1)
		ran, closed := false, false
		go func() { closed = p.Close() == nil }()
		f := forkjoin.Async(context.Background(), p, func(*forkjoin.Task) (int, error) {
			sim.Yield()
			sim.Assert(!closed, "Close returned before an accepted run")
			ran = true
			return 0, nil
		})
		cancelled := sim.Choose(2) == 1 && f.Cancel()
		_, err := f.Get(context.Background())
		sim.Quiesce()
		sim.Assert(closed && ran == (err == nil) && cancelled == errors.Is(err, context.Canceled),
			"closed: %t, ran: %t, cancelled: %t, error: %v", closed, ran, cancelled, err)
	}},

	// A goroutine begins to wait for a fork, and to cancel its run, as they end.
	{"wait-settling", 2, func() {
		p, gate := newPool(1, -1), make(chan struct{})
		var run, fork *forkjoin.Future[int]
		sim.Fixed(func() {
			run = async(context.Background(), p, func(t *forkjoin.Task) {
				fork = forkjoin.Fork(t, func(*forkjoin.Task) (int, error) { return 0, nil })
				<-gate
			})
		})
		close(gate)
		<-fork.Done()
		sim.Assert(!run.Cancel(), "a run that had started was cancelled")
		sim.Assert(get(fork, nil) == nil && get(run, nil) == nil, "the run failed")
		closePool(p)
	}},

	// A fork joins its running sibling, and at first keeps its slot. The sibling ends by
	// itself, or needs the joiner's fork, and so a spare.
	{"wait-doze", 1, func() {
		p, start, gate := newPool(2, 1), make(chan struct{}), make(chan struct{})
		needsFork := sim.Choose(2) == 1
		var run *forkjoin.Future[int]
		sim.Fixed(func() {
			run = async(context.Background(), p, func(t *forkjoin.Task) {
				sibling := forkjoin.Fork(t, func(*forkjoin.Task) (int, error) { <-gate; return 0, nil })
				<-start
				t.Go(func(t *forkjoin.Task) error {
					if needsFork {
						t.Go(func(*forkjoin.Task) error { close(gate); return nil })
					} else {
						go func() { close(gate) }()
					}
					_, err := sibling.Join(t)
					return err
				})
			})
		})
		close(start)
		if needsFork {
			within(2*brief, run.Done())
		}
		sim.Assert(get(run, nil) == nil, "the run failed")
		closePool(p)
	}},

	// A task waits for another pool's queued run, as that pool's only worker begins
	// to wait for something that the run will do. So the task must have a stand-in
	// started for it.
	{"wait-other-pool", 1, func() {
		cfg := forkjoin.Config{Workers: 1, MaxSpares: -1}
		if sim.Choose(2) == 1 {
			cfg.Threads.OnStart = func(int) {}
		}
		p, other, gate := newPool(1, -1), poolOf(cfg), make(chan struct{})
		promise, kept := forkjoin.NewPromise[int]()
		var queued *forkjoin.Future[int]
		sim.Fixed(func() {
			async(context.Background(), other, func(t *forkjoin.Task) {
				<-gate
				kept.Join(t)
			})
			queued = async(context.Background(), other, func(*forkjoin.Task) { promise.Resolve(0) })
		})
		close(gate)
		within(scheduler.Tick, spawn(func() {
			_, err := forkjoin.Run(context.Background(), p, queued.Join)
			sim.Assert(err == nil, "%v", err)
		}))
		closePool(p)
		closePool(other)
	}},

	// Two promises are resolved as Completed begins, yields and waits.
	{"wait-completed", 2, func() {
		seen := make(tally, 2)
		var futures []*forkjoin.Future[int]
		for range seen {
			promise, f := forkjoin.NewPromise[int]()
			futures = append(futures, f)
			go promise.Resolve(0)
		}
		for i, err := range forkjoin.Completed(context.Background(), futures...) {
			sim.Assert(err == nil && closed(futures[i].Done()), "Completed yielded %d and %v", i, err)
			seen[i]++
		}
		seen.once("yielded")
	}},

	// One wait for a combination gives up as another begins and its input is resolved.
	{"wait-combination", 1, func() {
		promise, f := forkjoin.NewPromise[int]()
		all := forkjoin.All(forkjoin.Any(f))
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		go all.Get(ended)
		go promise.Resolve(7)
		v, err := all.Get(context.Background())
		sim.Assert(err == nil && v[0] == 7, "Get returned %v and %v", v, err)
	}},
}

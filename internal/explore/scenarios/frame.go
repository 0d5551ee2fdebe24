package main

import (
	"context"
	"errors"
	"runtime"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/explore/sim"
)

// A worker keeps 1 branch ready for thieves here, and more for idle workers.
var frameScenarios = []scenario{
	// Two splits use one frame, which the first's thief may not be done with.
	// With three workers, the second may have a thief too.
	{"frame-reuse", 1, func() { splitTwice(2) }},
	{"frame-two-thieves", 1, func() { splitTwice(3) }},

	// The same with Both, whose second offer from a frame takes a short cut.
	{"frame-both", 1, func() {
		ran := make(tally, 4)
		err := runOnPool(2, -1, func(t *forkjoin.Task) error {
			for id := 0; id < len(ran); id += 2 {
				started := make(chan struct{})
				_, y := forkjoin.Both(t,
					func(t *forkjoin.Task) int { <-started; return ran.leaf(t, id) },
					func(t *forkjoin.Task) int { close(started); return ran.leaf(t, id+1) })
				sim.Assert(y == 101+id, "Both returned %d, not %d", y, 101+id)
			}
			return nil
		})
		sim.Assert(err == nil, "%v", err)
		ran.once("run")
	}},

	// A tree of splits, in which a joiner steals back from its thief.
	{"frame-nested", 1, func() {
		ran := make(tally, 4)
		err := runOnPool(2, -1, func(t *forkjoin.Task) error {
			forkjoin.SplitDo(t, func(t *forkjoin.Task, id int) { ran.split(t, id, id+1) }, 0, 2)
			return nil
		})
		sim.Assert(err == nil, "%v", err)
		ran.once("run")
	}},

	// A chain of splits so deep that the inner ones start on the fast path. A
	// theft makes the owner publish them late.
	{"frame-private", 1, func() {
		var ran tally
		var chain func(t *forkjoin.Task, depth int) int
		chain = func(t *forkjoin.Task, depth int) int {
			if depth <= 0 {
				return ran.leaf(t, -depth)
			}
			if depth == 1 {
				sim.Yield()
			}
			x, y := forkjoin.Split(t, chain, depth-1, -depth)
			sim.Assert(y == 100+depth, "Split returned %d, not %d", y, 100+depth)
			return x
		}
		err := runOnPool(2, -1, func(t *forkjoin.Task) error {
			ran = make(tally, 6)
			sim.Fixed(func() { chain(t, 5) }) // makes the frames
			ran = make(tally, 6)
			chain(t, 5)
			return nil
		})
		sim.Assert(err == nil, "%v", err)
		ran.once("run")
	}},

	// A joiner sleeps, and a spare takes its slot.
	{"frame-spare", 1, func() {
		ran := make(tally, 2)
		err := runOnPool(2, 1, func(t *forkjoin.Task) error {
			forkjoin.SplitDo(t, func(t *forkjoin.Task, id int) {
				if id == 1 {
					ran.split(t, 0, 1)
				}
				sim.Yield()
			}, 0, 1)
			return nil
		})
		sim.Assert(err == nil, "%v", err)
		ran.once("run")
	}},

	// Either branch panics, and the frame is used again after the recovery.
	{"frame-panic", 1, func() {
		ran := make(tally, 2)
		bad, running := sim.Choose(2), 0
		err := runOnPool(2, -1, func(t *forkjoin.Task) error {
			defer func() {
				p, _ := recover().(*forkjoin.PanicError)
				sim.Assert(p != nil && p.Value == bad, "the panic was lost")
				sim.Assert(running == 0, "the panic left Split while a branch was running")
				ran.split(t, 0, 1)
			}()
			forkjoin.SplitDo(t, func(_ *forkjoin.Task, id int) {
				running++
				sim.Yield()
				if running--; id == bad {
					panic(id)
				}
			}, 0, 1)
			return nil
		})
		sim.Assert(err == nil, "%v", err)
		ran.once("run")
	}},

	// Either branch calls Goexit, which takes a worker's goroutine with it.
	{"frame-goexit", 1, func() {
		bad, running := sim.Choose(2), 0
		p := newPool(2, -1)
		_, err := forkjoin.Async(context.Background(), p, func(t *forkjoin.Task) (int, error) {
			forkjoin.SplitDo(t, func(_ *forkjoin.Task, id int) {
				running++
				sim.Yield()
				if running--; id == bad {
					runtime.Goexit()
				}
			}, 0, 1)
			return 0, nil
		}).Get(context.Background())
		_, panicked := errors.AsType[*forkjoin.PanicError](err)
		sim.Assert(panicked && running == 0, "the run ended with %v, and %d branches running", err, running)
		closePool(p)
	}},

	// Branches fork, so the deque holds forks and stale entries among frames.
	{"frame-fork", 1, func() {
		ran := make(tally, 2)
		err := runOnPool(2, -1, func(t *forkjoin.Task) error {
			forkjoin.SplitDo(t, func(t *forkjoin.Task, id int) {
				t.Go(func(t *forkjoin.Task) error {
					ran.leaf(t, id)
					return nil
				})
				sim.Yield()
			}, 0, 1)
			ran.once("run")
			return nil
		})
		sim.Assert(err == nil, "%v", err)
	}},
}

func splitTwice(workers int) {
	ran := make(tally, 4)
	err := runOnPool(workers, -1, func(t *forkjoin.Task) error {
		ran.split(t, 0, 1)
		ran.split(t, 2, 3)
		return nil
	})
	sim.Assert(err == nil, "%v", err)
	ran.once("run")
}

// leaf takes its time, so that thieves need no preemption to get their chance.
func (ran tally) leaf(_ *forkjoin.Task, id int) int {
	sim.Yield()
	ran[id]++
	return 100 + id
}

func (ran tally) split(t *forkjoin.Task, a, b int) {
	x, y := forkjoin.Split(t, ran.leaf, a, b)
	sim.Assert(x == 100+a && y == 100+b, "Split returned %d and %d, not %d and %d", x, y, 100+a, 100+b)
}

package main

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/explore/sim"
)

// A loop has 1 piece for each worker here, and a walk 1 generation. Find takes
// batches from its second try on.
var loopScenarios = []scenario{
	// A thief halves a cursor while its owner claims from it.
	{"loop-halve", 2, func() {
		ran := make(tally, 3)
		callOnPool(2, func(ctx context.Context) error {
			return parallel.For(ctx, len(ran), func(i int) error { ran[i]++; return nil })
		})
		ran.once("run")
	}},

	// The same with ranges, which a theft may cut short.
	{"loop-ranges", 2, func() {
		ran := make(tally, 6)
		callOnPool(2, func(ctx context.Context) error {
			return parallel.Range(ctx, len(ran), func(lo, hi int) error {
				for i := lo; i < hi; i++ {
					ran[i]++
				}
				return nil
			})
		})
		ran.once("run")
	}},

	// Any one iteration holds its worker until all the others have run.
	{"loop-long-iteration", 1, func() {
		const n = 4
		long, others := sim.Choose(n), make(chan struct{}, n)
		callOnPool(2, func(ctx context.Context) error {
			return parallel.For(ctx, n, func(i int) error {
				if i != long {
					others <- struct{}{}
					return nil
				}
				for range n - 1 {
					<-others
				}
				return nil
			})
		})
	}},

	// A member of Find takes the last batch while another looks for work. The first
	// try of that batch may wait for the last.
	{"loop-batch", 2, func() {
		const n = 4
		ran, last := make(tally, n), make(chan struct{})
		callOnPool(2, func(ctx context.Context) error {
			_, _, err := parallel.Find(ctx, n, func(_ context.Context, i int) (int, bool, error) {
				switch ran[i]++; i {
				case n - 2:
					<-last
				case n - 1:
					close(last)
				}
				return 0, false, nil
			})
			return err
		})
		ran.once("run")
	}},

	// A tree is walked by members that come, go and leave work for another pass.
	{"walk-tree", 1, func() {
		ran := make(tally, 9)
		callOnPool(2, func(ctx context.Context) error {
			return parallel.Walk(ctx, []int{0}, func(v int, add func(int)) error {
				if ran[v]++; 2*v+2 < len(ran) {
					add(2*v + 1)
					add(2*v + 2)
					sim.Yield()
				}
				return nil
			})
		})
		ran.once("visited")
	}},
}

// callOnPool makes a call of package parallel on a pool made for it.
func callOnPool(workers int, call func(context.Context) error) {
	p := newPool(workers, -1)
	err := call(forkjoin.WithPool(context.Background(), p))
	sim.Assert(err == nil, "%v", err)
	closePool(p)
}

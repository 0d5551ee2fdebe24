// Package growth looks for costs that rise faster than the work: by running each
// operation at two sizes, and by replaying the patterns that are prone to it.
package growth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
)

const (
	usual, tenfold = "magpie, usual size", "magpie, ten times"

	// A figure of less than a word for each unit is noise, or a fixed cost.
	heapFloor = 8
)

// An operation is some use of the library whose size the user controls.
type operation struct {
	name string // the dimension, and the call
	n    int    // the usual size
	run  func(t *trial, n int) error

	keepsNothing bool // its live heap must not follow n at all
}

var operations = slices.Concat(taskOperations, loopOperations, chainOperations, graphOperations, nestingOperations, queueOperations, waitOperations, crowdOperations, poolOperations)

func Suite() harness.Suite {
	var targets []harness.Target
	for _, op := range operations {
		heap := func(contender string) harness.Figure {
			return harness.Greatest(harness.Median(op.name+", heap", contender, 2), harness.Constant(heapFloor))
		}
		targets = append(targets, harness.AtMost(1.5, op.name+", rise in time a unit",
			harness.Ratio(harness.Median(op.name, tenfold, 2), harness.Median(op.name, usual, 2))))
		if op.keepsNothing {
			targets = append(targets, harness.AtMost(heapFloor, op.name+", bytes kept a unit", harness.Median(op.name+", heap", tenfold, 2)))
		} else {
			targets = append(targets, harness.AtMost(1.5, op.name+", rise in live heap a unit", harness.Ratio(heap(tenfold), heap(usual))))
		}
	}
	return harness.Suite{
		Name:  "growth",
		About: "each operation at a usual size and at ten times that, in time and live heap for each unit of work",
		Workloads: func(scale harness.Scale) (ws []harness.Workload) {
			for _, op := range operations {
				ws = append(ws, op.workloads(harness.Size(scale, op.n, 2))...)
			}
			return ws
		},
		Targets: targets,
	}
}

func (op operation) workloads(n int) []harness.Workload {
	about := fmt.Sprintf("sizes %d and %d", n, 10*n)
	return []harness.Workload{
		// The usual size runs ten times, so that both make as much garbage.
		{Name: op.name, About: about, Workers: []int{2}, Contenders: []harness.Contender{op.contender(usual, n, 10, false), op.contender(tenfold, 10*n, 1, false)}},
		{
			Name: op.name + ", heap", About: about, Unit: harness.Bytes, Workers: []int{2}, MaxRounds: 1,
			Contenders: []harness.Contender{op.contender(usual, n, 1, true), op.contender(tenfold, 10*n, 1, true)},
		},
	}
}

func (op operation) contender(name string, n, trials int, weigh bool) harness.Contender {
	return harness.Contender{Name: name, Start: func(e *harness.Env) (harness.Sample, error) {
		return harness.Per(trials, func() (sum float64, err error) {
			for i := 0; i < trials && err == nil; i++ {
				var v float64
				v, err = op.try(e.Workers, n, weigh)
				sum += v
			}
			return sum, err
		}), nil
	}}
}

// A trial is one run of an operation, on a pool that has kept nothing from another.
type trial struct {
	harness.Env
	ctx   context.Context // a request's, with the pool
	weigh bool
	heap  float64 // live at the peak

	calls int // if positive, the units of work, whatever the size
	took  time.Duration
}

// peak marks the moment at which the operation holds the most.
func (t *trial) peak() {
	if t.weigh {
		t.heap = harness.LiveHeap()
	}
}

// against times some calls of fn, and nothing else in the trial. It is for an
// operation whose size is that of something else, such as a backlog.
func (t *trial) against(calls int, fn func() error) error {
	t.peak()
	ns, err := harness.Timed(harness.Repeat(calls, fn))()
	t.calls, t.took = calls, time.Duration(ns)
	return err
}

// try returns the time or the live heap for a unit.
func (op operation) try(workers, n int, weigh bool) (v float64, err error) {
	t := &trial{Env: harness.Env{Workers: workers}, weigh: weigh}
	defer func() { err = errors.Join(err, t.Close()) }()
	p, err := t.Pool()
	if err != nil {
		return 0, err
	}
	t.ctx = forkjoin.WithPool(forms.Request.New(&t.Env), p)
	t.peak()
	before := t.heap
	ns, err := harness.Timed(func() error { return op.run(t, n) })()
	switch {
	case weigh:
		return (t.heap - before) / float64(n), err
	case t.calls > 0:
		return float64(t.took) / float64(t.calls), err
	}
	return ns / float64(n), err
}

// expect waits for f and checks its value.
func (t *trial) expect(f *forkjoin.Future[int], want int) error {
	got, err := f.Get(t.ctx)
	if err != nil {
		return err
	}
	return harness.Expect(got, want)
}

// expectEach waits for the futures, each of which must give want.
func (t *trial) expectEach(fs []*forkjoin.Future[int], want int) (err error) {
	for i := 0; i < len(fs) && err == nil; i++ {
		err = t.expect(fs[i], want)
	}
	return err
}

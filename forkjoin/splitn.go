package forkjoin

import (
	"fmt"

	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// SplitN calls fn for each i in [0, n), as branches. It is [SplitDo] for nodes with many
// children, and allocates nothing of its own in steady state. One worker makes the calls
// in order. SplitN panics if fn is nil or n is negative.
func SplitN(t *Task, n int, fn func(t *Task, i int)) {
	switch {
	case fn == nil:
		panic(engine.NewPanicError(engine.ErrNilFunc))
	case n < 0:
		panic(engine.NewPanicError(fmt.Errorf("forkjoin: SplitN of a negative count, %d", n)))
	case n == 0:
	case t.engine().Checking():
		checkedSplitN(t, n, fn)
	default:
		splitRange(t.engine(), fn, 0, n)
	}
}

// splitRange halves a range of branches. Even a single one gets a Task of its own.
func splitRange(t *engine.Task, fn func(*Task, int), lo, hi int) {
	f := t.Frame()
	c, ok := f.Branches().(*rangeBranches)
	if !ok || !f.Free() {
		f, c = engine.Fit[rangeBranches](t)
	}
	*c = rangeBranches{fn, [3]int{lo, hi - (hi-lo)/2, hi}}
	defer f.Guard()()
	if f.Disturbed() {
		f.Start()
	}
	c.run(f.First(), 0)
	if f.Disturbed() && !f.Continue() {
		return
	}
	c.run(f.Second(), 1)
	if !f.Finish() {
		f.End()
	}
}

type rangeBranches struct {
	fn     func(*Task, int)
	bounds [3]int // half i is from bounds[i] to bounds[i+1]
}

func (c *rangeBranches) run(t *engine.Task, i int) {
	if lo, hi := c.bounds[i], c.bounds[i+1]; hi-lo == 1 {
		c.fn((*Task)(t), lo)
	} else if hi > lo {
		splitRange(t, c.fn, lo, hi)
	}
}

func (c *rangeBranches) Second(t *engine.Task) { c.run(t, 1) }
func (c *rangeBranches) Clear()                { *c = rangeBranches{} }
func (c *rangeBranches) Alias() uintptr        { return engine.Entry(c.fn) }

func (c *rangeBranches) PC(i int) uintptr {
	if c.bounds[i+1]-c.bounds[i] != 1 {
		return 0
	}
	return c.Alias()
}

func checkedSplitN(t *Task, n int, fn func(*Task, int)) {
	branches := make([]engine.Branch, n)
	for i := range branches {
		branches[i] = branchOf(fn, func(t *Task) { fn(t, i) })
	}
	rethrow(t.engine().Delegate().Split(branches...))
}

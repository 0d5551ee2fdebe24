package forkjoin

import (
	"slices"

	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// Both is [Split] for two different functions, except that an idle worker can take
// b at any time while a runs. That makes it several times as costly, so put it
// behind [Task.ShouldSplit] in a fine-grained recursion.
func Both[A, B any](t *Task, a func(*Task) A, b func(*Task) B) (x A, y B) {
	f := t.engine().Frame()
	c, ok := f.Branches().(*bothBranches[A, B])
	if !ok || !f.Free() || a == nil || b == nil {
		if t.engine().Checking() {
			return checkedBoth(t, a, b)
		}
		f, c = fit[bothBranches[A, B]](t, a == nil || b == nil)
	}
	c.first, c.b = engine.Entry(a), b // a itself is not kept, so it need not be allocated
	defer f.Guard()()
	f.Offer()
	x = a((*Task)(f.First()))
	if f.Retract() {
		y = c.b((*Task)(f.Second()))
	} else {
		y = c.result
	}
	f.End()
	return x, y
}

type bothBranches[A, B any] struct {
	first  uintptr
	b      func(*Task) B
	result B
}

func (c *bothBranches[A, B]) Second(t *engine.Task) { c.result = c.b((*Task)(t)) }
func (c *bothBranches[A, B]) Clear()                { *c = bothBranches[A, B]{} }

func (c *bothBranches[A, B]) PC(i int) uintptr {
	if i == 0 {
		return c.first
	}
	return engine.PC(c.b)
}

// Do is [Both] for any number of functions with no result. One worker runs them
// in order. If any is nil, Do panics and runs none.
func Do(t *Task, branches ...func(*Task)) {
	if slices.ContainsFunc(branches, func(fn func(*Task)) bool { return fn == nil }) {
		panic(engine.NewPanicError(engine.ErrNilFunc))
	}
	if t.engine().Checking() {
		checkedDo(t, branches)
	} else if len(branches) > 0 {
		do(t, branches)
	}
}

// do halves a list of branches. Even a single one gets a Task of its own.
func do(t *Task, branches []func(*Task)) {
	f, c := fit[doBranches](t, false)
	mid := (len(branches) + 1) / 2
	c.set(0, branches[:mid])
	c.set(1, branches[mid:])
	defer f.Guard()()
	f.Offer()
	c.run(f.First(), 0)
	if f.Retract() {
		c.run(f.Second(), 1)
	}
	f.End()
}

type doBranches struct {
	halves [2][]func(*Task)
	pcs    [2]uintptr // a snapshot must not read the user's slice, which a branch may change
}

func (c *doBranches) set(i int, half []func(*Task)) {
	if c.halves[i], c.pcs[i] = half, 0; len(half) == 1 {
		c.pcs[i] = engine.Entry(half[0])
	}
}

func (c *doBranches) run(t *engine.Task, i int) {
	if half := c.halves[i]; len(half) == 1 {
		half[0]((*Task)(t))
	} else if len(half) > 1 {
		do((*Task)(t), half)
	}
}

func (c *doBranches) Second(t *engine.Task) { c.run(t, 1) }
func (c *doBranches) Clear()                { *c = doBranches{} }
func (c *doBranches) PC(i int) uintptr      { return c.pcs[i] }

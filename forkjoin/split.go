package forkjoin

import "github.com/magpie/magpie/forkjoin/internal/engine"

// Split returns fn(a) and fn(b), which it may compute in parallel. It costs a
// few function calls and, if fn is not a new closure, allocates nothing. A method
// value, such as x.visit, allocates as a closure does.
//
// Neither branch may wait for the other. Both run, even in a cancelled run,
// unless one panics. The panic leaves Split as a [*PanicError] once neither is
// running, and may be recovered. It does not cancel the other branch, whose
// own panic, if any, is logged. Split panics if fn is nil.
//
// A worker offers only a few of its pending branches to others, and more at its
// next split. So while one leaf runs long, the rest may wait beside an idle worker.
// If leaves can be long or block, use [Both] or [Do].
func Split[In, Out any](t *Task, fn func(*Task, In) Out, a, b In) (x, y Out) {
	// The time of this function follows the number of its stores, spills included.
	// It is also all that a level of recursion adds to a stack in a profile.
	f := (*engine.Task)(t).Frame()
	c, ok := f.Branches().(*splitBranches[In, Out])
	if !ok || !f.Free() || f.Disturbed() || fn == nil {
		return splitSlow(t, fn, a, b)
	}
	c.fn, c.arg = fn, b
	defer f.Guard()()
	x = fn((*Task)(f.First()), a)
	if f.Disturbed() && !f.Continue() {
		return x, c.result
	}
	y = c.fn((*Task)(f.Second()), c.arg)
	if !f.Finish() {
		f.End()
	}
	return x, y
}

// Split is compiled in its caller's package, which can inline a method of the
// engine only if this package has done so. Without this it takes twice as long.
var _ = Split[int, int]

func splitSlow[In, Out any](t *Task, fn func(*Task, In) Out, a, b In) (x, y Out) {
	if t.engine().Checking() {
		return checkedSplit(t, fn, a, b)
	}
	f, c := fit[splitBranches[In, Out]](t, fn == nil)
	c.fn, c.arg = fn, b
	defer f.Guard()()
	f.Start()
	x = fn((*Task)(f.First()), a)
	if !f.Continue() {
		return x, c.result
	}
	y = fn((*Task)(f.Second()), b)
	f.End()
	return x, y
}

type splitBranches[In, Out any] struct {
	fn     func(*Task, In) Out
	arg    In
	result Out
}

func (c *splitBranches[In, Out]) Second(t *engine.Task) { c.result = c.fn((*Task)(t), c.arg) }
func (c *splitBranches[In, Out]) PC(int) uintptr        { return engine.PC(c.fn) }
func (c *splitBranches[In, Out]) Clear()                { *c = splitBranches[In, Out]{} }

// SplitDo is [Split] for a function with no result.
func SplitDo[In any](t *Task, fn func(*Task, In), a, b In) {
	f := (*engine.Task)(t).Frame()
	c, ok := f.Branches().(*splitDoBranches[In])
	if !ok || !f.Free() || f.Disturbed() || fn == nil {
		splitDoSlow(t, fn, a, b)
		return
	}
	c.fn, c.arg = fn, b
	defer f.Guard()()
	fn((*Task)(f.First()), a)
	if f.Disturbed() && !f.Continue() {
		return
	}
	c.fn((*Task)(f.Second()), c.arg)
	if !f.Finish() {
		f.End()
	}
}

func splitDoSlow[In any](t *Task, fn func(*Task, In), a, b In) {
	if t.engine().Checking() {
		checkedSplitDo(t, fn, a, b)
		return
	}
	f, c := fit[splitDoBranches[In]](t, fn == nil)
	c.fn, c.arg = fn, b
	defer f.Guard()()
	f.Start()
	if fn((*Task)(f.First()), a); f.Continue() {
		fn((*Task)(f.Second()), b)
		f.End()
	}
}

type splitDoBranches[In any] struct {
	fn  func(*Task, In)
	arg In
}

func (c *splitDoBranches[In]) Second(t *engine.Task) { c.fn((*Task)(t), c.arg) }
func (c *splitDoBranches[In]) PC(int) uintptr        { return engine.PC(c.fn) }
func (c *splitDoBranches[In]) Clear()                { *c = splitDoBranches[In]{} }

// fit is engine.Fit, after a panic if the split was given a nil function.
func fit[B any, P interface {
	*B
	engine.Branches
}](t *Task, nilFunc bool) (*engine.Frame, P) {
	if nilFunc {
		panic(engine.NewPanicError(engine.ErrNilFunc))
	}
	return engine.Fit[B, P](t.engine())
}

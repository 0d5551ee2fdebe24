package forkjoin

import "github.com/magpie/magpie/forkjoin/internal/engine"

// Split returns fn(a) and fn(b), which it may compute in parallel. It costs a
// few nanoseconds and, if fn is not a new closure, allocates nothing.
//
// Neither branch may wait for the other. Both run, even in a cancelled run,
// unless one panics. The panic leaves Split as a [*PanicError] once neither is
// running, and may be recovered. Split panics if fn is nil.
func Split[In, Out any](t *Task, fn func(*Task, In) Out, a, b In) (Out, Out) {
	x, y, p := split(t, fn, a, b)
	if p != nil {
		panic(p)
	}
	return x, y
}

// split returns a panic rather than raising it, because panicking from the
// deferred call would leave the stack in place, and unwinding a deep recursion
// would take quadratic time. It is Frame.Run with the calls written out.
func split[In, Out any](t *Task, fn func(*Task, In) Out, a, b In) (x, y Out, p *PanicError) {
	f := (*engine.Task)(t).Frame()
	c, ok := f.Branches().(*splitBranches[In, Out])
	if !ok || !f.Free() || fn == nil {
		f, c = fit[splitBranches[In, Out]](t, fn == nil)
	}
	c.fn, c.arg = fn, b
	if f.Begin() {
		f.Share()
	}
	defer func() {
		if !f.Free() {
			p = f.Abort(recover())
		}
	}()
	x = fn((*Task)(f.First()), a)
	if f.Disturbed() && !f.Reclaim() {
		return x, c.result, f.End()
	}
	y = fn((*Task)(f.Second()), b)
	if !f.Finish() {
		f.End()
	}
	return x, y, nil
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
	if p := splitDo(t, fn, a, b); p != nil {
		panic(p)
	}
}

func splitDo[In any](t *Task, fn func(*Task, In), a, b In) (p *PanicError) {
	f := (*engine.Task)(t).Frame()
	c, ok := f.Branches().(*splitDoBranches[In])
	if !ok || !f.Free() || fn == nil {
		f, c = fit[splitDoBranches[In]](t, fn == nil)
	}
	c.fn, c.arg = fn, b
	if f.Begin() {
		f.Share()
	}
	defer func() {
		if !f.Free() {
			p = f.Abort(recover())
		}
	}()
	fn((*Task)(f.First()), a)
	if f.Disturbed() && !f.Reclaim() {
		return f.End()
	}
	fn((*Task)(f.Second()), b)
	if !f.Finish() {
		f.End()
	}
	return nil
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

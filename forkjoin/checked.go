package forkjoin

import "github.com/magpie/magpie/forkjoin/internal/engine"

// These are the splits of a checking pool, where each branch is a goroutine. They
// are apart from the others so that no variable of those escapes to the heap.

func checkedSplit[In, Out any](t *Task, fn func(*Task, In) Out, a, b In) (x, y Out) {
	t.engine().Delegate().Split(
		branchOf(fn, func(t *Task) { x = fn(t, a) }),
		branchOf(fn, func(t *Task) { y = fn(t, b) }))
	return x, y
}

func checkedSplitDo[In any](t *Task, fn func(*Task, In), a, b In) {
	t.engine().Delegate().Split(
		branchOf(fn, func(t *Task) { fn(t, a) }),
		branchOf(fn, func(t *Task) { fn(t, b) }))
}

func checkedBoth[A, B any](t *Task, a func(*Task) A, b func(*Task) B) (x A, y B) {
	t.engine().Delegate().Split(
		branchOf(a, func(t *Task) { x = a(t) }),
		branchOf(b, func(t *Task) { y = b(t) }))
	return x, y
}

func checkedDo(t *Task, fns []func(*Task)) {
	branches := make([]engine.Branch, len(fns))
	for i, fn := range fns {
		branches[i] = branchOf(fn, fn)
	}
	t.engine().Delegate().Split(branches...)
}

// branchOf returns the branch that call makes of the user's function fn. It panics
// if that is nil.
func branchOf(fn any, call func(*Task)) engine.Branch {
	pc := engine.PC(fn)
	if pc == 0 {
		panic(engine.NewPanicError(engine.ErrNilFunc))
	}
	return engine.Branch{PC: pc, Call: func(t *engine.Task) { call((*Task)(t)) }}
}

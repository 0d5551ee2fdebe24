package forkjoin

import "github.com/magpie/magpie/forkjoin/internal/engine"

// These are the splits of a checking pool, where branches have goroutines of their
// own. They are apart from the others so that no variable of those escapes.

func checkedSplit[In, Out any](t *Task, fn func(*Task, In) Out, a, b In) (x, y Out) {
	rethrow(t.engine().Delegate().Split(
		branchOf(fn, func(t *Task) { x = fn(t, a) }),
		branchOf(fn, func(t *Task) { y = fn(t, b) })))
	return x, y
}

func checkedSplitDo[In any](t *Task, fn func(*Task, In), a, b In) {
	rethrow(t.engine().Delegate().Split(
		branchOf(fn, func(t *Task) { fn(t, a) }),
		branchOf(fn, func(t *Task) { fn(t, b) })))
}

// checkedBoth calls a on this goroutine, since to hand it to another would make it
// escape, on every pool.
func checkedBoth[A, B any](t *Task, a func(*Task) A, b func(*Task) B) (x A, y B) {
	if a == nil {
		panic(engine.NewPanicError(engine.ErrNilFunc))
	}
	var err error
	first, end := t.engine().Delegate().Beside(engine.Entry(a), branchOf(b, func(t *Task) { y = b(t) }))
	func() {
		normal := false
		defer func() { err = end(normal, recover()) }()
		x = a((*Task)(first))
		normal = true
	}()
	rethrow(err)
	return x, y
}

func checkedDo(t *Task, fns []func(*Task)) {
	branches := make([]engine.Branch, len(fns))
	for i, fn := range fns {
		branches[i] = branchOf(fn, fn)
	}
	rethrow(t.engine().Delegate().Split(branches...))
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

func rethrow(err error) {
	if err != nil {
		panic(err)
	}
}

package engine

import "runtime"

// A panic leaves a split as a *PanicError, once no branch is running. So the
// innermost split's guard recovers it and throws that instead. The guards further
// out must let it pass: each panic from a deferred call leaves the stack in place,
// so unwinding a deep recursion that way would take quadratic time. Go has no way
// to look at a panic without recovering it, but a guard can see who raised it.

//go:noinline
func rethrow(p *PanicError) { panic(p) }

// rethrown reports whether its caller was deferred, and is running because of a
// panic from rethrow.
//
//go:noinline
func rethrown() bool {
	var pcs [1]uintptr
	runtime.Callers(4, pcs[:]) // skips Callers, rethrown, the guard, and the runtime's panic
	fn := runtime.FuncForPC(pcs[0] - 1)
	return fn != nil && fn.Entry() == PC(rethrow)
}

// pass tells the split around f, if any, which panic is on its way there.
func (f *Frame) pass(p *PanicError) {
	if outer := f.prev.frame; outer != nil {
		outer.passing = p
	}
}

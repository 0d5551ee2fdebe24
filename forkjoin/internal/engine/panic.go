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

// convert ends a split whose branch on this goroutine panicked, or called
// runtime.Goexit if recovered is nil.
func (f *Frame) convert(recovered any) {
	t := &f.tasks[0]
	p := t.w.thread.panicError(recovered)
	if recovered == nil {
		t.run.Fail(p) // nothing can recover, so do not leave the others running
	}
	if f.abort(); recovered != nil {
		rethrow(p)
	}
}

// abort ends a split that is being unwound. It returns once no branch is running.
func (f *Frame) abort() {
	defer func() {
		if !f.Free() {
			f.convert(nil) // a task that ran during the wait called Goexit
		}
	}()
	f.settleFirst()
	f.end()
}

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
		f.abort(nil)
		return
	}
	f.abort(p)
	rethrow(p)
}

// abort ends a split that is being unwound by p, or by runtime.Goexit if that is
// nil. It returns once no branch is running.
func (f *Frame) abort(p *PanicError) {
	r := f.tasks[0].run
	defer func() {
		if !f.Free() { // a task that ran during the wait called Goexit, which ends p
			if p != nil {
				r.Fail(p)
			}
			f.convert(nil)
		}
	}()
	f.settleFirst()
	if other := f.end(); other != nil && other != p {
		r.logPanics(other) // only one can leave the split
	}
	f.pass(p)
}

// pass tells the split around f, if any, which panic is on its way there.
func (f *Frame) pass(p *PanicError) {
	if outer := f.prev.frame; outer != nil {
		outer.passing = p
	}
}

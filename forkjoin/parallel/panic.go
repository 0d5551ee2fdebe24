package parallel

import (
	"runtime"
)

// protect calls fn, and returns its error or its panic.
func protect(fn func() error) (err error) {
	returned := false
	defer func() {
		if returned {
			return
		}
		// Under GODEBUG=panicnil=1, recover gives nil for panic(nil). It does
		// for runtime.Goexit too, but then protect does not return.
		v := recover()
		if v == nil {
			v = new(runtime.PanicNilError)
		}
		err = panicError(v)
	}()
	err = fn()
	returned = true
	return err
}

// guard calls fn, and fails the run at once if it panics or calls
// runtime.Goexit. Left to unwind, either would fail the run only at the root,
// after all the other branches had run to the end. The scope must be a task's.
func (sc scope) guard(fn func(scope)) {
	exiting := true
	defer func() {
		if exiting {
			sc.t.Fail(panicError(nil))
		}
	}()
	if err := protect(func() error { fn(sc); return nil }); err != nil {
		sc.t.Fail(err)
	}
	exiting = false
}

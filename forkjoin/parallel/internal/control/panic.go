package control

import (
	"runtime"
)

// Protect calls fn, and returns its error or its panic.
func Protect(fn func() error) (err error) {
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
		err = PanicError(v)
	}()
	err = fn()
	returned = true
	return err
}

// Guard calls fn, and fails the run at once if it panics or calls
// runtime.Goexit. Left to unwind, either would fail the run only at the root,
// after all the other branches had run to the end. The scope must be a task's.
func (sc Scope) Guard(fn func(Scope)) {
	exiting := true
	defer func() {
		if exiting {
			sc.Task.Fail(PanicError(nil))
		}
	}()
	if err := Protect(func() error { fn(sc); return nil }); err != nil {
		sc.Task.Fail(err)
	}
	exiting = false
}

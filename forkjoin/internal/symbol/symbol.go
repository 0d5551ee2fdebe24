// Package symbol says what a program counter stands for in the user's source.
//
// The runtime knows a task by the entry point of its function, which is free to
// read. All the work of naming it is left until somebody asks.
package symbol

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// A Site is a function and a place in it.
type Site struct {
	Name string
	File string // empty if Go has no source for the function, as for an interface's method
	Line int
}

// String returns "name (file:line)", or as much of that as is known.
func (s Site) String() string {
	if s.File == "" {
		return s.Name
	}
	return fmt.Sprintf("%s (%s:%d)", s.Name, s.File, s.Line)
}

// Anonymous reports whether the function is a literal, and so is named only by a number.
func (s Site) Anonymous() bool {
	stem := strings.TrimRight(s.Name, "0123456789.")
	return stem != s.Name && strings.HasSuffix(stem, ".func")
}

// sites holds the result of Of for each pc that it has been given.
var sites sync.Map

// Of describes pc, which is a function's entry point or comes from [Caller].
// It returns the zero Site if pc is 0.
func Of(pc uintptr) Site {
	if s, ok := sites.Load(pc); ok {
		return s.(Site)
	}
	f := frameAt(pc)
	if f.Entry == pc {
		f = function(pc)
	}
	s := Site{f.Function, f.File, f.Line}
	if s.File == generated {
		s = unwrap(f)
	}
	s.Name = outsideLoops(s.Name)
	sites.Store(pc, s)
	return s
}

// Caller returns the pc of the innermost call on the stack, above the function
// that calls Caller, that is made by a function whose name has none of the prefixes.
func Caller(prefixes ...string) uintptr {
	var pcs [16]uintptr
	for _, pc := range pcs[:runtime.Callers(3, pcs[:])] {
		name := Of(pc - 1).Name
		if !slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) }) {
			return pc - 1
		}
	}
	return 0
}

// frameAt describes the instruction at pc. If that was inlined, Func is nil, and
// only Entry is of the function that it was inlined into.
func frameAt(pc uintptr) runtime.Frame {
	f, _ := runtime.CallersFrames([]uintptr{pc + 1}).Next()
	return f
}

// function describes the function at entry, even if it begins with inlined code.
func function(entry uintptr) runtime.Frame {
	for f := range instructions(entry) {
		if f.Func != nil {
			return f
		}
	}
	return frameAt(entry)
}

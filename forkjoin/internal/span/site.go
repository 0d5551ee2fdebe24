package span

import (
	"reflect"
	"runtime"
	"strings"
	"sync"
)

// A Frame is one step of a call path.
type Frame struct {
	Name  string // of a function, unless Named
	Named bool   // a task gave itself the name
	File  string
	Line  int
}

// A site is a Frame and what identifies it.
type site struct {
	Frame
	pc      uintptr // 0 for a name
	library bool    // in package parallel
}

// The prefixes of function names in the runtime's own packages.
var (
	forkjoinPath   = strings.TrimSuffix(reflect.TypeFor[site]().PkgPath(), "/internal/span")
	forkjoinPrefix = forkjoinPath + "."
	parallelPrefix = forkjoinPath + "/parallel."
)

// siteOf describes the function whose entry point is pc.
func siteOf(pc uintptr) *site {
	s := &site{pc: pc}
	if fn := runtime.FuncForPC(pc); fn != nil {
		s.Name = fn.Name()
		s.File, s.Line = fn.FileLine(pc)
		s.library = strings.HasPrefix(s.Name, parallelPrefix)
	}
	return s
}

// The tasks of package parallel run the same few functions whatever they were
// asked to do. So they are known by the call that the user made instead.

// A stack is deep enough to reach that call from a fork.
type stack [16]uintptr

// calls holds the result of findCall for each stack seen. There are only as many
// as the program has ways to reach package parallel.
var calls sync.Map

// parallelCall describes the call of package parallel that the calling goroutine
// is in, or returns nil if the package is forking from a task of its own.
func parallelCall() *site {
	var pcs stack
	n := runtime.Callers(3, pcs[:])
	s, ok := calls.Load(pcs)
	if !ok {
		key := pcs // on the heap only now
		s = findCall(runtime.CallersFrames(key[:n]))
		calls.Store(key, s)
	}
	return s.(*site)
}

func findCall(frames *runtime.Frames) *site {
	callee := ""
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if name, ok := strings.CutPrefix(f.Function, parallelPrefix); ok {
			callee = name
		} else if callee != "" {
			if strings.HasPrefix(f.Function, forkjoinPrefix) {
				break
			}
			callee = callee[:strings.IndexAny(callee+".", ".[")]
			caller := f.Function[strings.LastIndexByte(f.Function, '/')+1:]
			name := "parallel." + callee + " in " + caller
			return &site{pc: f.PC, Frame: Frame{Name: name, File: f.File, Line: f.Line}}
		}
	}
	return nil
}

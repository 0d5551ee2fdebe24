package span

import (
	"reflect"
	"runtime"
	"strings"
	"sync"

	"github.com/magpie/magpie/forkjoin/internal/symbol"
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
	internalPrefix = forkjoinPath + "/internal/"
	parallelPrefix = forkjoinPath + "/parallel."
	beneathPrefix  = forkjoinPath + "/parallel/"
)

// inParallel reports whether a function is of package parallel, or of one beneath it.
func inParallel(name string) bool {
	return strings.HasPrefix(name, parallelPrefix) || strings.HasPrefix(name, beneathPrefix)
}

// siteOf describes the function whose entry point is pc.
func siteOf(pc uintptr) *site {
	s := symbol.Of(pc)
	return &site{Frame: Frame{Name: s.Name, File: s.File, Line: s.Line}, pc: pc, library: inParallel(s.Name)}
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
	var callee runtime.Frame // the outermost so far in package parallel
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		switch {
		case inParallel(f.Function):
			callee = f
		case callee.PC == 0:
		case strings.HasPrefix(f.Function, forkjoinPrefix), strings.HasPrefix(f.Function, internalPrefix):
			return nil
		default:
			return callSite(f, callee)
		}
	}
	return nil
}

const mapSeq = "parallel.MapSeq"

func callSite(caller, callee runtime.Frame) *site {
	name := strings.TrimPrefix(callee.Function, parallelPrefix)
	name = "parallel." + name[:strings.IndexAny(name+".", ".[")]
	if strings.EqualFold(name, mapSeq) {
		// It forks from within the user's iterator, which says nothing of the call.
		return &site{pc: callee.PC, Frame: Frame{Name: mapSeq, File: callee.File, Line: callee.Line}}
	}
	name += " in " + caller.Function[strings.LastIndexByte(caller.Function, '/')+1:]
	return &site{pc: caller.PC, Frame: Frame{Name: name, File: caller.File, Line: caller.Line}}
}

// Alias moves the new strand s, which is on the path of a call of package parallel,
// to the user's function at pc. A literal's name would add nothing to the call's, so
// it gets no frame, and only gives MapSeq the place that its call lacks.
func (s *Strand) Alias(pc uintptr) {
	call := s.chain.path
	switch fn := runtime.FuncForPC(pc); {
	case fn == nil || fn.Entry() != pc: // the call had no function
	case !symbol.Of(pc).Anonymous():
		s.moveTo(call.follow(pc, siteOf))
	case call.site.Name == mapSeq:
		s.moveTo(call.parent.follow(pc, func(pc uintptr) *site {
			at := siteOf(pc)
			at.Name = mapSeq
			return at
		}))
	}
}

func (s *Strand) moveTo(p *path) {
	if p != nil {
		s.chain = s.chain.on(p)
	}
}

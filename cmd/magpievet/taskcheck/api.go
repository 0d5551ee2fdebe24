package taskcheck

import (
	"go/types"
	"slices"
)

const (
	modulePath   = "github.com/magpie/magpie"
	forkjoinPath = modulePath + "/forkjoin"
	parallelPath = forkjoinPath + "/parallel"
	executorPath = forkjoinPath + "/executor"
	profilePath  = forkjoinPath + "/profile"
)

// apiFate tells where a function of magpie's, or one that only the runtime could
// explain, runs its i'th argument. Each of magpie's runs it as another task,
// apart from the few named here, so a new one needs no entry.
func apiFate(fn *types.Func, i int) (f fate, ok bool) {
	if fn.Pkg() == nil || !fn.Exported() {
		return here, false
	}
	switch name := fn.Name(); fn.Pkg().Path() {
	case forkjoinPath:
		switch name {
		case "Blocking":
			return here, true
		case "Split", "SplitDo", "SplitN", "Both":
			return inBranch, true
		case "Do":
			if fn.Signature().Recv() == nil {
				return inBranch, true
			}
			return inRun, true
		case "Fork", "Go":
			return inFork, true
		case "Run":
			return inRun, true
		case "Async":
			return inAsync, true
		}
		return inTask, true
	case parallelPath:
		const seq, sink = 1, 3
		if name == "MapSeq" && i == seq || name == "Pipe" && i == sink {
			return here, true
		}
		if name == "Pipe" && i == seq {
			return inGoroutine, true
		}
		return inBody, true
	case executorPath:
		return inExecutor, true
	case profilePath:
		return inRun, true
	case "time", "context":
		return inGoroutine, name == "AfterFunc"
	}
	return here, false
}

// safeAnywhere reports whether any goroutine may call a method of Task.
func safeAnywhere(method *types.Func) bool {
	return slices.Contains([]string{"Context", "Err", "Fail"}, method.Name())
}

// isTask reports whether t, which may be nil, is *forkjoin.Task.
func isTask(t types.Type) bool {
	p, ok := types.Unalias(t).(*types.Pointer)
	if !ok {
		return false
	}
	named, ok := types.Unalias(p.Elem()).(*types.Named)
	return ok && named.Obj().Name() == "Task" && named.Obj().Pkg().Path() == forkjoinPath
}

// isOpaque reports whether t is a public type of package forkjoin. A Future or a
// Memo may have a task somewhere inside, but any task may use it.
func isOpaque(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Exported() && named.Obj().Pkg().Path() == forkjoinPath
}

// is reports whether obj is a function of the package with one of the names.
func is(obj types.Object, path string, names ...string) bool {
	fn, ok := obj.(*types.Func)
	return ok && fn.Pkg() != nil && fn.Pkg().Path() == path && slices.Contains(names, fn.Name())
}

// holdsTask reports whether t is a task, or has one among its fields or elements.
func holdsTask(t types.Type) bool { return reaches(t, 5, isTask, true) }

// holdsFunc reports whether t is a function, or a collection of functions.
func holdsFunc(t types.Type) bool { return reaches(t, 2, isFunc, false) }

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// reaches reports whether a type that matches is at most depth steps inside t.
func reaches(t types.Type, depth int, match func(types.Type) bool, throughFields bool) bool {
	if t == nil || depth < 0 {
		return false
	}
	if match(t) {
		return true
	}
	if isOpaque(t) {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Chan:
	case interface{ Elem() types.Type }:
		return reaches(t.Elem(), depth-1, match, throughFields)
	case *types.Struct:
		for field := range t.Fields() {
			if throughFields && reaches(field.Type(), depth-1, match, true) {
				return true
			}
		}
	}
	return false
}

// ownTask returns a function's first parameter that is a task, or nil.
func ownTask(sig *types.Signature) *types.Var {
	for param := range sig.Params().Variables() {
		if isTask(param.Type()) {
			return param
		}
	}
	return nil
}

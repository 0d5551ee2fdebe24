// Package taskcheck defines an Analyzer that reports a *forkjoin.Task that is
// used or kept outside the call that received it, and two mistakes with threads.
//
// # Tasks
//
// A branch, a fork, a nested run, a stage, a body of package parallel, an
// executor's task and a goroutine may not use the task that started them:
//
//	forkjoin.Do(t, func(branch *forkjoin.Task) {
//		t.Go(work) // should be branch.Go
//	})
//
// The methods Context, Err and Fail are safe anywhere, and so is a function that
// calls only those. A closure that runs within the call, such as a deferred one,
// a local helper or the argument of Blocking, may use the task freely.
//
// A task may not be assigned to a variable that outlives its call either:
//
//	pool.Do(ctx, func(t *forkjoin.Task) error {
//		saved = t // of no use once Do returns
//		return nil
//	})
//
// The analyzer follows function values through local variables, slices and the
// parameters of other functions, in any package. It does not follow a task or a
// function through an interface or a channel.
//
// # Threads
//
// Workers are locked to their threads, and Go ends the process if an [iter.Pull]
// iterator is called under another lock than it was made under. So a task that a
// worker may run must not share the iterator with the code around it:
//
//	next, stop := iter.Pull(lines)
//	defer stop()
//	t.Go(func(*forkjoin.Task) error {
//		line, _ := next() // fatal if the fork is stolen
//		return handle(line)
//	})
//
// The function of Run or Pool.Do runs on its caller, and may. This check is off in
// a package that sets Threads.Unlocked.
//
// A goroutine that ends with its thread locked takes the thread with it, but a task
// leaves it to later tasks. So a task that calls [runtime.LockOSThread], itself or
// through other functions, must have a call of UnlockOSThread too.
package taskcheck

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"
)

// Analyzer reports a *forkjoin.Task that is used or kept outside the call that
// received it, and a task that misuses its thread.
var Analyzer = &analysis.Analyzer{
	Name: "magpievet",
	Doc: `report a *forkjoin.Task used or kept outside the call that received it

Each branch, fork, parallel body, executor's task and goroutine must use its own
*Task, or none. Only Context, Err and Fail are safe anywhere.

It also reports an iter.Pull iterator that crosses into or out of a task that a
worker may run, and a task that locks its thread and never unlocks it.`,
	URL:       "https://github.com/magpie/magpie/blob/main/docs/testing.md",
	Requires:  []*analysis.Analyzer{inspect.Analyzer},
	FactTypes: []analysis.Fact{new(summary), new(lockFact)},
	Run:       run,
}

// A checker holds what is known of one package.
type checker struct {
	*analysis.Pass
	root inspector.Cursor

	// Fixed by index.
	literals []inspector.Cursor
	objects  []types.Object // those that have uses, in source order
	uses     map[types.Object][]inspector.Cursor
	helpers  map[types.Object]*ast.FuncLit // variables that are defined as a literal

	// These only grow, in solve.
	literalFates map[*ast.FuncLit]fate
	fates        map[types.Object]fate // of the functions that an object is or holds
	bound        map[types.Object]bool // variables whose task is used as only its own call may
}

func run(pass *analysis.Pass) (any, error) {
	c := &checker{
		Pass:         pass,
		root:         pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root(),
		uses:         make(map[types.Object][]inspector.Cursor),
		helpers:      make(map[types.Object]*ast.FuncLit),
		literalFates: make(map[*ast.FuncLit]fate),
		fates:        make(map[types.Object]fate),
		bound:        make(map[types.Object]bool),
	}
	c.index()
	c.solve()
	c.exportSummaries()
	c.reportOuterTasks()
	c.reportKeptTasks()
	c.reportSharedIterators()
	c.reportKeptLocks()
	return nil, nil
}

// index finds the function literals, and the uses of whatever is or holds a
// function or a task.
func (c *checker) index() {
	for cur := range c.root.Preorder((*ast.FuncLit)(nil), (*ast.Ident)(nil)) {
		switch n := cur.Node().(type) {
		case *ast.FuncLit:
			c.literals = append(c.literals, cur)
			if id, ok := destination(cur).(*ast.Ident); ok && c.TypesInfo.Defs[id] != nil {
				c.helpers[c.TypesInfo.Defs[id]] = n
			}
		case *ast.Ident:
			obj := c.TypesInfo.Uses[n]
			if fn, ok := obj.(*types.Func); ok && fn.Pkg() == c.Pkg {
				obj = fn.Origin()
			} else if v, ok := obj.(*types.Var); !ok || v.IsField() || !holdsFunc(v.Type()) && !holdsTask(v.Type()) {
				continue
			}
			if c.uses[obj] == nil {
				c.objects = append(c.objects, obj)
			}
			c.uses[obj] = append(c.uses[obj], cur)
		}
	}
}

// solve works out where each function runs, and which variables are bound. The
// answers depend on each other, in cycles where there is recursion, so it starts
// from "here" and "not bound" and repeats until nothing changes.
func (c *checker) solve() {
	for changed := true; changed; {
		changed = false
		for _, cur := range c.literals {
			changed = worsen(c.literalFates, cur.Node().(*ast.FuncLit), c.fateOf(cur)) || changed
		}
		for _, obj := range c.objects {
			if holdsFunc(obj.Type()) {
				changed = worsen(c.fates, obj, c.fateOfObject(obj)) || changed
			} else if !c.bound[obj] && c.isBound(obj) {
				c.bound[obj], changed = true, true
			}
		}
	}
}

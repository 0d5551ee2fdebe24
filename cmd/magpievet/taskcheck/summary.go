package taskcheck

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// An effect is what a function does with one of its parameters.
type effect struct {
	Fate  fate // if it holds functions
	Bound bool // it holds a task, which must be the caller's own
}

// assumed returns the effect of a function of which nothing is known.
func assumed(param types.Type) (e effect) {
	if holdsFunc(param) {
		e.Fate = unknown
	}
	e.Bound = isTask(param)
	return e
}

// A summary is the fact that gives an exported function's effects to other
// packages, its receiver's first. There is none if they are all as assumed.
type summary struct{ Effects []effect }

func (*summary) AFact() {}

func (s *summary) String() string {
	var parts []string
	for _, e := range s.Effects {
		switch {
		case e.Bound:
			parts = append(parts, "bound")
		case e.Fate == unknown:
			parts = append(parts, "unknown")
		case e.Fate.away():
			parts = append(parts, fmt.Sprint("in ", e.Fate))
		default:
			parts = append(parts, "-")
		}
	}
	return strings.Join(parts, ", ")
}

// inputs returns a function's receiver, if any, and its parameters.
func inputs(sig *types.Signature) []*types.Var {
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		return slices.Insert(params, 0, sig.Recv())
	}
	return params
}

// observed returns the effect on a parameter of a function in this package.
func (c *checker) observed(param *types.Var) effect {
	// A function that ignores its task today is still owed the right one.
	ignored := isTask(param.Type()) && c.uses[param] == nil
	return effect{Fate: c.fates[param], Bound: c.bound[param] || ignored}
}

func (c *checker) exportSummaries() {
	for cur := range c.root.Preorder((*ast.FuncDecl)(nil)) {
		decl := cur.Node().(*ast.FuncDecl)
		fn, ok := c.TypesInfo.Defs[decl.Name].(*types.Func)
		if !ok || !fn.Exported() || decl.Body == nil {
			continue
		}
		s, news := new(summary), false
		for _, param := range inputs(fn.Signature()) {
			e := c.observed(param)
			s.Effects = append(s.Effects, e)
			news = news || e != assumed(param.Type())
		}
		if news {
			c.ExportObjectFact(fn, s)
		}
	}
}

// effectOf returns what a declared function does with its i'th input.
func (c *checker) effectOf(fn *types.Func, i int) effect {
	fn = fn.Origin()
	param := inputs(fn.Signature())[i]
	if f, ok := apiFate(fn, i); ok && holdsFunc(param.Type()) {
		return effect{Fate: f}
	}
	var s summary
	switch recv := fn.Signature().Recv(); {
	case recv != nil && isTask(recv.Type()) && i == 0:
		return effect{Bound: !safeAnywhere(fn)}
	case recv != nil && types.IsInterface(recv.Type()):
	case fn.Pkg() == c.Pkg:
		return c.observed(param)
	case c.ImportObjectFact(fn, &s):
		return s.Effects[i]
	}
	return assumed(param.Type())
}

// argument returns what a call does with its i'th argument.
func (c *checker) argument(call *ast.CallExpr, i int) effect {
	arg := c.TypesInfo.TypeOf(call.Args[i])
	fun := ast.Unparen(call.Fun)
	lit, _ := fun.(*ast.FuncLit)
	switch callee := typeutil.Callee(c.TypesInfo, call).(type) {
	case *types.Builtin:
		if name := callee.Name(); name == "len" || name == "cap" {
			return effect{}
		}
	case *types.Var:
		lit = c.helpers[callee]
	case *types.Func:
		if sel, ok := fun.(*ast.SelectorExpr); ok && c.TypesInfo.Selections[sel] != nil && c.TypesInfo.Selections[sel].Kind() == types.MethodVal {
			i++ // after the receiver
		}
		params := inputs(callee.Origin().Signature())
		if i = min(i, len(params)-1); alike(params[i].Type(), arg) {
			return c.effectOf(callee, i)
		}
	}
	if lit != nil {
		params := inputs(c.signature(lit))
		if param := params[min(i, len(params)-1)]; alike(param.Type(), arg) {
			return c.observed(param)
		}
	}
	return assumed(arg)
}

// alike reports whether a parameter shows what its argument holds. One of an
// interface or generic type hides it, and nothing was learned about it.
func alike(param, arg types.Type) bool {
	return holdsFunc(param) == holdsFunc(arg) && holdsTask(param) == holdsTask(arg)
}

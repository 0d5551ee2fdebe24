package taskcheck

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// A fate tells where a function value is called, as seen from the call that has
// it. Of several fates, the greatest counts.
type fate uint8

const (
	here    fate = iota // within that call, or never
	unknown             // it goes where the analyzer cannot follow
	inRun               // as another task, but on that call's goroutine
	inGoroutine
	inTask // this and the rest may be on a worker's thread
	inExecutor
	inBody
	inAsync
	inFork
	inBranch
)

func (f fate) String() string {
	return [...]string{
		here:        "the same call",
		unknown:     "a function that has its own",
		inRun:       "another run",
		inGoroutine: "a goroutine",
		inTask:      "another task",
		inExecutor:  "an executor's task",
		inBody:      "a parallel body",
		inAsync:     "another run",
		inFork:      "a fork",
		inBranch:    "a branch",
	}[f]
}

// away reports whether the function is known to run outside the call.
func (f fate) away() bool { return f > unknown }

// task reports whether the function is known to run as a task.
func (f fate) task() bool { return f.away() && f != inGoroutine }

// onWorker reports whether the function may run on a worker's locked thread,
// even if the pool has no hooks.
func (f fate) onWorker() bool { return f >= inTask }

// worsen raises fates[key] to f, and reports whether that changed it.
func worsen[K comparable](fates map[K]fate, key K, f fate) bool {
	if f <= fates[key] {
		return false
	}
	fates[key] = f
	return true
}

// fateOf follows the expression at cur, which is or holds functions.
func (c *checker) fateOf(cur inspector.Cursor) fate {
	parent := cur.Parent()
	switch kind, i := cur.ParentEdge(); kind {
	case edge.CallExpr_Fun:
		if startsGoroutine(cur) {
			return inGoroutine
		}
		return here
	case edge.CallExpr_Args:
		call := parent.Node().(*ast.CallExpr)
		switch {
		case c.passesOn(call):
			return c.fateOf(parent)
		case startsGoroutine(cur):
			return inGoroutine
		}
		return c.argument(call, i).Fate
	case edge.ParenExpr_X, edge.SelectorExpr_Sel, edge.IndexExpr_X, edge.IndexListExpr_X, edge.SliceExpr_X,
		edge.KeyValueExpr_Value, edge.CompositeLit_Elts:
		if kind == edge.KeyValueExpr_Value {
			parent = parent.Parent()
		}
		if holdsFunc(c.typeOf(parent)) {
			return c.fateOf(parent)
		}
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values:
		return c.fateOfStore(cur, destination(cur))
	case edge.RangeStmt_X:
		if value := parent.Node().(*ast.RangeStmt).Value; value != nil && !isFunc(c.typeOf(cur)) {
			return c.fateOfStore(cur, value)
		}
		return here
	case edge.AssignStmt_Lhs, edge.BinaryExpr_X, edge.BinaryExpr_Y:
		return here
	}
	return unknown
}

// fateOfStore follows the functions at cur into a variable of the same function.
func (c *checker) fateOfStore(cur inspector.Cursor, dst ast.Expr) fate {
	if id, ok := dst.(*ast.Ident); ok && id.Name == "_" {
		return here
	}
	if v, _ := c.variable(dst); v != nil && holdsFunc(v.Type()) {
		for fn := range cur.Parent().Enclosing(functions...) {
			if declares(fn.Node(), v) && v.Kind() == types.LocalVar {
				return c.fates[v]
			}
			break
		}
	}
	return unknown
}

var functions = []ast.Node{(*ast.FuncLit)(nil), (*ast.FuncDecl)(nil)}

// fateOfObject follows every use of a variable, or of a declared function as a value.
func (c *checker) fateOfObject(obj types.Object) (f fate) {
	_, declared := obj.(*types.Func)
	for _, use := range c.uses[obj] {
		f = max(f, c.fateOf(use))
		if declared {
			continue
		}
		// A closure takes what it captures wherever it goes.
		for lit := range use.Enclosing((*ast.FuncLit)(nil)) {
			if !declares(lit.Node(), obj) {
				f = max(f, c.literalFates[lit.Node().(*ast.FuncLit)])
			}
		}
	}
	return f
}

// separate reports whether a literal runs apart from the call that makes it. One
// that was lost sight of is taken to if it asks for a task of its own.
func (c *checker) separate(lit *ast.FuncLit) bool {
	f := c.literalFates[lit]
	return f.away() || f == unknown && ownTask(c.signature(lit)) != nil
}

func (c *checker) signature(lit *ast.FuncLit) *types.Signature {
	return c.TypesInfo.TypeOf(lit).(*types.Signature)
}

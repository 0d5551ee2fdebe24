package taskcheck

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// reportKeptTasks reports each task that is stored where it outlives its call.
func (c *checker) reportKeptTasks() {
	for _, v := range c.objects {
		if !holdsTask(v.Type()) || isGlobal(v) {
			continue
		}
		for _, use := range c.uses[v] {
			if op := c.operand(use); isTask(c.typeOf(op)) {
				c.checkKept(op, v)
			}
		}
	}
}

// checkKept looks at where the task at op, which is v or a part of it, is put.
func (c *checker) checkKept(op inspector.Cursor, v types.Object) {
	report := func(format string, args ...any) {
		e := op.Node().(ast.Expr)
		c.Report(analysis.Diagnostic{
			Pos: e.Pos(), End: e.End(), Category: "kept",
			Message: "*Task " + types.ExprString(e) + " " + fmt.Sprintf(format, args...),
		})
	}
	value := c.container(op)
	call := c.callOf(op, v)
	if dst := destination(value); dst != nil && c.outlives(dst, call) {
		report("assigned to %s, which outlives the call that received it", types.ExprString(dst))
	} else if role(value) == edge.ReturnStmt_Results {
		for fn := range value.Enclosing(functions...) {
			if fn.Node() == call && c.fateOfFunction(call).away() {
				report("returned from the call that received it")
			}
			break
		}
	}
}

// container widens an expression to the value that is built around it: from t to
// append(list, &entry{task: t}), say.
func (c *checker) container(cur inspector.Cursor) inspector.Cursor {
	for ; ; cur = cur.Parent() {
		switch role(cur) {
		case edge.ParenExpr_X, edge.UnaryExpr_X, edge.KeyValueExpr_Value, edge.CompositeLit_Elts:
		case edge.CallExpr_Args:
			if !c.passesOn(cur.Parent().Node().(*ast.CallExpr)) {
				return cur
			}
		default:
			return cur
		}
	}
}

// callOf returns the function whose return ends the task in v: the innermost one
// around v that the runtime calls with a task. It returns nil if there is none,
// as in a helper, whose caller's task and variables all outlast it.
func (c *checker) callOf(cur inspector.Cursor, v types.Object) ast.Node {
	for fn := range cur.Enclosing(functions...) {
		if !declares(fn.Node(), v) {
			continue
		}
		switch fn := fn.Node().(type) {
		case *ast.FuncLit:
			if c.separate(fn) && ownTask(c.signature(fn)) != nil {
				return fn
			}
		case *ast.FuncDecl:
			if c.fateOfFunction(fn).away() && ownTask(c.TypesInfo.Defs[fn.Name].(*types.Func).Signature()) != nil {
				return fn
			}
		}
	}
	return nil
}

func (c *checker) fateOfFunction(fn ast.Node) fate {
	if decl, ok := fn.(*ast.FuncDecl); ok {
		return c.fates[c.TypesInfo.Defs[decl.Name]]
	}
	return c.literalFates[fn.(*ast.FuncLit)]
}

// outlives reports whether dst is still there once call, if any, has returned.
func (c *checker) outlives(dst ast.Expr, call ast.Node) bool {
	v, indirect := c.variable(dst)
	switch {
	case v == nil || v.Name() == "_":
		return false
	case isGlobal(v):
		return true
	case call == nil:
		return false
	case !declares(call, v):
		return true
	}
	// What an input of the call points to is its caller's.
	var body *ast.BlockStmt
	switch call := call.(type) {
	case *ast.FuncLit:
		body = call.Body
	case *ast.FuncDecl:
		body = call.Body
	}
	return indirect && !declares(body, v) && v.Kind() != types.ResultVar
}

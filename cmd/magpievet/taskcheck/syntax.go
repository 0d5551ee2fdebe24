package taskcheck

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// role returns the part that cur plays in its parent.
func role(cur inspector.Cursor) edge.Kind {
	kind, _ := cur.ParentEdge()
	return kind
}

// parenthesized returns cur with any parentheses around it.
func parenthesized(cur inspector.Cursor) inspector.Cursor {
	for role(cur) == edge.ParenExpr_X {
		cur = cur.Parent()
	}
	return cur
}

// destination returns what the expression at cur is assigned to, or nil.
func destination(cur inspector.Cursor) ast.Expr {
	switch kind, i := cur.ParentEdge(); kind {
	case edge.AssignStmt_Rhs:
		return cur.Parent().Node().(*ast.AssignStmt).Lhs[i]
	case edge.ValueSpec_Values:
		return cur.Parent().Node().(*ast.ValueSpec).Names[i]
	}
	return nil
}

// startsGoroutine reports whether cur is the function or an argument of the call
// in a go statement.
func startsGoroutine(cur inspector.Cursor) bool {
	return role(parenthesized(cur).Parent()) == edge.GoStmt_Call
}

// declares reports whether obj is declared inside n.
func declares(n ast.Node, obj types.Object) bool { return n.Pos() <= obj.Pos() && obj.Pos() < n.End() }

func isGlobal(obj types.Object) bool { return obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope() }

func (c *checker) typeOf(cur inspector.Cursor) types.Type {
	return c.TypesInfo.TypeOf(cur.Node().(ast.Expr))
}

// variable returns the variable that e is or is a part of, or nil. It also
// reports whether the way from there to e goes through a pointer, slice or map.
func (c *checker) variable(e ast.Expr) (v *types.Var, indirect bool) {
	var whole ast.Expr
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ = c.TypesInfo.ObjectOf(e).(*types.Var)
		return v, false
	case *ast.SelectorExpr:
		sel := c.TypesInfo.Selections[e]
		if sel == nil {
			return c.variable(e.Sel) // of another package
		}
		whole, indirect = e.X, sel.Indirect()
	case *ast.IndexExpr:
		_, array := c.TypesInfo.TypeOf(e.X).Underlying().(*types.Array)
		whole, indirect = e.X, !array
	case *ast.StarExpr:
		whole, indirect = e.X, true
	default:
		return nil, false
	}
	v, before := c.variable(whole)
	return v, before || indirect
}

// passesOn reports whether the result of a call holds its arguments, as that of
// a conversion or of append does.
func (c *checker) passesOn(call *ast.CallExpr) bool {
	id, _ := ast.Unparen(call.Fun).(*ast.Ident)
	return c.TypesInfo.Types[call.Fun].IsType() || c.TypesInfo.Uses[id] == types.Universe.Lookup("append")
}

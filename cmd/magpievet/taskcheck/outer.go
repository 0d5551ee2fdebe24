package taskcheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// operand widens the use of a variable to the part of it that is used: from s
// to s.tasks[i], say.
func (c *checker) operand(cur inspector.Cursor) inspector.Cursor {
	for ; ; cur = cur.Parent() {
		switch role(cur) {
		case edge.ParenExpr_X, edge.SelectorExpr_Sel, edge.IndexExpr_X:
		case edge.StarExpr_X, edge.UnaryExpr_X:
			if isTask(c.typeOf(cur)) {
				return cur
			}
		case edge.SelectorExpr_X:
			if c.method(cur) != nil {
				return cur
			}
		default:
			return cur
		}
	}
}

// method returns the method that is selected from the expression at cur, or nil.
func (c *checker) method(cur inspector.Cursor) *types.Func {
	if role(cur) != edge.SelectorExpr_X {
		return nil
	}
	fn, _ := c.TypesInfo.Uses[cur.Parent().Node().(*ast.SelectorExpr).Sel].(*types.Func)
	return fn
}

// binds reports whether an operand is or holds a task, and uses it as only that
// task's own call may.
func (c *checker) binds(op inspector.Cursor) bool {
	if !holdsTask(c.typeOf(op)) {
		return false
	}
	if method := c.method(op); method != nil {
		return c.effectOf(method, 0).Bound
	}
	switch kind, i := op.ParentEdge(); kind {
	case edge.CallExpr_Args:
		return c.argument(op.Parent().Node().(*ast.CallExpr), i).Bound
	case edge.AssignStmt_Lhs, edge.BinaryExpr_X, edge.BinaryExpr_Y:
		return false
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values:
		if id, ok := destination(op).(*ast.Ident); ok && id.Name != "_" {
			if alias := c.TypesInfo.Defs[id]; alias != nil && isTask(alias.Type()) {
				return c.bound[alias]
			}
		}
	}
	return isTask(c.typeOf(op))
}

// isBound reports whether some use of a variable binds the task that it came
// with. One that is given another task may be using only that.
func (c *checker) isBound(v types.Object) (bound bool) {
	for _, use := range c.uses[v] {
		op := c.operand(use)
		if role(op) == edge.AssignStmt_Lhs && op != use && isTask(c.typeOf(op)) {
			return false
		}
		bound = bound || c.binds(op)
	}
	return bound
}

// A misuse is an operand that binds a task from outside that task's call.
type misuse struct {
	op    inspector.Cursor
	where fate
	lit   *ast.FuncLit // the function that it is in, if that is what runs apart
}

// displaced tells whether an operand of v is used apart from the call that has v.
func (c *checker) displaced(op inspector.Cursor, v types.Object) (m misuse, ok bool) {
	if c.method(op) != nil {
		if f := c.fateOf(op.Parent()); f.away() {
			return misuse{op: op, where: f}, true
		}
	} else if startsGoroutine(op) {
		return misuse{op: op, where: inGoroutine}, true
	}
	for cur := range op.Enclosing((*ast.FuncLit)(nil)) {
		// What a global holds is reported where it is assigned.
		if lit := cur.Node().(*ast.FuncLit); !declares(lit, v) && !isGlobal(v) && c.separate(lit) {
			return misuse{op, c.literalFates[lit], lit}, true
		}
	}
	return misuse{}, false
}

// reportOuterTasks reports each use of a task apart from its call.
func (c *checker) reportOuterTasks() {
	var misuses []misuse
	for _, v := range c.objects {
		if !holdsTask(v.Type()) {
			continue
		}
		for _, use := range c.uses[v] {
			if op := c.operand(use); c.binds(op) {
				if m, ok := c.displaced(op, v); ok {
					misuses = append(misuses, m)
				}
			}
		}
	}
	slices.SortFunc(misuses, func(a, b misuse) int { return int(a.pos() - b.pos()) })
	fixes := c.fixes(misuses)
	for _, m := range misuses {
		e := m.op.Node().(ast.Expr)
		what := types.ExprString(e)
		if !isTask(c.typeOf(m.op)) {
			what = "held by " + what
		}
		d := analysis.Diagnostic{
			Pos: e.Pos(), End: e.End(), Category: "outer",
			Message: fmt.Sprintf("outer *Task %s used in %v, where only Context, Err and Fail are safe", what, m.where),
		}
		if fix, ok := fixes[m]; ok {
			d.SuggestedFixes = []analysis.SuggestedFix{fix}
		}
		c.Report(d)
	}
}

func (m misuse) pos() token.Pos { return m.op.Node().Pos() }

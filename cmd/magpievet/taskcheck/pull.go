package taskcheck

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// reportSharedIterators reports each use of the results of iter.Pull that may be
// on another thread than the call was, where one of the two is a worker's.
func (c *checker) reportSharedIterators() {
	if c.unlocksWorkers() {
		return
	}
	reported := make(map[ast.Node]bool) // a variable may be given several iterators
	for pull := range c.root.Preorder((*ast.CallExpr)(nil)) {
		if !is(typeutil.Callee(c.TypesInfo, pull.Node().(*ast.CallExpr)), "iter", "Pull", "Pull2") {
			continue
		}
		for _, v := range c.resultVariables(pull) {
			for _, use := range c.uses[v] {
				if how := c.crossing(pull, use); how != "" && !reported[use.Node()] {
					reported[use.Node()] = true
					c.Report(analysis.Diagnostic{
						Pos: use.Node().Pos(), End: use.Node().End(), Category: "pull",
						Message: fmt.Sprintf("%s of an iter.Pull %s, which ends the process if a worker runs that task; "+
							"make and use the iterator in one task, give the sequence to parallel.MapSeq, or set Threads.Unlocked", v.Name(), how),
					})
				}
			}
		}
	}
}

// unlocksWorkers reports whether the package sets Threads.Unlocked. There is no
// telling which pool a task runs on, so then any might be such a pool.
func (c *checker) unlocksWorkers() bool {
	for cur := range c.root.Preorder((*ast.Ident)(nil)) {
		field, ok := c.TypesInfo.Uses[cur.Node().(*ast.Ident)].(*types.Var)
		if ok && field.IsField() && field.Name() == "Unlocked" && strings.HasPrefix(field.Pkg().Path(), modulePath+"/") {
			return true
		}
	}
	return false
}

// resultVariables returns the variables that are assigned the results of a call.
func (c *checker) resultVariables(call inspector.Cursor) (vars []types.Object) {
	var names []*ast.Ident
	switch stmt := parenthesized(call).Parent().Node().(type) {
	case *ast.ValueSpec:
		names = stmt.Names
	case *ast.AssignStmt:
		for _, lhs := range stmt.Lhs {
			if id, ok := lhs.(*ast.Ident); ok {
				names = append(names, id)
			}
		}
	}
	for _, id := range names {
		vars = append(vars, c.TypesInfo.ObjectOf(id))
	}
	return vars
}

// A strand is code that stays on one goroutine: a function that runs apart from its
// maker, or failing that the rest of the package.
type strand struct {
	inspector.Cursor
	fate
}

func (s strand) encloses(inner strand) bool {
	return s.Node() == nil || inner.Node() != nil && s.Contains(inner.Cursor)
}

// strandOf returns the innermost strand around cur.
func (c *checker) strandOf(cur inspector.Cursor) strand {
	for fn := range cur.Enclosing(functions...) {
		if f := c.fateOfFunction(fn.Node()); f.away() && f != inRun {
			return strand{fn, f}
		}
	}
	return strand{c.root, here}
}

// crossing describes how a use of an iterator's function is on the wrong side of a
// worker's lock, or returns "".
func (c *checker) crossing(pull, use inspector.Cursor) string {
	switch role(use) {
	case edge.AssignStmt_Lhs, edge.BinaryExpr_X, edge.BinaryExpr_Y:
		return ""
	}
	made, used := c.strandOf(pull), c.strandOf(use)
	if f := c.fateOf(use); f.away() && f != inRun {
		used = strand{use, f} // it is handed to something that calls it there
	}
	switch {
	case made.Cursor == used.Cursor:
	case !made.encloses(used) && !used.encloses(made):
		// Both may be helpers of one task.
	case used.onWorker():
		return fmt.Sprintf("made elsewhere is called in %v", used.fate)
	case made.onWorker():
		return fmt.Sprintf("made in %v is called outside it", made.fate)
	}
	return ""
}

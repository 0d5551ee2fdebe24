package taskcheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"golang.org/x/tools/go/analysis"
)

// fixes returns a fix for each misuse whose function has a task of its own.
func (c *checker) fixes(misuses []misuse) map[misuse]analysis.SuggestedFix {
	groups := make(map[*ast.FuncLit][]misuse)
	for _, m := range misuses {
		if m.lit != nil && ownTask(c.signature(m.lit)) != nil && isTask(c.typeOf(m.op)) {
			groups[m.lit] = append(groups[m.lit], m)
		}
	}
	fixes := make(map[misuse]analysis.SuggestedFix)
	for lit, group := range groups {
		own := ownTask(c.signature(lit))
		name := own.Name()
		var naming []analysis.TextEdit // the same in each fix, so that drivers merge them
		if name == "" || name == "_" {
			name = newName(lit, group)
			naming = c.nameParameter(lit, name)
		}
		for _, m := range group {
			e := m.op.Node().(ast.Expr)
			if _, visible := own.Pkg().Scope().Innermost(e.Pos()).LookupParent(name, e.Pos()); naming == nil && visible != own {
				continue
			}
			edits := append([]analysis.TextEdit(nil), naming...)
			if types.ExprString(e) != name {
				edits = append(edits, edit(e.Pos(), e.End(), name))
			}
			fixes[m] = analysis.SuggestedFix{Message: "Use the function's own *Task", TextEdits: edits}
		}
	}
	return fixes
}

// newName chooses a name for the task of lit. The best is the outer task's, which
// hides that, but it must change the meaning of nothing except the misuses.
func newName(lit *ast.FuncLit, misuses []misuse) string {
	mentions := make(map[string]int)
	for n := range ast.Preorder(lit) {
		if id, ok := n.(*ast.Ident); ok {
			mentions[id.Name]++
		}
	}
	for _, m := range misuses {
		if id, ok := m.op.Node().(*ast.Ident); ok {
			if mentions[id.Name]--; mentions[id.Name] == 0 {
				return id.Name
			}
		}
	}
	name := "task"
	for i := 2; mentions[name] > 0; i++ {
		name = "task" + strconv.Itoa(i)
	}
	return name
}

// nameParameter names the first task among the parameters of lit. Where they have
// no names, the others become blanks, as Go names all or none.
func (c *checker) nameParameter(lit *ast.FuncLit, name string) (edits []analysis.TextEdit) {
	for _, field := range lit.Type.Params.List {
		text := "_"
		if isTask(c.TypesInfo.TypeOf(field.Type)) {
			text, name = name, "_"
		}
		if field.Names == nil {
			edits = append(edits, edit(field.Pos(), field.Pos(), text+" "))
		} else if text != "_" {
			edits = append(edits, edit(field.Names[0].Pos(), field.Names[0].End(), text))
		}
	}
	return edits
}

func edit(from, to token.Pos, text string) analysis.TextEdit {
	return analysis.TextEdit{Pos: from, End: to, NewText: []byte(text)}
}

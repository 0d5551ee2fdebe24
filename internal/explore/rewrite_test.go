package explore

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	module  = "github.com/magpie/magpie"
	simPath = module + "/internal/explore/sim"
)

// standIns maps library names to those of package sim. Everything in sync and
// sync/atomic keeps its name, so what sim lacks fails to compile.
var standIns = map[string]string{
	"bubble.Inside":           "InBubble",
	"context.WithCancel":      "WithCancel",
	"context.WithCancelCause": "WithCancelCause",
	"context.AfterFunc":       "AfterContext",
	"goroutine.Self":          "Self",
	"metrics.Read":            "ReadMetrics",
	"metrics.Sample":          "Sample",
	"runtime.AddCleanup":      "AddCleanup",
	"runtime.Gosched":         "Yield",
	"osthread.ID":             "ID",
	"osthread.IsMain":         "IsMain",
	"osthread.Starved":        "Starved",
	"osthread.SetName":        "SetName",
	"rand.Uint32":             "Random",
	"runtime.GOMAXPROCS":      "GOMAXPROCS",
	"runtime.LockOSThread":    "LockOSThread",
	"runtime.UnlockOSThread":  "UnlockOSThread",
	"time.AfterFunc":          "AfterFunc",
	"time.NewTimer":           "NewTimer",
	"time.Now":                "Now",
	"time.Since":              "Since",
	"time.Timer":              "Timer",
}

// A source is a parsed file and the edits to make to its text.
type source struct {
	fset  *token.FileSet
	file  *ast.File
	text  string
	edits []edit
}

type edit struct {
	from, to int
	text     string
}

func parse(name, text string) (*source, error) {
	s := &source{fset: token.NewFileSet(), text: text}
	var err error
	s.file, err = parser.ParseFile(s.fset, name, text, parser.SkipObjectResolution)
	return s, err
}

func (s *source) offset(p token.Pos) int { return s.fset.PositionFor(p, false).Offset }

func (s *source) replace(from, to token.Pos, text string) {
	s.edits = append(s.edits, edit{s.offset(from), s.offset(to), text})
}

func (s *source) insert(at token.Pos, text string) { s.replace(at, at, text) }

// cut returns the edited text between two positions, and forgets those edits.
func (s *source) cut(from, to token.Pos) string {
	var b strings.Builder
	at, end := s.offset(from), s.offset(to)
	slices.SortStableFunc(s.edits, func(a, b edit) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	s.edits = slices.DeleteFunc(s.edits, func(e edit) bool {
		if e.from < at || e.to > end {
			return false
		}
		b.WriteString(s.text[at:e.from] + e.text)
		at = e.to
		return true
	})
	return b.String() + s.text[at:end]
}

func (s *source) String() string { return s.cut(s.file.FileStart, s.file.FileEnd) }

// A rewriter makes a file use package sim. It moves no line, so traces point
// into the real source.
type rewriter struct {
	*source
	constants map[string]string // new values; each is deleted once set
	dropped   map[string]bool   // packages that have lost a use
	kept      map[string]bool   // packages still in use
}

func rewrite(name, text string, constants map[string]string) (string, error) {
	s, err := parse(name, text)
	if err != nil {
		return "", err
	}
	r := &rewriter{s, constants, map[string]bool{}, map[string]bool{}}
	r.walk(s.file)
	for _, spec := range s.file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if pkg := path.Base(strings.TrimSuffix(imported, "/v2")); r.dropped[pkg] && !r.kept[pkg] {
			r.insert(spec.Pos(), "_ ")
		}
	}
	r.insert(s.file.Name.End(), fmt.Sprintf("; import _sim %q", simPath))
	return s.String() + "\nvar _ = _sim.Bug\n", nil
}

func (r *rewriter) walk(n ast.Node) { ast.Inspect(n, r.visit) }

// take returns the rewritten text of n, for use elsewhere.
func (r *rewriter) take(n ast.Node) string {
	r.walk(n)
	return r.cut(n.Pos(), n.End())
}

func (r *rewriter) visit(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.ValueSpec:
		if len(n.Values) == 1 && r.shrink(n.Names[0], n.Values[0]) {
			return false
		}
		r.shrinkArray(n.Names, n.Type)
	case *ast.Field:
		r.shrinkArray(n.Names, n.Type)
	case *ast.SelectorExpr:
		r.selector(n)
	case *ast.CallExpr:
		r.builtin(n)
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			r.replace(n.Pos(), n.End(), "<-_sim.Receive("+r.take(n.X)+")")
			return false
		}
	case *ast.SendStmt:
		r.replace(n.Pos(), n.End(), "_sim.Send("+r.take(n.Chan)+", "+r.take(n.Value)+")")
		return false
	case *ast.GoStmt:
		r.goStmt(n)
		return false
	case *ast.SelectStmt:
		r.selectStmt(n)
		return false
	}
	return true
}

// shrink replaces size if there is a new value for name, and reports whether there is.
func (r *rewriter) shrink(name *ast.Ident, size ast.Expr) bool {
	value, ok := r.constants[name.Name]
	if ok {
		delete(r.constants, name.Name)
		r.replace(size.Pos(), size.End(), value)
	}
	return ok
}

// shrinkArray is shrink for an array whose length is a literal.
func (r *rewriter) shrinkArray(names []*ast.Ident, typ ast.Expr) {
	if array, ok := typ.(*ast.ArrayType); ok && len(names) == 1 {
		if length, ok := array.Len.(*ast.BasicLit); ok {
			r.shrink(names[0], length)
		}
	}
}

func (r *rewriter) selector(n *ast.SelectorExpr) {
	pkg, ok := n.X.(*ast.Ident)
	if !ok {
		return
	}
	name, ok := standIns[pkg.Name+"."+n.Sel.Name]
	if ok || pkg.Name == "sync" || pkg.Name == "atomic" {
		r.replace(n.Pos(), n.End(), "_sim."+cmp.Or(name, n.Sel.Name))
		r.dropped[pkg.Name] = true
	} else {
		r.kept[pkg.Name] = true
	}
}

func (r *rewriter) builtin(n *ast.CallExpr) {
	fn, ok := n.Fun.(*ast.Ident)
	if !ok || len(n.Args) != 1 {
		return
	}
	if fn.Name == "close" {
		r.replace(fn.Pos(), fn.End(), "_sim.Close")
	} else if _, isChan := n.Args[0].(*ast.ChanType); isChan && fn.Name == "make" {
		r.insert(n.Rparen, ", 1")
	}
}

// goStmt evaluates the function and its arguments at once, as go does.
func (r *rewriter) goStmt(n *ast.GoStmt) {
	text := "{ _fn := " + r.take(n.Call.Fun)
	var args []string
	for i, arg := range n.Call.Args {
		if _, literal := arg.(*ast.BasicLit); literal || types.ExprString(arg) == "nil" {
			args = append(args, r.take(arg)) // a variable would give it a type
			continue
		}
		args = append(args, fmt.Sprint("_arg", i))
		text += "; " + args[i] + " := " + r.take(arg)
	}
	r.replace(n.Pos(), n.End(), text+"; _sim.Go(func() { _fn("+strings.Join(args, ", ")+") }) }")
}

// selectStmt makes a switch, whose cases begin with their communications.
func (r *rewriter) selectStmt(n *ast.SelectStmt) {
	var names, channels, cases []string
	hasDefault := false
	for _, stmt := range n.Body.List {
		clause := stmt.(*ast.CommClause)
		for _, stmt := range clause.Body {
			r.walk(stmt)
		}
		var channel ast.Expr
		direction := "Receiving"
		switch comm := clause.Comm.(type) {
		case nil:
			hasDefault = true
			continue
		case *ast.SendStmt:
			channel, direction = comm.Chan, "Sending"
		case *ast.ExprStmt:
			channel = comm.X.(*ast.UnaryExpr).X
		case *ast.AssignStmt:
			channel = comm.Rhs[0].(*ast.UnaryExpr).X
		}
		i := len(names)
		names, channels = append(names, fmt.Sprint("_chan", i)), append(channels, r.take(channel))
		cases = append(cases, fmt.Sprintf("_sim.%s(%s)", direction, names[i]))
		r.replace(clause.Case, clause.Comm.Pos(), fmt.Sprintf("case %d: ", i))
		r.replace(channel.Pos(), channel.End(), names[i])
		r.replace(clause.Colon, clause.Colon+1, ";")
	}
	r.replace(n.Select, n.Body.Lbrace, fmt.Sprintf("switch %s := %s; _sim.Select(%t, %s) ",
		strings.Join(names, ", "), strings.Join(channels, ", "), hasDefault, strings.Join(cases, ", ")))
	if !hasDefault {
		r.insert(n.Body.Rbrace, `default: panic("unreachable") `)
	}
}

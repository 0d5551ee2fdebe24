package taskcheck

import (
	"cmp"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

// A locking is what a call does to its goroutine's thread lock, on balance. A
// function that can both lock and unlock is trusted to do it right.
type locking int8

const (
	balanced locking = iota
	locks
	unlocks
)

// A lockFact gives other packages the locking of an exported function that is not balanced.
type lockFact struct{ Locking locking }

func (*lockFact) AFact() {}

func (f *lockFact) String() string { return [...]string{locks: "locks", unlocks: "unlocks"}[f.Locking] }

// A lockChecker works out the locking of functions as they are asked for.
type lockChecker struct {
	*checker
	named map[types.Object]inspector.Cursor // declared functions, and helpers
	known map[ast.Node]lockBalance
}

type lockBalance struct {
	locking
	by *ast.Ident // the first function that it calls to lock
}

// reportKeptLocks reports each task that locks its thread and never unlocks it.
func (c *checker) reportKeptLocks() {
	l := &lockChecker{c, make(map[types.Object]inspector.Cursor), make(map[ast.Node]lockBalance)}
	var exported []types.Object
	for cur := range c.root.Preorder(functions...) {
		if decl, ok := cur.Node().(*ast.FuncDecl); ok && c.TypesInfo.Defs[decl.Name] != nil {
			obj := c.TypesInfo.Defs[decl.Name]
			if l.named[obj] = cur; obj.Exported() {
				exported = append(exported, obj)
			}
		} else if v := l.helper(cur); v != nil {
			l.named[v] = cur
		}
	}
	for _, obj := range exported {
		if b := l.balance(l.named[obj]); b.locking != balanced {
			c.ExportObjectFact(obj, &lockFact{b.locking})
		}
	}

	reported := make(map[*ast.Ident]bool)
	for cur := range c.root.Preorder((*ast.FuncLit)(nil), (*ast.Ident)(nil)) {
		if b := l.balanceAt(cur); b.locking == locks && !reported[b.by] && l.startsTask(cur) {
			reported[b.by] = true
			c.Report(analysis.Diagnostic{
				Pos: b.by.Pos(), End: b.by.End(), Category: "lock",
				Message: b.by.Name + " locks the thread in a task that never unlocks it, so later tasks run on that thread; " +
					"restore the thread and call UnlockOSThread, or do this in a new goroutine, whose thread ends with it",
			})
		}
	}
}

// startsTask reports whether the function at cur is made the whole of a task. A
// helper is judged at each of its uses, since a task that calls it may unlock.
func (l *lockChecker) startsTask(cur inspector.Cursor) bool {
	if lit, ok := cur.Node().(*ast.FuncLit); ok {
		return l.helper(cur) == nil && l.separate(lit) && l.literalFates[lit] != inGoroutine
	}
	return l.fateOf(cur).task()
}

// helper returns the variable that is defined as the literal at cur, or nil.
func (l *lockChecker) helper(cur inspector.Cursor) types.Object {
	id, _ := destination(cur).(*ast.Ident)
	return l.TypesInfo.Defs[id]
}

// balanceAt returns the balance of the function that a literal is, or an identifier names.
func (l *lockChecker) balanceAt(cur inspector.Cursor) lockBalance {
	id, ok := cur.Node().(*ast.Ident)
	if !ok {
		return l.balance(cur)
	}
	obj := l.TypesInfo.Uses[id]
	fn, declared := obj.(*types.Func)
	if declared {
		obj = fn.Origin()
	}
	var fact lockFact
	switch def, local := l.named[obj]; {
	case is(obj, "runtime", "LockOSThread"):
		fact.Locking = locks
	case is(obj, "runtime", "UnlockOSThread"):
		fact.Locking = unlocks
	case local:
		return l.balance(def)
	case declared:
		l.ImportObjectFact(obj, &fact)
	}
	return lockBalance{fact.Locking, id}
}

// balance returns the balance of a declaration or a literal.
func (l *lockChecker) balance(root inspector.Cursor) (b lockBalance) {
	fn := root.Node()
	if b, ok := l.known[fn]; ok {
		return b
	}
	l.known[fn] = b // a recursive call adds nothing
	undone := false
	root.Inspect([]ast.Node{(*ast.FuncLit)(nil), (*ast.Ident)(nil)}, func(cur inspector.Cursor) bool {
		if cur.Node() == fn {
			return true
		}
		id, named := cur.Node().(*ast.Ident)
		if !named && l.helper(cur) != nil {
			return false // it counts where it is used
		}
		// A lock counts if it is surely taken here, and an unlock if it may be.
		switch inner := l.balanceAt(cur); {
		case inner.locking == unlocks:
			undone = undone || !l.fateOf(cur).away()
		case inner.locking == locks && b.by == nil && l.fateOf(cur) == here:
			b.by = cmp.Or(id, inner.by)
		}
		return false
	})
	switch {
	case b.by == nil && undone:
		b.locking = unlocks
	case b.by != nil && !undone && !l.returnsHandle(fn):
		b.locking = locks
	}
	l.known[fn] = b
	return b
}

// returnsHandle reports whether a declared function returns an interface other than
// error, through which its caller may unlock unseen.
func (l *lockChecker) returnsHandle(fn ast.Node) bool {
	decl, ok := fn.(*ast.FuncDecl)
	if !ok || decl.Type.Results == nil {
		return false
	}
	for _, result := range decl.Type.Results.List {
		t := l.TypesInfo.TypeOf(result.Type)
		if iface, ok := t.Underlying().(*types.Interface); ok && iface.NumMethods() > 0 && t != types.Universe.Lookup("error").Type() {
			return true
		}
	}
	return false
}

package engine

import (
	"context"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/outcome"
)

// This file sees that no error of a fork, and no panic, goes unreported.

// A receipt says whether the errors of some forks have reached anyone. A stage or a
// combination that fails with its inputs shares theirs. It refers to no node, so that
// a future does not keep its inputs alive.
type receipt struct {
	read  atomic.Bool
	parts []*receipt // fixed
}

// ExpectObserver notes that the fork n, which the caller is running, has failed.
func (n *Node) ExpectObserver() { n.extra().receipt.Store(new(receipt)) }

// sign marks r, which may be nil, and its parts as read.
func (r *receipt) sign() {
	for todo := []*receipt{r}; len(todo) > 0; {
		if r, todo = todo[len(todo)-1], todo[:len(todo)-1]; r != nil && !r.read.Swap(true) {
			todo = append(todo, r.parts...)
		}
	}
}

// observe records that the node's error, now or to come, has reached someone or is
// not wanted.
func (x *extra) observe() {
	// Store, then look for a receipt. inherit does the reverse, so one of them signs it.
	x.observed.Store(true)
	x.receipt.Load().sign()
}

// observed reports whether the error of the failed fork n has reached someone.
func (n *Node) observed() bool {
	x := n.extra()
	return x.observed.Load() || x.receipt.Load().read.Load()
}

// inherit gives n, which the caller has seized with an error, its inputs' receipts.
func (n *Node) inherit() {
	var parts []*receipt
	inputs := n.inputs()
	for i := range inputs {
		if x := inputs[i].Node.x.Load(); x != nil {
			if r := x.receipt.Load(); r != nil && !r.read.Load() {
				parts = append(parts, r)
			}
		}
	}
	if parts == nil {
		return
	}
	r, x := parts[0], n.extra()
	if len(parts) > 1 {
		r = &receipt{parts: parts}
	}
	if x.receipt.Store(r); x.observed.Load() {
		r.sign()
	}
}

// dismiss observes the inputs of n, and all that those still follow.
func (n *Node) dismiss() {
	for todo := []*Node{n}; len(todo) > 0; {
		inputs := todo[len(todo)-1].inputs()
		todo = todo[:len(todo)-1]
		for i := range inputs {
			if x := inputs[i].Node.x.Load(); x != nil && !x.observed.Load() {
				x.observe()
				todo = append(todo, inputs[i].Node)
			}
		}
	}
}

// A Failer is a run of any pool.
type Failer interface {
	Err() error
	Fail(err error)
}

// FailUnobserved deals with the failed forks of r, which is ending, whose errors have
// reached nobody. They fail r. But one that was passed to a stage or a combination may
// yet be read, so it is logged instead if r would otherwise succeed.
func (g *Group) FailUnobserved(r Failer, forks []*Node) {
	var passed []*Node
	for _, n := range forks {
		switch {
		case n.observed():
		case n.extra().passed.Load():
			passed = append(passed, n)
		default:
			r.Fail(n.Err())
		}
	}
	for _, n := range passed {
		if err := n.Err(); r.Err() != nil {
			r.Fail(err)
		} else if outcome.Adds(context.Canceled, err) {
			g.Logger().Warn("magpie: a fork failed, and its run ended before anything read the error",
				"pool", g.name, "site", Site(n.pc), "error", err)
		}
	}
}

// LogPanics logs the panics in err, which no call will return. They are from a task
// of g whose function is at pc, and whose name may be empty.
func (g *Group) LogPanics(err error, name string, pc uintptr) {
	if err != nil {
		outcome.Log(g, err, g.taskAttrs(name, pc))
	}
}

// LogUnreadPanics is LogPanics for the error of a future that is about to settle. It
// logs them only if nothing has read them soon, or by the time that g has stopped.
func (g *Group) LogUnreadPanics(err error, name string, pc uintptr) {
	if err != nil {
		outcome.LogUnlessRead(g, err, g.taskAttrs(name, pc))
	}
}

func (g *Group) taskAttrs(name string, pc uintptr) func() []any {
	return func() []any { return []any{g.Kind(), g.name, "task", name, "site", Site(pc)} }
}

// FlushPanics follows the wait for g to stop.
func (g *Group) FlushPanics() { outcome.Flush(g) }

// read records that the node's error is being returned.
func (x *extra) read() {
	x.observe()
	outcome.Read(x.err)
}

package engine

import (
	"context"
	"runtime/trace"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/span"
	"github.com/magpie/magpie/internal/list"
)

// A kind says where a node came from.
type kind uint8

const (
	_           kind = iota // a zero Future
	forkKind                // Fork: its error waits to be observed
	goKind                  // Task.Go: its error fails the run
	branchKind              // a frame's, and reused with it
	rootKind                // of a Run, an Async or a stage
	hostedKind              // an executor's; its body is a Ticket
	allKind                 // All
	outsideKind             // a promise or Any, which the detector cannot see through
	endKind                 // the end of a Group
)

// The states of a node. Whoever moves it to claimed, by CAS, is the only one
// to write its result, and must settle it.
const (
	ready   uint32 = iota // could start now
	pending               // waits for inputs, or for someone to settle it
	claimed
	settled
)

// A Body is the typed part of a node.
type Body interface {
	// Call runs the user's function and stores its value.
	Call(t *Task) error

	// Release drops what the result does not need. It is called just before
	// the node settles, whether or not Call was.
	Release()
}

// A Node is a task or another result that can be waited for.
type Node struct {
	// Fixed before the node is ready.
	body Body
	pc   uintptr // of the user's function
	kind kind

	state    atomic.Uint32
	observed atomic.Bool          // the error has reached someone
	parent   atomic.Pointer[Node] // nil once settled; thieves may read a reused branch's
	x        atomic.Pointer[extra]

	// Written by whoever claimed it.
	task  Task
	err   error
	below *Node // the waiter on whose stack it runs
	forks *Node // the forks not yet known to have settled, newest first
	room  int32 // forks to go before that list is pruned

	sibling *Node // next in the parent's forks; the parent's to write
}

// extra holds what most forks never need.
type extra struct {
	mu          sync.Mutex
	subscribers list.List[Subscriber]
	inputs      []input
	done        chan struct{}
	unwatch     func() bool

	name    atomic.Pointer[name]
	vertex  atomic.Pointer[vertex]   // written under the graph's lock
	group   *Group                   // of a node that may have no run; fixed
	expiry  <-chan struct{}          // closed when a stage gives up on its input; fixed
	helpers atomic.Pointer[sleepers] // waiters that could run the node's descendants

	// Written by whoever claimed the node.
	strand *span.Strand
	region *trace.Region
}

// A name is what a task is called, and its function.
type name struct {
	text string
	pc   uintptr
}

func (n *Node) extra() *extra {
	if x := n.x.Load(); x != nil {
		return x
	}
	n.x.CompareAndSwap(nil, new(extra))
	return n.x.Load()
}

// A Cell is a node with a value. forkjoin.Future is defined over it, so it
// must have no exported or embedded field.
type Cell[T any] struct {
	node  Node
	value T
}

// Node returns the cell's node, or nil if c is nil or was never set up.
func (c *Cell[T]) Node() *Node {
	if c == nil || c.node.kind == 0 {
		return nil
	}
	return &c.node
}

// Blank returns the node of a new cell, to be set up.
func (c *Cell[T]) Blank() *Node { return &c.node }

// Set stores the value. The caller has claimed the node.
func (c *Cell[T]) Set(v T) { c.value = v }

// Result returns what the settled cell holds, and counts its error as observed.
func (c *Cell[T]) Result() (T, error) {
	if c.node.err != nil {
		c.node.observed.Store(true)
	}
	return c.value, c.node.err
}

// Failed returns a cell that has settled with err.
func Failed[T any](err error) *Cell[T] {
	c := new(Cell[T])
	c.node.Promise()
	c.node.Seize(err)
	c.node.Settle()
	return c
}

// Promise sets n up to be settled by whoever seizes it.
func (n *Node) Promise() {
	n.kind = outsideKind
	n.state.Store(pending)
}

// Settled reports whether n has its result.
func (n *Node) Settled() bool { return n.state.Load() == settled }

// Err returns the error of a settled node.
func (n *Node) Err() error { return n.err }

func (n *Node) claim() bool { return n.state.CompareAndSwap(ready, claimed) }

// Seize claims n, ready or not, to settle it with err, and reports whether it
// was first.
func (n *Node) Seize(err error) bool {
	if !n.state.CompareAndSwap(pending, claimed) && !n.claim() {
		return false
	}
	n.err = err
	return true
}

// Cancel keeps n from starting, and reports whether this call did.
func (n *Node) Cancel() bool { return n.withdraw(context.Canceled) }

// withdraw fails the task n with err if it has not started.
func (n *Node) withdraw(err error) bool {
	switch n.kind {
	case forkKind:
		if n.Seize(err) {
			n.Settle()
			return true
		}
	case rootKind:
		if n.state.CompareAndSwap(pending, claimed) { // a stage, with no run yet
			n.err = err
			n.Settle()
			return true
		}
		if n.claim() {
			n.task.run.pool.queue.remove(n)
			n.task.run.Fail(err)
			n.finish()
			return true
		}
	case hostedKind:
		return n.body.(Ticket).Withdraw(err)
	}
	return false
}

// group returns the pool or executor that n belongs to, if any.
func (n *Node) group() *Group {
	if x := n.x.Load(); x != nil && x.group != nil {
		return x.group
	}
	if r := n.task.run; r != nil {
		return &r.pool.group
	}
	return nil
}

// strand returns n's strand if it is being measured.
func (n *Node) strand() *span.Strand {
	if x := n.x.Load(); x != nil {
		return x.strand
	}
	return nil
}

func (n *Node) info() TaskInfo {
	info := TaskInfo{Site: Site(n.pc)}
	if g := n.group(); g != nil {
		info.Pool = g.name
	}
	if x := n.x.Load(); x != nil {
		if name := x.name.Load(); name != nil {
			info.Name = name.text
		}
	}
	return info
}

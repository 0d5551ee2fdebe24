package engine

import (
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/internal/list"
)

// A Job is the typed part of a node.
type Job interface {
	// Call runs the user's function and stores its value.
	Call(t *Task) error

	// Release drops what the result does not need. It is called just before
	// the node settles, whether or not Call was.
	Release()
}

// traits says how the engine is to treat a node.
type traits uint8

const (
	forked  traits = 1 << iota // its parent waits for it, and anyone may claim it
	fatal                      // its error fails the run at once
	reused                     // a frame's branch
	owned                      // it has an Owner
	event                      // it is settled rather than run, and its Job is an Event
	opaque                     // it needs any one of its inputs, if it has any
	aliased                    // a root whose Job is Aliased
	latter                     // the second of a frame's branches
)

// The phases of a node. Whoever moves it to claimed, by CAS, is the only one
// to write its result, and must settle it.
const (
	ready   uint32 = iota // could start now
	pending               // waits for inputs, or for someone to settle it
	settled
	claimed
)

// A node's state is its phase and, while it runs, its place: its worker's index plus one,
// and its depth on that worker's stack. Both are 0 if they are unknown or do not fit.
const (
	phaseBits = 2
	indexBits = 15
	depthBits = 32 - phaseBits - indexBits
)

func (n *Node) phase() uint32     { return n.state.Load() & (1<<phaseBits - 1) }
func indexOf(state uint32) int    { return int(state>>phaseBits&(1<<indexBits-1)) - 1 }
func depthOf(state uint32) uint32 { return state >> (phaseBits + indexBits) }

// placeOf returns the state of a node that runs on the given worker, at the given depth.
func placeOf(index int, depth uint32) uint32 {
	if index+1 >= 1<<indexBits || depth >= 1<<depthBits {
		return claimed
	}
	return claimed | uint32(index+1)<<phaseBits | depth<<(phaseBits+indexBits)
}

// A Node is a task or another result that can be waited for. Its 64 bytes are
// most of what a fork costs, so whatever a fork can do without is in extra, or
// in the Task that it has while it runs.
type Node struct{ fields }

// fields is apart only so that the generic code of the scheduler and the deque has
// names that can be read in a profile. The compiler would replace it with a hash.
type fields struct {
	// Fixed before the node is ready.
	job    Job     // but see publish
	pc     uintptr // of the user's function; but see function
	traits traits

	// Written by whoever claimed it.
	inline bool // it runs on the stack of a waiter
	helped bool // that waiter is waiting for something that needs it

	state  atomic.Uint32
	parent atomic.Pointer[Node] // nil once settled; thieves may read a reused branch's
	x      atomic.Pointer[extra]

	// run is cleared once the node has settled. So only whoever has claimed the
	// node reads it directly, and others call peek. It is nil in an executor.
	run *Run

	sibling *Node // next in the parent's forks; the parent's to write
}

// extra holds what most forks never need.
type extra struct {
	mu          sync.Mutex
	subscribers list.List[Subscriber]
	inputs      []Input
	done        chan struct{}
	unwatch     func() bool
	turn        uint64 // see keepTurn

	observed atomic.Bool // the error has reached someone, or is not wanted
	passed   atomic.Bool // to a stage or a combination
	receipt  atomic.Pointer[receipt]
	name     atomic.Pointer[name]
	vertex   atomic.Pointer[vertex] // written under the graph's lock

	nextInput atomic.Int64 // where in inputs a waiter looks first

	// Written by whoever claimed the node.
	err      error
	below    *Node // the waiter on whose stack it runs, unless that is its parent
	observer Observer
}

func (n *Node) is(t traits) bool { return n.traits&t != 0 }

func (n *Node) extra() *extra {
	if x := n.x.Load(); x != nil {
		return x
	}
	n.x.CompareAndSwap(nil, new(extra))
	return n.x.Load()
}

// peek returns n's run, or nil if it has none or has settled.
func (n *Node) peek() *Run {
	// Make extra, then look at the state. Settle does the reverse, so if n has not
	// settled here, run is cleared only under the lock.
	x := n.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	if n.Settled() {
		return nil
	}
	return n.run
}

// Settled reports whether n has its result.
func (n *Node) Settled() bool { return n.state.Load() == settled }

// Err returns the error of a settled node.
func (n *Node) Err() error {
	if x := n.x.Load(); x != nil {
		return x.err
	}
	return nil
}

// SetErr stores the error of a node that the caller has claimed.
func (n *Node) SetErr(err error) {
	if err != nil || n.x.Load() != nil {
		n.extra().err = err
	}
}

// Claim makes a ready node the caller's to run or settle, and reports whether
// the caller was first.
func (n *Node) Claim() bool { return n.state.CompareAndSwap(ready, claimed) }

// Seize claims n, ready or not, to settle it with err, and reports whether it
// was first.
func (n *Node) Seize(err error) bool {
	if !n.state.CompareAndSwap(pending, claimed) && !n.Claim() {
		return false
	}
	n.SetErr(err)
	return true
}

// stale reports whether n, from a deque or on offer, is no longer there to be run.
func (n *Node) stale() bool { return !n.is(reused) && n.state.Load() != ready }

package engine

import (
	"errors"
	"slices"
	"sync/atomic"
)

// An Event is the Job of a node that is settled rather than run.
type Event interface {
	Job

	// Describe says what the node is and, if a cycle can pass through it, how a
	// task waits by way of it.
	Describe() (noun, reason string)
}

// event returns the job of n, if that is an Event, or nil. It does not read a
// fork's, which publish may be clearing.
func (n *Node) event() (e Event) {
	if !n.is(forked) {
		e, _ = n.job.(Event)
	}
	return e
}

// NoJob is embedded in a Job that has nothing to call.
type NoJob struct{}

func (NoJob) Call(*Task) error { panic("forkjoin: a node with no function was run") }
func (NoJob) Release()         {}

func (n *Node) await(e Event, t traits) {
	n.job, n.traits = e, event|t
	n.state.Store(pending)
}

// Promise sets n up to be settled by whoever seizes it.
func (n *Node) Promise() { n.await(promise{}, opaque) }

type promise struct{ NoJob }

func (promise) Describe() (noun, reason string) { return "promise or Any", "" }

// A combination is All or Any.
type combination struct {
	NoJob
	node   *Node
	inputs []*Node
	left   atomic.Int64
	store  func(winner int)
}

// All sets up the new node n to settle when every input has, with the first
// error in their order. If there is none, store is called first.
func All(n *Node, inputs []*Node, store func()) { combine(n, 0, inputs, func(int) { store() }) }

// Any sets up the new node n to settle with the first input that succeeds,
// whose index it passes to store, or else with all their errors.
func Any(n *Node, inputs []*Node, store func(winner int)) { combine(n, opaque, inputs, store) }

func combine(n *Node, t traits, nodes []*Node, store func(int)) {
	c := &combination{node: n, inputs: nodes, store: store}
	c.left.Store(int64(len(nodes)))
	n.await(c, t)
	inputs := make([]Input, len(nodes))
	for i := range inputs {
		inputs[i].Node = nodes[i]
	}
	n.Follow(c, inputs)
}

func (c *combination) Describe() (noun, reason string) {
	if c.node.is(opaque) {
		return promise{}.Describe()
	}
	return "All", "waits, through All, for"
}

func (c *combination) Release() { c.inputs, c.store = nil, nil }
func (c *combination) poke()    { c.node.Poke() }

func (c *combination) Notify(input *Node) *Node {
	n := c.node
	if n.is(opaque) && input.Err() == nil {
		if !n.Seize(nil) {
			return nil
		}
		c.store(slices.Index(c.inputs, input))
		n.extra().observer = input.Observer()
		return n
	}
	if c.left.Add(-1) > 0 {
		return nil
	}
	n.Seize(nil)
	var errs []error
	x := n.extra()
	for _, in := range c.inputs {
		if o := in.Observer(); o != nil {
			x.observer = o.Later(x.observer)
		}
		if err := in.Err(); err != nil {
			errs = append(errs, err)
		}
	}
	switch {
	case errs == nil:
		c.store(0)
	case n.is(opaque):
		x.err = errors.Join(errs...)
	default:
		x.err = errs[0]
	}
	return n
}

package engine

import (
	"errors"
	"slices"
	"sync"

	"github.com/magpie/magpie/forkjoin/internal/outcome"
)

// A combination is All or Any.
//
// Its subscriptions make its inputs keep it alive, and they may stay pending for ever.
// So it disconnects from them when its own last subscriber leaves, and the next one
// connects it again. Each changes the subscribers and then takes mu to look at them,
// so whichever is last leaves the combination as they require.
type combination struct {
	NoJob
	node *Node

	// For whoever seizes the node.
	inputs []*Node
	store  func(winner int)

	mu           sync.Mutex // taken before that of any node
	rest         []*Node    // the inputs, from the first that was pending when last seen
	watches      []*watch   // of an Any
	disconnected bool
	lapsed       bool // it has been disconnected at some time
	held         bool // for good
}

// All sets up the new node n to settle when every input has, with the outcome of
// their errors in order. If there is none, store is called first.
func All(n *Node, inputs []*Node, store func()) { combine(n, 0, inputs, func(int) { store() }) }

// Any sets up the new node n to settle with the first input that succeeds,
// whose index it passes to store, or else with all their errors.
func Any(n *Node, inputs []*Node, store func(winner int)) { combine(n, opaque, inputs, store) }

func combine(n *Node, t traits, nodes []*Node, store func(int)) {
	c := &combination{node: n, inputs: nodes, rest: nodes, store: store}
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

func (c *combination) Release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inputs, c.rest, c.store = nil, nil, nil
}

func (c *combination) poke() { c.node.Poke() }

// Notify may be told of an input more than once.
func (c *combination) Notify(input *Node) *Node {
	n := c.node
	c.mu.Lock()
	for len(c.rest) > 0 && c.rest[0].Settled() {
		c.rest = c.rest[1:]
	}
	rest, last, lapsed, late := c.rest, len(c.rest) == 0, c.lapsed, c.disconnected
	c.mu.Unlock()
	won := n.is(opaque) && input.Err() == nil
	if n.is(opaque) && !won && !last {
		graph.narrowed(n, rest[0])
	}
	if !last && !won || !n.Seize(nil) {
		return nil
	}
	x := n.extra()
	if n.is(opaque) {
		if !won || lapsed {
			input = earliest(c.inputs)
		}
		if input != nil {
			if late {
				n.backdate(input)
			}
			c.store(slices.Index(c.inputs, input))
			x.observer = input.Observer()
			n.dismiss()
			return n
		}
	}
	if late {
		n.backdate(c.inputs...)
	}
	var errs []error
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
		x.err = outcome.Of(errs...)
	}
	return n
}

// earliest returns the one of nodes that is known to have succeeded first, or nil.
func earliest(nodes []*Node) (first *Node) {
	var least uint64
	for _, n := range nodes {
		if !n.Settled() || n.Err() != nil {
			continue
		}
		if turn := n.turn(); first == nil || turn < least {
			first, least = n, turn
		}
	}
	return first
}

package engine

import (
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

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
	last, lapsed := len(c.rest) == 0, c.lapsed
	c.mu.Unlock()
	won := n.is(opaque) && input.Err() == nil
	if !last && !won || !n.Seize(nil) {
		return nil
	}
	x := n.extra()
	if n.is(opaque) {
		if !won || lapsed {
			input = earliest(c.inputs)
		}
		if input != nil {
			c.store(slices.Index(c.inputs, input))
			x.observer = input.Observer()
			n.dismiss()
			return n
		}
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

// turns numbers the settling of the nodes that a disconnected Any must put in order.
var turns atomic.Uint64

// keepTurn has announce record when n settles.
func (n *Node) keepTurn() {
	if n.Settled() {
		return
	}
	x := n.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	if !n.Settled() {
		x.turn = math.MaxUint64
	}
}

// earliest returns the one of nodes that is known to have succeeded first, or nil.
func earliest(nodes []*Node) (first *Node) {
	var least uint64
	for _, n := range nodes {
		if !n.Settled() || n.Err() != nil {
			continue
		}
		var turn uint64
		if x := n.x.Load(); x != nil {
			x.mu.Lock()
			turn = x.turn
			x.mu.Unlock()
		}
		if first == nil || turn < least {
			first, least = n, turn
		}
	}
	return first
}

// combination returns the job of n if that is a combination that has not settled, or nil.
func (n *Node) combination() *combination {
	if !n.is(event) || n.Settled() {
		return nil
	}
	c, _ := n.job.(*combination)
	return c
}

// A holder is a subscriber that only keeps a combination connected.
type holder struct{}

func (holder) Notify(*Node) *Node { return nil }

// Holding calls wait, which waits for n. A combination is sure to settle only then,
// after Hold, or while a node follows it.
func (n *Node) Holding(wait func() error) error {
	if n.combination() != nil {
		if sub := (&subscription{Value: holder{}}); n.subscribe(sub) {
			defer n.unsubscribe(sub)
			n.connect()
		}
	}
	return wait()
}

// Hold is Holding for a wait whose end nobody will tell of.
func (n *Node) Hold() {
	if c := n.combination(); c != nil {
		c.mu.Lock()
		c.held = true
		c.mu.Unlock()
		n.connect()
	}
}

// connect follows a new subscription to n. If n is a disconnected combination, it
// catches up with its inputs, as do those of them that are too.
func (n *Node) connect() {
	for todo := []*Node{n}; len(todo) > 0; {
		n, todo = todo[len(todo)-1], todo[:len(todo)-1]
		c := n.combination()
		if c == nil {
			continue
		}
		var inputs []Input
		var missed []*Node
		c.mu.Lock()
		if c.disconnected && c.wanted() {
			c.disconnected, inputs = false, n.inputs()
		}
		for i := range inputs {
			if in := inputs[i].Node; in.Settled() || !in.subscribe(&inputs[i].sub) {
				missed = append(missed, in)
			} else if in.is(event) {
				todo = append(todo, in)
			}
		}
		c.mu.Unlock()
		for _, in := range missed {
			if next := in.notify(c); next != nil {
				next.Settle()
			}
		}
		if n.Settled() {
			unfollow(inputs) // announce may have been too early for some
		}
	}
}

// disconnect follows the end of a subscription to n. If n is a combination that nobody
// now waits for, it leaves its inputs, as do those of them that only it waited for.
func (n *Node) disconnect() {
	for todo := []*Node{n}; len(todo) > 0; {
		n, todo = todo[len(todo)-1], todo[:len(todo)-1]
		c := n.combination()
		if c == nil {
			continue
		}
		var inputs []Input
		c.mu.Lock()
		if !c.disconnected && !c.wanted() {
			c.disconnected, c.lapsed, inputs = true, true, n.inputs()
		}
		for i := range inputs {
			in := inputs[i].Node
			if n.is(opaque) {
				in.keepTurn()
			}
			if in.remove(&inputs[i].sub); in.is(event) {
				todo = append(todo, in)
			}
		}
		c.mu.Unlock()
	}
}

// wanted reports whether anything waits for c. c.mu is held.
func (c *combination) wanted() bool {
	x := c.node.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	return c.held || x.subscribers.Front() != nil
}

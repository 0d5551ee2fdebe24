package engine

import (
	"math"
	"sync/atomic"
)

// These end subscriptions. Settling a node does that, so they lie beneath settle.go, where those
// that begin one lie above it, in follow.go.

func unfollow(inputs []Input) {
	for i := range inputs {
		inputs[i].Node.unsubscribe(&inputs[i].sub)
	}
}

// unsubscribe undoes subscribe.
func (n *Node) unsubscribe(sub *subscription) {
	if n.remove(sub); n.is(event) {
		n.disconnect()
	}
}

func (n *Node) remove(sub *subscription) {
	if x := n.x.Load(); x != nil {
		x.mu.Lock()
		x.subscribers.Remove(sub)
		x.mu.Unlock()
	}
}

// combination returns the job of n if that is a combination that has not settled, or nil.
func (n *Node) combination() *combination {
	if !n.is(event) || n.Settled() {
		return nil
	}
	c, _ := n.job.(*combination)
	return c
}

// descend visits the combinations among n and the nodes that visit appends to todo. They may
// be nested to any depth, so it does not recurse.
func (n *Node) descend(visit func(c *combination, todo []*Node) []*Node) {
	var todo []*Node
	for {
		if c := n.combination(); c != nil {
			todo = visit(c, todo)
		}
		if len(todo) == 0 {
			return
		}
		n, todo = todo[len(todo)-1], todo[:len(todo)-1]
	}
}

// disconnect follows the end of a subscription to n. If n is a combination that nobody
// now waits for, it leaves its inputs, as do those of them that only it waited for.
func (n *Node) disconnect() {
	n.descend(func(c *combination, todo []*Node) []*Node {
		var inputs []Input
		c.mu.Lock()
		if !c.disconnected && !c.wanted() {
			c.disconnected, c.lapsed, inputs = true, true, c.node.inputs()
		}
		for i := range inputs {
			in := inputs[i].Node
			in.keepTurn()
			if in.remove(&inputs[i].sub); in.is(event) {
				todo = append(todo, in)
			}
		}
		c.mu.Unlock()
		return todo
	})
}

// wanted reports whether anything waits for c. c.mu is held.
func (c *combination) wanted() bool {
	x := c.node.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	return c.held || x.subscribers.Front() != nil
}

// turns numbers the settling of the nodes that a disconnected Any must put in order.
var turns atomic.Uint64

// turnToCome is the turn of such a node until it settles.
const turnToCome = math.MaxUint64

// keepTurn has announce record when n settles.
func (n *Node) keepTurn() {
	if n.Settled() {
		return
	}
	x := n.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	if !n.Settled() {
		x.turn = turnToCome
	}
}

// turn returns when the settled node n did so, or 0 if nobody had asked by then.
func (n *Node) turn() uint64 {
	x := n.x.Load()
	if x == nil {
		return 0
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.turn
}

// backdate gives the seized combination n the turn that it would have had if it had stayed
// connected: that of the last of the inputs that decided it.
func (n *Node) backdate(deciders ...*Node) {
	var last uint64
	for _, in := range deciders {
		last = max(last, in.turn())
	}
	x := n.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.turn = last
}

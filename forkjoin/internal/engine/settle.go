package engine

import (
	"context"

	"github.com/magpie/magpie/internal/list"
)

// A Subscriber is told when a node settles.
type Subscriber interface {
	// Notify runs on the goroutine that settled n, and must not block. It may
	// return a node that it has seized, for that goroutine to settle in turn,
	// so that a long chain needs no deep stack.
	Notify(n *Node) *Node
}

type subscription = list.Link[Subscriber]

// Settle publishes the result of a claimed node, and of those that follow
// from it at once.
func (n *Node) Settle() {
	if x := n.publish(); x != nil {
		n.announceAll(x)
	}
}

// publish makes n settled. If it returns n's extra, announce must follow.
func (n *Node) publish() *extra {
	n.job.Release()
	if n.traits == forked|fatal {
		n.job = nil // it is the function itself, and the parent may hold n for long
	}
	// A future must not keep its ancestors' results alive, nor its run's context.
	forget := !n.is(reused)
	if forget && n.parent.Load() != nil {
		n.parent.Store(nil)
	}
	// Store, then look for subscribers. subscribe adds one, then looks at
	// the state, so either it is told or it sees for itself.
	n.state.Store(settled)
	x := n.x.Load()
	if x == nil && forget {
		n.run = nil
	}
	return x
}

func (n *Node) announceAll(x *extra) {
	var room [4]*Node
	for todo := n.announce(x, room[:0]); len(todo) > 0; {
		n, todo = todo[len(todo)-1], todo[:len(todo)-1]
		if x := n.publish(); x != nil {
			todo = n.announce(x, todo)
		}
	}
}

// announce tells the subscribers of the settled node n, and appends the nodes
// that they return to todo.
//
// A branch's frame may be reusing n by now. Its only subscriber is then a
// sleeping joiner, which takes an early Notify as a reason to look again.
func (n *Node) announce(x *extra, todo []*Node) []*Node {
	if !n.is(reused) && x.vertex.Load() != nil {
		graph.forget(n)
	}
	x.mu.Lock()
	if !n.is(reused) {
		n.run = nil
	}
	if x.done != nil {
		close(x.done)
	}
	if x.turn == turnToCome {
		x.turn = turns.Add(1)
	}
	inputs, unwatch := x.inputs, x.unwatch
	x.inputs, x.unwatch = nil, nil
	sub, ok := x.subscribers.Pop()
	more := x.subscribers.Front() != nil
	x.mu.Unlock()

	if !n.borrowsInputs() {
		unfollow(inputs)
	}
	if unwatch != nil {
		unwatch()
	}
	for ok {
		if next := n.notify(sub); next != nil {
			todo = append(todo, next)
		}
		if ok = more; ok {
			x.mu.Lock()
			sub, ok = x.subscribers.Pop()
			x.mu.Unlock()
		}
	}
	return todo
}

// notify tells sub that n has settled, and returns the node that sub has seized, if any.
func (n *Node) notify(sub Subscriber) *Node {
	next := sub.Notify(n)
	if next != nil && next.Err() != nil {
		next.inherit()
	}
	return next
}

// Poke wakes the tasks that wait for n, because it has become ready.
func (n *Node) Poke() {
	x := n.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	for sub := range x.subscribers.All() {
		if p, ok := sub.(interface{ poke() }); ok {
			p.poke()
		}
	}
}

// Cancel keeps n from starting, and reports whether this call did.
func (n *Node) Cancel() bool { return n.withdraw(context.Canceled) }

// withdraw fails the task n with err if it has not started.
func (n *Node) withdraw(err error) bool {
	if n.is(forked) && n.Seize(err) {
		n.Settle()
		return true
	}
	o := n.owner()
	return o != nil && o.Withdraw(err)
}

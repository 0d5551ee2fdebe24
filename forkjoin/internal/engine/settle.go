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

// An Input is a node that another follows.
type Input struct {
	Node *Node
	sub  subscription
}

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
	if x.turn != 0 {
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

// subscribe adds sub to n's subscribers, unless n has settled.
func (n *Node) subscribe(sub *subscription) bool {
	n.watchContext()
	x := n.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	if n.Settled() {
		return false
	}
	x.subscribers.PushBack(sub)
	return true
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

// Follow makes n, which is new, depend on the nodes of inputs, which it keeps.
// sub is told as each of them settles, until n does. If n then fails, to
// observe its error is to observe theirs.
func (n *Node) Follow(sub Subscriber, inputs []Input) {
	for i := range inputs {
		inputs[i].sub.Value = sub
	}
	x := n.extra()
	x.mu.Lock()
	if !n.Settled() {
		x.inputs = inputs
	}
	x.mu.Unlock()
	for i := range inputs {
		in := inputs[i].Node
		if !in.Settled() || in.Err() != nil {
			in.extra().passed.Store(true)
		}
		if !in.Settled() && in.subscribe(&inputs[i].sub) {
			in.connect()
		} else if next := in.notify(sub); next != nil {
			next.Settle()
		}
	}
	if n.Settled() {
		unfollow(inputs) // announce may have been too early for some
	}
}

func unfollow(inputs []Input) {
	for i := range inputs {
		inputs[i].Node.unsubscribe(&inputs[i].sub)
	}
}

// inputs returns the nodes that n follows.
func (n *Node) inputs() []Input {
	x := n.x.Load()
	if x == nil {
		return nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.inputs
}

// borrowsInputs reports whether n is a promise, and so follows none of its inputs itself:
// see [Completions.Next].
func (n *Node) borrowsInputs() bool {
	_, ok := n.job.(promise)
	return ok
}

// needs returns the inputs that must all settle before n can.
func (n *Node) needs() []Input {
	if n.is(opaque) {
		return nil
	}
	return n.inputs()
}

// alreadyDone serves every node that settled before anyone asked.
var alreadyDone = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Done returns a channel that is closed when n settles.
func (n *Node) Done() <-chan struct{} {
	if n.Settled() && n.x.Load() == nil {
		return alreadyDone
	}
	n.watchContext()
	x := n.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	if n.Settled() {
		return alreadyDone
	}
	if x.done == nil {
		x.done = make(chan struct{})
	}
	return x.done
}

// A Watchable is an Owner that hears of the end of its task's context only once it
// is asked to.
type Watchable interface{ Watch() }

// watchContext withdraws an unstarted task as soon as its context ends, so that its
// waiters need not wait for a worker to come and skip it. Only tasks that someone
// is waiting for pay for this.
func (n *Node) watchContext() {
	if n.traits == owned && n.state.Load() == ready {
		if o, ok := n.job.(Watchable); ok {
			o.Watch()
		}
	}
	if !n.is(forked) || n.state.Load() != ready {
		return
	}
	x := n.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.unwatch == nil && !n.Settled() {
		r := n.run
		x.unwatch = context.AfterFunc(r.Scope(), func() { n.withdraw(r.cause()) })
	}
}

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

// An input is a node that another follows.
type input struct {
	node *Node
	sub  subscription
}

// Settle publishes the result of a claimed node, and of those that follow
// from it at once.
func (n *Node) Settle() {
	var todo []*Node
	for {
		if n.body != nil {
			n.body.Release()
		}
		if n.parent.Load() != nil {
			n.parent.Store(nil) // a future must not keep its ancestors' results alive
		}
		// Store, then look for subscribers. subscribe adds one, then looks at
		// the state, so either it is told or it sees for itself.
		n.state.Store(settled)
		if x := n.x.Load(); x != nil {
			todo = n.announce(x, todo)
		}
		if len(todo) == 0 {
			return
		}
		n, todo = todo[len(todo)-1], todo[:len(todo)-1]
	}
}

// announce tells the subscribers of the settled node n, and appends the nodes
// that they return to todo.
//
// A branch's frame may be reusing n by now. Its only subscriber is then a
// sleeping joiner, which takes an early Notify as a reason to look again.
func (n *Node) announce(x *extra, todo []*Node) []*Node {
	if n.kind != branchKind && x.vertex.Load() != nil {
		graph.forget(n)
	}
	x.mu.Lock()
	if x.done != nil {
		close(x.done)
	}
	inputs, unwatch := x.inputs, x.unwatch
	x.inputs, x.unwatch = nil, nil
	sub, ok := x.subscribers.Pop()
	x.mu.Unlock()

	unfollow(inputs)
	if unwatch != nil {
		unwatch()
	}
	for ok {
		if next := sub.Notify(n); next != nil {
			todo = append(todo, next)
		}
		x.mu.Lock()
		sub, ok = x.subscribers.Pop()
		x.mu.Unlock()
	}
	return todo
}

// subscribe adds sub to n's subscribers, unless n has settled.
func (n *Node) subscribe(sub *subscription) bool {
	n.watchFork()
	x := n.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	if n.Settled() {
		return false
	}
	x.subscribers.PushBack(sub)
	return true
}

func (n *Node) unsubscribe(sub *subscription) {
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
		if s, ok := sub.(*step); ok {
			s.wait.w.wake()
		}
	}
}

// Expires records that the new stage n is sure to settle once done is closed,
// so that from then on it is on no cycle.
func (n *Node) Expires(done <-chan struct{}) { n.extra().expiry = done }

// Follow makes n, which is new, depend on nodes. sub is told as each of them
// settles, until n does. Their errors count as observed.
func (n *Node) Follow(sub Subscriber, nodes ...*Node) {
	inputs := make([]input, len(nodes))
	for i, in := range nodes {
		in.observed.Store(true)
		inputs[i] = input{in, subscription{Value: sub}}
	}
	x := n.extra()
	x.mu.Lock()
	x.inputs = inputs
	x.mu.Unlock()
	for i, in := range nodes {
		if in.Settled() || !in.subscribe(&inputs[i].sub) {
			if next := sub.Notify(in); next != nil {
				next.Settle()
			}
		}
	}
	if n.Settled() {
		unfollow(inputs) // announce may have been too early for some
	}
}

func unfollow(inputs []input) {
	for i := range inputs {
		inputs[i].node.unsubscribe(&inputs[i].sub)
	}
}

// needs returns the inputs that must all settle before n can.
func (n *Node) needs() []input {
	x := n.x.Load()
	if x == nil || n.kind == outsideKind {
		return nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.inputs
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
	n.watchFork()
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

// watch withdraws n as soon as ctx ends, so that its waiters need not wait for
// a worker to come and skip it. cause gives the error.
func (n *Node) watch(ctx context.Context, cause func(context.Context) error) {
	if ctx.Done() == nil {
		return
	}
	x := n.extra()
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.unwatch == nil && !n.Settled() {
		x.unwatch = context.AfterFunc(ctx, func() { n.withdraw(cause(ctx)) })
	}
}

// watchFork watches an unstarted fork. Only those that someone is waiting for
// pay for it.
func (n *Node) watchFork() {
	if n.kind == forkKind && n.state.Load() == ready {
		r := n.task.run
		n.watch(r.Context(), r.cause)
	}
}

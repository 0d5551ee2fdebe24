package engine

import "context"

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

// connect follows a new subscription to n. If n is a disconnected combination, it
// catches up with its inputs, as do those of them that are too.
func (n *Node) connect() {
	n.catchUp()
	n.descend(func(c *combination, todo []*Node) []*Node {
		n := c.node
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
		return todo
	})
}

// catchUp settles those of the disconnected combinations at and beneath n that would have
// settled by now. It takes the innermost first, so that an Any sees all its candidates.
func (n *Node) catchUp() {
	type visit struct {
		c      *combination
		inputs []Input
		next   int
	}
	var todo []visit
	var seen map[*Node]bool
	enter := func(n *Node) {
		if c := n.combination(); c != nil && !seen[n] && c.isDisconnected() {
			if seen == nil {
				seen = make(map[*Node]bool)
			}
			seen[n], todo = true, append(todo, visit{c: c, inputs: n.inputs()})
		}
	}
	for enter(n); len(todo) > 0; {
		v := &todo[len(todo)-1]
		if v.next < len(v.inputs) {
			v.next++
			enter(v.inputs[v.next-1].Node)
			continue
		}
		todo = todo[:len(todo)-1]
		for i := range v.inputs {
			if in := v.inputs[i].Node; in.Settled() {
				if next := in.notify(v.c); next != nil {
					next.Settle()
				}
			}
		}
	}
}

func (c *combination) isDisconnected() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.disconnected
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

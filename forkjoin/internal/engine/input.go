package engine

import "sync/atomic"

// A wait for Any or Completed runs no input itself, since another may settle first,
// unless nothing else could. It looks for one to give a stand-in, and looks again when
// that has ended, since it may have failed or not been enough.

// maxLooks limits the nodes that a waiter looks through each time, so that a range over
// Completed takes linear time.
const maxLooks = 64

// readyInput returns a task that has not started and could settle the opaque node n:
// one of the executor home, or one of a pool. If home is nil and it comes to one that is
// running, it returns that. If it finds none, it reports whether it has looked everywhere.
// If thorough is set it does, and looks past those that are running. It does not look
// behind the nodes in seen, which may be nil, and adds those that it does look behind.
func (n *Node) readyInput(home *Group, thorough bool, seen map[*Node]bool) (found lead, complete bool) {
	type visit struct {
		inputs []Input
		next   *atomic.Int64
		at     int64 // a copy of next, which others may move meanwhile
		left   int
		via    *trail
	}
	var room [4]visit
	todo := room[:0]
	enter := func(n *Node, via *trail) {
		if inputs := n.inputs(); len(inputs) > 0 {
			next := &n.extra().nextInput
			todo = append(todo, visit{inputs, next, next.Load(), len(inputs), via})
		}
	}
	enter(n, nil)
	for looks := 0; len(todo) > 0; looks++ {
		if looks == maxLooks && !thorough {
			return lead{}, false
		}
		v := &todo[len(todo)-1]
		in, via := v.inputs[v.at%int64(len(v.inputs))].Node, v.via
		switch phase := in.phase(); {
		case phase == ready:
			if g := in.group(); g != nil && (!g.executor || g == home && in.owner() != nil && in.owner().Inline()) {
				return lead{in, via}, true
			}
		case phase == claimed && home == nil && !thorough:
			return lead{in, via}, true
		}
		v.at++
		v.next.Store(v.at)
		if v.left--; v.left == 0 {
			todo = todo[:len(todo)-1]
		}
		if in.phase() == pending && !seen[in] && len(in.inputs()) > 0 {
			if seen == nil {
				seen = make(map[*Node]bool)
			}
			seen[in] = true
			enter(in, &trail{in, via})
		}
	}
	return lead{}, true
}

// A lead is a task that a look has found, or nil, and the nodes that it lies behind.
type lead struct {
	input *Node
	via   *trail
}

// A trail is a node between an Any and a task, and those that are nearer to the Any.
type trail struct {
	node *Node
	up   *trail
}

// going reports whether the task is running, and could still settle the Any.
func (l lead) going() bool {
	if l.input == nil || l.input.phase() != claimed {
		return false
	}
	for t := l.via; t != nil; t = t.up {
		if t.node.Settled() {
			return false
		}
	}
	return true
}

// A duty is the input that a waiter last saw to. The waiter keeps to it while it runs, or else
// whatever woke the waiter would add one more task to the load.
type duty struct{ lead }

// choose returns the input to see to, given the one that a look has found. A waiter that is
// stranded moves on to that in any case.
func (d *duty) choose(found lead, stranded bool) lead {
	if stranded || !d.going() {
		d.lead = found
	}
	return d.lead
}

// An Input is a node that another follows.
type Input struct {
	Node *Node
	sub  subscription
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

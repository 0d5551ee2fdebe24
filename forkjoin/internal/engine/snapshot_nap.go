package engine

import "sync"

// A nap is what a worker sleeps for. The wait graph would not do for snapshots,
// since it leaves out most waits for a task's own forks.
//
// Nodes are reused, but none of these can be until the worker wakes. So whoever
// holds mu may read what identifies them.
type nap struct {
	mu      sync.Mutex
	waiter  *Node // nil while awake
	awaited *Node
	leaf    *Node // awaited, or the input that holds it up
}

// begin records that waiter sleeps for leaf, in wt if that is not nil.
func (n *nap) begin(waiter *Node, wt *wait, leaf *Node) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.waiter, n.awaited, n.leaf = waiter, leaf, leaf
	if wt != nil {
		n.awaited = wt.path[0].node
	}
}

func (n *nap) end() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.waiter, n.awaited, n.leaf = nil, nil, nil
}

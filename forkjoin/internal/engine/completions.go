package engine

import (
	"context"
	"sync"
)

// Completions hands out some nodes in the order that they settle.
type Completions struct {
	inputs []Input
	looked int64 // the nextInput of the last wait
	duty   duty  // of all the waits

	mu      sync.Mutex
	settled []int // the indexes not yet handed out
	next    *Node // what Next waits for, if it does
}

// A completion hears when one of the nodes settles.
type completion struct {
	all   *Completions
	index int
}

// NewCompletions starts to watch nodes. Stop must follow.
func NewCompletions(nodes []*Node) *Completions {
	c := &Completions{inputs: make([]Input, len(nodes))}
	subs := make([]completion, len(nodes))
	for i, n := range nodes {
		subs[i] = completion{c, i}
		in := &c.inputs[i]
		in.Node, in.sub.Value = n, &subs[i]
		if !n.Settled() && n.subscribe(&in.sub) {
			n.connect()
		} else {
			subs[i].Notify(n)
		}
	}
	return c
}

func (c *completion) Notify(*Node) *Node {
	all := c.all
	all.mu.Lock()
	defer all.mu.Unlock()
	all.settled = append(all.settled, c.index)
	next := all.next
	if all.next = nil; next != nil {
		next.Seize(nil)
	}
	return next
}

func (c *completion) poke() {
	c.all.mu.Lock()
	next := c.all.next
	c.all.mu.Unlock()
	if next != nil {
		next.Poke()
	}
}

// Next waits, as for Any, until a node has settled or ctx ends, and returns the
// node's index. It must not be called more often than there are nodes.
func (c *Completions) Next(ctx context.Context) (int, error) {
	c.mu.Lock()
	if len(c.settled) == 0 {
		next := new(Node)
		next.Promise()
		next.extra().inputs = c.inputs
		next.extra().nextInput.Store(c.looked)
		c.next = next
		c.mu.Unlock()
		if err := (wait{ctx: ctx, duty: &c.duty}).await(next); err != nil {
			return -1, err
		}
		c.looked = next.extra().nextInput.Load()
		c.mu.Lock()
	}
	i := c.settled[0]
	c.settled = c.settled[1:]
	c.mu.Unlock()
	return i, c.inputs[i].Node.Await(ctx) // tells an observer
}

// Stop stops watching.
func (c *Completions) Stop() { unfollow(c.inputs) }

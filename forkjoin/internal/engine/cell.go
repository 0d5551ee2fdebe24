package engine

// A Cell is a node with a value. forkjoin.Future is defined over it, so it
// must have no exported or embedded field.
type Cell[T any] struct {
	node  Node
	value T
}

// Node returns the cell's node, or nil if c is nil or was never set up.
func (c *Cell[T]) Node() *Node {
	if c == nil || c.node.traits == 0 {
		return nil
	}
	return &c.node
}

// Blank returns the node of a new cell, to be set up.
func (c *Cell[T]) Blank() *Node { return &c.node }

// Set stores the value. The caller has claimed the node.
func (c *Cell[T]) Set(v T) { c.value = v }

// Result returns what the settled cell holds, and counts its error as observed.
func (c *Cell[T]) Result() (T, error) {
	x := c.node.x.Load()
	if x == nil || x.err == nil {
		return c.value, nil
	}
	x.read()
	return c.value, x.err
}

// Failed returns a cell that has settled with err.
func Failed[T any](err error) *Cell[T] {
	c := new(Cell[T])
	c.node.Promise()
	c.node.Seize(err)
	c.node.Settle()
	return c
}

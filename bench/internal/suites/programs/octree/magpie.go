package octree

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
)

func Magpie(ctx context.Context, points []Point) (*Cell, error) {
	return forkjoin.Run(ctx, nil, func(t *forkjoin.Task) (*Cell, error) { return build(t, newRoot(points)), nil })
}

func build(t *forkjoin.Task, c *Cell) *Cell {
	if divided := c.divide(); divided && t.ShouldSplit() {
		forkjoin.SplitN(t, 8, func(t *forkjoin.Task, i int) { build(t, &c.children[i]) })
	} else if divided {
		for i := range c.children {
			build(t, &c.children[i])
		}
	}
	return c
}

package kdtree

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
)

func Magpie(ctx context.Context, in Input) ([]float64, error) {
	root := tree{points: in.Points}
	return forkjoin.Run(ctx, nil, func(t *forkjoin.Task) ([]float64, error) {
		build(t, root)
		return parallel.Map(ctx, in.Queries, func(q Point) (float64, error) { return root.nearest(q), nil })
	})
}

func build(t *forkjoin.Task, node tree) {
	if !node.isLeaf() {
		left, right := node.divide()
		forkjoin.SplitDo(t, build, left, right)
	}
}

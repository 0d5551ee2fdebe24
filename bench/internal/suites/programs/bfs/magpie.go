package bfs

import (
	"context"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/parallel"
)

func Magpie(ctx context.Context, g *Graph) (levels []int32, err error) {
	levels = make([]int32, g.size())
	levels[0] = 1
	for frontier, level := []int32{0}, int32(2); len(frontier) > 0; level++ {
		frontier, err = parallel.FlatMap(ctx, frontier, func(next []int32, v int32) ([]int32, error) {
			for _, w := range g.neighbours(v) {
				if atomic.LoadInt32(&levels[w]) == 0 && atomic.CompareAndSwapInt32(&levels[w], 0, level) {
					next = append(next, w)
				}
			}
			return next, nil
		})
	}
	return levels, err
}

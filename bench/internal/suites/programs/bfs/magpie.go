package bfs

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel"
)

func Magpie(ctx context.Context, g *Graph) ([]int32, error) {
	levels := make([]int32, g.size())
	levels[0] = 1
	for frontier, level := []int32{0}, int32(2); len(frontier) > 0; level++ {
		newList := func() *[]int32 { return new(make([]int32, 0, len(frontier))) }
		found, err := parallel.RangeWith(ctx, len(frontier), newList, func(next *[]int32, lo, hi int) error {
			*next = expandAtomically(g, levels, frontier[lo:hi], *next, level)
			return nil
		})
		if err != nil {
			return nil, err
		}
		frontier = frontier[:0]
		for _, next := range found {
			frontier = append(frontier, *next...)
		}
	}
	return levels, nil
}

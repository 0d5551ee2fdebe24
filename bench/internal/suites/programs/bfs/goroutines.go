package bfs

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	cutoff = 4096 // vertices in a frontier that is expanded serially
	chunk  = 256  // vertices taken at a time
)

func Goroutines(g *Graph) ([]int32, error) {
	levels := make([]int32, g.size())
	levels[0] = 1
	found := make([][]int32, runtime.GOMAXPROCS(0))
	for frontier, level := []int32{0}, int32(2); len(frontier) > 0; level++ {
		if len(frontier) <= cutoff {
			frontier, found[0] = expandSerially(g, levels, frontier, found[0][:0], level), frontier
			continue
		}
		var taken atomic.Int64
		var wg sync.WaitGroup
		for worker := range found {
			wg.Go(func() {
				next := found[worker][:0]
				for lo := int(taken.Add(chunk)) - chunk; lo < len(frontier); lo = int(taken.Add(chunk)) - chunk {
					next = expandAtomically(g, levels, frontier[lo:min(lo+chunk, len(frontier))], next, level)
				}
				found[worker] = next
			})
		}
		wg.Wait()
		frontier = frontier[:0]
		for _, next := range found {
			frontier = append(frontier, next...)
		}
	}
	return levels, nil
}

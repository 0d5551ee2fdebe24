package bfs

import "sync/atomic"

// expandAtomically gives level to each neighbour of the frontier that has none,
// and appends it to next. Several goroutines may call it at once.
func expandAtomically(g *Graph, levels, frontier, next []int32, level int32) []int32 {
	for _, v := range frontier {
		for _, w := range g.neighbours(v) {
			if atomic.LoadInt32(&levels[w]) == 0 && atomic.CompareAndSwapInt32(&levels[w], 0, level) {
				next = append(next, w)
			}
		}
	}
	return next
}

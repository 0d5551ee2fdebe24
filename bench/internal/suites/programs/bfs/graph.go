// Package bfs searches a graph breadth first. The result is each vertex's level:
// 1 for vertex 0, one more for each edge from there, and 0 if there is no path.
package bfs

import "math/rand/v2"

// A Graph is undirected, and in compressed sparse rows.
type Graph struct{ starts, edges []int32 }

func (g *Graph) size() int                  { return len(g.starts) - 1 }
func (g *Graph) neighbours(v int32) []int32 { return g.edges[g.starts[v]:g.starts[v+1]] }

// newGraph joins ends[0] to ends[1], ends[2] to ends[3], and so on.
func newGraph(n int, ends []int32) *Graph {
	g := &Graph{make([]int32, n+1), make([]int32, len(ends))}
	for _, v := range ends {
		g.starts[v]++
	}
	for v := range n {
		g.starts[v+1] += g.starts[v]
	}
	for i, v := range ends {
		g.starts[v]--
		g.edges[g.starts[v]] = ends[i^1]
	}
	return g
}

// Grid returns a square grid, which has many short levels.
func Grid(side int32) *Graph {
	var ends []int32
	for v := range side * side {
		if v%side > 0 {
			ends = append(ends, v, v-1)
		}
		if v >= side {
			ends = append(ends, v, v-side)
		}
	}
	return newGraph(int(side*side), ends)
}

// PowerLaw returns a graph grown by preferential attachment, which has a few long
// levels and a few vertices with many edges.
func PowerLaw(n int32) *Graph {
	const edgesEach = 8
	r := rand.New(rand.NewPCG(2, 1))
	ends := append(make([]int32, 0, 2*edgesEach*n), 0, 1)
	for v := int32(2); v < n; v++ {
		for range edgesEach {
			ends = append(ends, v, ends[r.IntN(len(ends))])
		}
	}
	return newGraph(int(n), ends)
}

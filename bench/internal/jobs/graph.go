package jobs

import "math/rand/v2"

// A Graph lists the keys that each key needs. Its last key needs the rest, or most of them.
type Graph [][]int

// Root returns the key that is asked for.
func (g Graph) Root() int { return len(g) - 1 }

// Layers has four random dependencies a key, in the layer before. Its root needs the last layer.
func Layers(depth, width int) Graph {
	r := rand.New(rand.NewPCG(1, 2))
	g := make(Graph, depth*width+1)
	for k := width; k < g.Root(); k++ {
		for range 4 {
			g[k] = append(g[k], (k/width-1)*width+r.IntN(width))
		}
	}
	for k := g.Root() - width; k < g.Root(); k++ {
		g[g.Root()] = append(g[g.Root()], k)
	}
	return g
}

// Grid has keys that need the one above and the one to the left.
func Grid(side int) Graph {
	g := make(Graph, side*side)
	for k := range g {
		if k >= side {
			g[k] = append(g[k], k-side)
		}
		if k%side > 0 {
			g[k] = append(g[k], k-1)
		}
	}
	return g
}

// Diamonds is a chain of keys, each of which needs the one before through width others.
func Diamonds(count, width int) Graph {
	g := Graph{nil}
	for range count {
		base := g.Root()
		var sides []int
		for range width {
			g = append(g, []int{base})
			sides = append(sides, g.Root())
		}
		g = append(g, sides)
	}
	return g
}

// Chain has keys that each need the one before.
func Chain(n int) Graph {
	g := make(Graph, n)
	for k := 1; k < n; k++ {
		g[k] = []int{k - 1}
	}
	return g
}

// RandomGraph has keys that need up to six of all those before.
func RandomGraph(n int) Graph {
	r := rand.New(rand.NewPCG(3, 4))
	g := make(Graph, n)
	for k := 1; k < n; k++ {
		for range r.IntN(7) {
			g[k] = append(g[k], r.IntN(k))
		}
	}
	return g.Rooted()
}

// Rooted adds a key that needs those that no other does.
func (g Graph) Rooted() Graph {
	needed := make([]bool, len(g))
	for _, deps := range g {
		for _, d := range deps {
			needed[d] = true
		}
	}
	var tops []int
	for k := range g {
		if !needed[k] {
			tops = append(tops, k)
		}
	}
	return append(g, tops)
}

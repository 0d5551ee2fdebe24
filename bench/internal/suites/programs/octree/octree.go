// Package octree builds an octree of points.
package octree

import "math/rand/v2"

type Point [3]float64

// NewInput returns points in the unit cube, which crowd toward one corner.
func NewInput(n int) []Point {
	r := rand.New(rand.NewPCG(1, 8))
	points := make([]Point, n)
	for i := range points {
		for axis := range points[i] {
			points[i][axis] = r.Float64() * r.Float64()
		}
	}
	return points
}

// A Cell is a cube and the points in it, which the programs rearrange.
type Cell struct {
	centre   Point
	half     float64 // of its side
	points   []Point
	children *[8]Cell // nil in a leaf
}

func newRoot(points []Point) *Cell {
	return &Cell{centre: Point{0.5, 0.5, 0.5}, half: 0.5, points: points}
}

// divide gives c children, unless it is small, and reports whether it did.
func (c *Cell) divide() bool {
	if len(c.points) <= 16 {
		return false
	}
	c.children = &[8]Cell{{centre: c.centre, half: c.half / 2, points: c.points}}
	for axis := range c.centre {
		for i := range 1 << axis {
			low, high := &c.children[i], &c.children[i+1<<axis]
			*high = *low
			below := partition(low.points, axis, c.centre[axis])
			low.points, high.points = low.points[:below], low.points[below:]
			low.centre[axis] -= low.half
			high.centre[axis] += high.half
		}
	}
	return true
}

func partition(s []Point, axis int, pivot float64) (below int) {
	for i, p := range s {
		s[i], s[below] = s[below], p
		if p[axis] < pivot {
			below++
		}
	}
	return below
}

// Digest sums up the shape of the tree and the size of each cell.
func (c *Cell) Digest() uint64 {
	digest := uint64(len(c.points))
	if c.children != nil {
		for i := range c.children {
			digest = 31*digest + c.children[i].Digest()
		}
	}
	return digest
}

// Package kdtree builds a k-d tree of points, and finds the nearest to each query.
package kdtree

import (
	"math"
	"math/rand/v2"
)

type Point [3]float64

// An Input has the points, which the programs rearrange into a tree.
type Input struct{ Points, Queries []Point }

func NewInput(points, queries int) Input {
	r := rand.New(rand.NewPCG(1, 1))
	all := make([]Point, points+queries)
	for i := range all {
		all[i] = Point{r.NormFloat64(), r.NormFloat64(), r.Float64()}
	}
	return Input{all[:points], all[points:]}
}

// A tree has its root in the middle of its points, and a subtree on each side.
type tree struct {
	points []Point
	axis   int
}

func (t tree) isLeaf() bool { return len(t.points) <= 8 }

func (t tree) children() (left, right tree) {
	mid, axis := len(t.points)/2, (t.axis+1)%len(Point{})
	return tree{t.points[:mid], axis}, tree{t.points[mid+1:], axis}
}

// divide moves the median to the middle, by quickselect, and returns the children.
func (t tree) divide() (left, right tree) {
	for s, k := t.points, len(t.points)/2; ; {
		last := len(s) - 1
		s[k], s[last] = s[last], s[k]
		pivot, below := s[last][t.axis], 0
		for i, p := range s[:last] {
			s[i], s[below] = s[below], p
			if p[t.axis] < pivot {
				below++
			}
		}
		s[below], s[last] = s[last], s[below]
		switch {
		case k < below:
			s = s[:below]
		case k > below:
			s, k = s[below+1:], k-below-1
		default:
			return t.children()
		}
	}
}

func distance(a, b *Point) float64 {
	x, y, z := a[0]-b[0], a[1]-b[1], a[2]-b[2]
	return x*x + y*y + z*z
}

// nearest returns the squared distance from q to the nearest point.
func (t tree) nearest(q Point) float64 { return t.search(&q, math.Inf(1)) }

func (t tree) search(q *Point, best float64) float64 {
	if t.isLeaf() {
		for i := range t.points {
			best = min(best, distance(q, &t.points[i]))
		}
		return best
	}
	root := &t.points[len(t.points)/2]
	near, far := t.children()
	gap := q[t.axis] - root[t.axis]
	if gap > 0 {
		near, far = far, near
	}
	if best = near.search(q, min(best, distance(q, root))); gap*gap < best {
		best = far.search(q, best)
	}
	return best
}

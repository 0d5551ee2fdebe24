package sorts

import (
	"fmt"
	"math"

	"github.com/magpie/magpie/bench/internal/harness"
)

// A keyShape gives key i of n from the random number r.
type keyShape struct {
	name string
	key  func(r, i, n uint64) uint64
}

var randomKeys = keyShape{"random", func(r, _, _ uint64) uint64 { return r }}

var keyShapes = []keyShape{
	randomKeys,
	{"sorted", func(_, i, _ uint64) uint64 { return i }},
	{"reversed", func(_, i, n uint64) uint64 { return n - i }},
	{"nearly sorted", func(r, i, n uint64) uint64 {
		if r%100 == 0 {
			return r / 100 % n
		}
		return i
	}},
	{"two values", func(r, _, _ uint64) uint64 { return r % 2 }},
	{"organ pipe", func(_, i, n uint64) uint64 { return min(i, n-i) }},
	{"skewed", func(r, _, _ uint64) uint64 { return r >> (r % 64) }},
}

// The medium length is about where the comparison sorts start to share work.
var shapeLengths = []struct {
	name string
	n    int
}{{"tiny", 100}, {"small", 500}, {"short", 1000}, {"medium", 5000}, {"long", 50_000}}

// A shapeSorting is a sorting of any element type.
type shapeSorting struct {
	name       string
	contenders func(n, count int, shape keyShape) []harness.Contender
}

func shapeSortings() []shapeSorting {
	return []shapeSorting{
		{numberSort.name, numberSort.contenders},
		{stringSort.name, stringSort.contenders},
		{structSort.name, structSort.contenders},
		{stableSort.name, stableSort.contenders},
	}
}

func shapeName(so shapeSorting, length string, shape keyShape) string {
	return fmt.Sprintf("%s, %s, %s", so.name, length, shape.name)
}

func shapeWorkloads(scale harness.Scale) (ws []harness.Workload) {
	for _, so := range shapeSortings() {
		for _, length := range shapeLengths {
			n := harness.Size(scale, length.n, length.n/50)
			for _, shape := range keyShapes {
				ws = append(ws, harness.Workload{
					Name:       shapeName(so, length.name, shape),
					About:      fmt.Sprintf("%d elements", n),
					Workers:    []int{2},
					Contenders: so.contenders(n, harness.Size(scale, 50_000/n, 1), shape),
				})
			}
		}
	}
	return ws
}

// worstShape is the greatest loss, over all shapes, to package slices.
func worstShape(so shapeSorting, length string, loss func(ours, theirs float64) float64) harness.Figure {
	return func(r harness.Results) float64 {
		worst := math.Inf(-1)
		for _, shape := range keyShapes {
			name := shapeName(so, length, shape)
			worst = max(worst, loss(harness.Median(name, "magpie", 2)(r), harness.Median(name, packageSlices, 1)(r)))
		}
		return worst
	}
}

func Shapes() harness.Suite {
	var targets []harness.Target
	for _, so := range shapeSortings() {
		for _, length := range shapeLengths {
			what := fmt.Sprintf("%s, %d elements of the worst shape, ", so.name, length.n)
			if length.n < 1000 {
				targets = append(targets, harness.AtMost(1000, what+"nanoseconds more than package slices",
					worstShape(so, length.name, func(a, b float64) float64 { return a - b })))
			} else {
				targets = append(targets, harness.AtMost(1.2, what+"time relative to package slices",
					worstShape(so, length.name, func(a, b float64) float64 { return a / b })))
			}
		}
	}
	return harness.Suite{
		Name:      "shapes",
		About:     "the sorts on short and patterned input, where package slices is at its best",
		Workloads: shapeWorkloads,
		Targets:   targets,
	}
}

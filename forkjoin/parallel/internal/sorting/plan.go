package sorting

import (
	"math"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Sizes at which a sort changes its method, set with the sort and shapes suites
// of the bench module.
const (
	// shortSort is the length below which package slices does the whole job,
	// since on some inputs the methods here would lose microseconds to it.
	shortSort = 1000

	// shortPiece is the length up to which a piece is sorted by insertion.
	shortPiece = 16

	// A grain is the shortest piece that is worth sorting on another worker.
	// Each stands for a few tens of microseconds: less, and waking the worker
	// costs more than it gains; more, and mid-sized sorts stay serial.
	numberGrain  = 8192
	compareGrain = 1024
	costlyGrain  = 16

	// A slice of fewer than serialGrains grains is sorted without a run.
	serialGrains = 4
)

// A plan holds the sizes at which one call divides its work.
type plan struct {
	// These decide only what may run in parallel.
	grain int // the shortest piece that is worth sorting on another worker
	pass  int // the same, for one pass over it

	// These decide what is done, and so where an unstable sort puts equal elements.
	width int // the workers to plan for
	chunk int // the fewest elements that one of them gets to partition or mend
	leaf  int // the longest piece that an order may finish in its own way
	short int // the longest piece that is never divided
}

// naturalPlan is for numbers and strings, whose equal elements are alike.
func naturalPlan(sc control.Scope, grain int) plan {
	return plan{grain: grain, pass: 8 * grain, width: sc.Width(), chunk: 8 * grain, leaf: math.MaxInt, short: shortPiece}
}

// comparedPlan is for n elements and a comparison. What it has done depends on n
// alone, and not on the pool or the grain.
func comparedPlan(n, grain int) plan {
	width := min(max(n/(8*compareGrain), 16), 256)
	return plan{grain: grain, pass: 8 * grain, width: width, chunk: shortSort / 2, leaf: math.MaxInt, short: shortPiece}
}

// on returns p or, on a checking pool, a plan that divides n elements as p would
// divide very many.
func (p plan) on(sc control.Scope, n int) plan {
	if !sc.Checking() {
		return p
	}
	small := max(n/32, 1)
	p.grain, p.pass = min(p.grain, small), min(p.pass, small)
	p.chunk, p.short = min(p.chunk, 2*small), min(p.short, 2*small)
	p.leaf = max(n/8, p.short)
	return p
}

// spread calls fn, in parallel, on ranges that cover the indexes below n. It halves
// a range of two grains or more. Unlike a loop, it completes in a stopped scope.
func spread(sc control.Scope, n, grain int, fn func(sc control.Scope, lo, hi int)) {
	if sc.Task == nil || n/2 < max(grain, 1) {
		fn(sc, 0, n)
		return
	}
	var halves control.Branch[[2]int]
	some := func(sc control.Scope, r [2]int) {
		if half := (r[1] - r[0]) / 2; half >= max(grain, 1) {
			halves.Split(sc, [2]int{r[0], r[0] + half}, [2]int{r[0] + half, r[1]})
		} else {
			fn(sc, r[0], r[1])
		}
	}
	halves = control.BranchOf(some)
	some(sc, [2]int{0, n})
}

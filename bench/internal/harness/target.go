package harness

import (
	"cmp"
	"fmt"
	"math"
)

// A Figure is a number drawn from a suite's results. It is NaN if something
// that it needs was not measured.
type Figure func(Results) float64

// Median is the median sample of one cell. A serial contender has 1 worker.
func Median(workload, contender string, workers int) Figure {
	return func(r Results) float64 { return r.find(workload, contender, workers).median() }
}

// SampleCount is the number of samples in one cell, each with a right result.
func SampleCount(workload, contender string, workers int) Figure {
	return func(r Results) float64 {
		return cmp.Or(float64(len(r.find(workload, contender, workers).samples)), math.NaN())
	}
}

// Hundredths rounds f. It is for a count per operation, in which a whole run's
// few fixed costs should not tip a limit.
func Hundredths(f Figure) Figure {
	return func(r Results) float64 { return math.Round(100*f(r))/100 + 0 } // adding 0 turns -0 into 0
}

// Ratio is a over b.
func Ratio(a, b Figure) Figure {
	return func(r Results) float64 { return a(r) / b(r) }
}

// Minus is a less b.
func Minus(a, b Figure) Figure {
	return func(r Results) float64 { return a(r) - b(r) }
}

// Constant is a figure that is known beforehand.
func Constant(v float64) Figure {
	return func(Results) float64 { return v }
}

// Least is the smallest of the figures.
func Least(figures ...Figure) Figure {
	return func(r Results) float64 {
		v := math.Inf(1)
		for _, f := range figures {
			v = min(v, f(r))
		}
		return v
	}
}

// Greatest is the largest of the figures.
func Greatest(figures ...Figure) Figure {
	return func(r Results) float64 {
		v := math.Inf(-1)
		for _, f := range figures {
			v = max(v, f(r))
		}
		return v
	}
}

// A Target is a limit on a figure.
type Target struct {
	what  string
	value Figure
	limit float64
	floor bool // the limit is a lower one
}

// AtMost is met by a value no greater than limit.
func AtMost(limit float64, what string, value Figure) Target {
	return Target{what: what, value: value, limit: limit}
}

// AtLeast is met by a value no less than limit.
func AtLeast(limit float64, what string, value Figure) Target {
	return Target{what: what, value: value, limit: limit, floor: true}
}

func (t Target) measured(r Results) bool { return !math.IsNaN(t.value(r)) }

// judge returns the line that reports on t.
func (t Target) judge(r Results) string {
	v := t.value(r)
	bound, met := "at most", v <= t.limit
	if t.floor {
		bound, met = "at least", v >= t.limit
	}
	verdict, measured := "MISSED", digits(v)
	switch {
	case math.IsNaN(v):
		verdict, measured = "not run", "-"
	case met:
		verdict = "met"
	}
	return fmt.Sprintf("%-7s %8s  %-13s  %s", verdict, measured, fmt.Sprint(bound, " ", t.limit), t.what)
}

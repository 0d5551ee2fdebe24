package main

import (
	"cmp"
	"fmt"
	"math"
)

// A figure is a number drawn from a suite's results. It is NaN if something
// that it needs was not measured.
type figure func(results) float64

// median is the median sample of one cell. A serial contender has 1 worker.
func median(workload, contender string, workers int) figure {
	return func(r results) float64 { return r.find(workload, contender, workers).median() }
}

// sampleCount is the number of samples in one cell, each with a right result.
func sampleCount(workload, contender string, workers int) figure {
	return func(r results) float64 {
		return cmp.Or(float64(len(r.find(workload, contender, workers).samples)), math.NaN())
	}
}

// hundredths rounds f. It is for a count per operation, in which a whole run's
// few fixed costs should not tip a limit.
func hundredths(f figure) figure {
	return func(r results) float64 { return math.Round(100*f(r)) / 100 }
}

// ratio is a over b.
func ratio(a, b figure) figure {
	return func(r results) float64 { return a(r) / b(r) }
}

// constant is a figure that is known beforehand.
func constant(v float64) figure {
	return func(results) float64 { return v }
}

// least is the smallest of the figures.
func least(figures ...figure) figure {
	return func(r results) float64 {
		v := math.Inf(1)
		for _, f := range figures {
			v = min(v, f(r))
		}
		return v
	}
}

// A target is a limit on a figure.
type target struct {
	what  string
	value figure
	limit float64
	floor bool // the limit is a lower one
}

func atMost(limit float64, what string, value figure) target {
	return target{what: what, value: value, limit: limit}
}

func atLeast(limit float64, what string, value figure) target {
	return target{what: what, value: value, limit: limit, floor: true}
}

// judge returns the line that reports on t.
func (t target) judge(r results) string {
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

package harness

import (
	"math"
	"slices"
)

// A cell holds the samples of one contender at one worker count.
type cell struct {
	contender string
	workers   int
	serial    bool
	samples   []float64
}

func (c cell) median() float64 { return Quantile(c.samples, 0.5) }

// spread is half the interquartile range, as a fraction of the median.
func (c cell) spread() float64 {
	return math.Abs((Quantile(c.samples, 0.75) - Quantile(c.samples, 0.25)) / 2 / c.median())
}

// Quantile interpolates between the nearest values. It is NaN with none.
func Quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	s := slices.Sorted(slices.Values(values))
	whole, frac := math.Modf(q * float64(len(s)-1))
	i := int(whole)
	return s[i] + frac*(s[min(i+1, len(s)-1)]-s[i])
}

// A result is a measured workload. It keeps none of the workload's input alive.
type result struct {
	name, about string
	unit        Unit
	cells       []cell // a contender's cells are adjacent
}

// Results are those of one suite.
type Results []result

// find returns a cell with no samples if there is no such cell.
func (rs Results) find(workload, contender string, workers int) cell {
	for _, r := range rs {
		for _, c := range r.cells {
			if r.name == workload && c.contender == contender && c.workers == workers {
				return c
			}
		}
	}
	return cell{}
}

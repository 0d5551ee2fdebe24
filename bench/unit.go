package main

import (
	"math"
	"strconv"
)

// A unit is what a workload's samples count.
type unit int

const (
	unitTime   unit = iota // nanoseconds
	unitBytes              // bytes of memory
	unitAllocs             // heap allocations
	unitCount              // other events
)

var units = [...]struct {
	metric string   // for benchstat; package testing hides B/op and allocs/op without -benchmem
	scale  []string // suffixes, each worth a thousand of the one before
}{
	unitTime:   {"ns/op", []string{" ns", " µs", " ms", " s"}},
	unitBytes:  {"bytes/op", []string{" B", " kB", " MB", " GB"}},
	unitAllocs: {"mallocs/op", []string{""}},
	unitCount:  {"events/op", []string{""}},
}

func (u unit) format(v float64) string {
	scale := units[u].scale
	for math.Abs(v) >= 1000 && len(scale) > 1 {
		v, scale = v/1000, scale[1:]
	}
	return digits(v) + scale[0]
}

// digits formats v with three significant digits, or all its whole ones.
func digits(v float64) string {
	if math.Abs(v) >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

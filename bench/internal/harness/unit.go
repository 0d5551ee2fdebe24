package harness

import (
	"math"
	"strconv"
)

// A Unit is what a workload's samples count.
type Unit int

const (
	Time   Unit = iota // nanoseconds
	Bytes              // bytes of memory
	Allocs             // heap allocations
	Count              // other events
)

var units = [...]struct {
	metric string   // for benchstat; package testing hides B/op and allocs/op without -benchmem
	scale  []string // suffixes, each worth a thousand of the one before
}{
	Time:   {"ns/op", []string{" ns", " µs", " ms", " s"}},
	Bytes:  {"bytes/op", []string{" B", " kB", " MB", " GB"}},
	Allocs: {"mallocs/op", []string{""}},
	Count:  {"events/op", []string{""}},
}

func (u Unit) format(v float64) string {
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

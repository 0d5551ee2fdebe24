// Package jobs holds the computations that several suites measure.
package jobs

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
)

// Burn keeps a CPU busy for as long as fib(n) takes.
func Burn(n int) { runtime.KeepAlive(FibSerial(n)) }

// Scramble is pure computation that takes time in proportion to rounds.
// Every contender must run one copy of it: inlined copies differ by a tenth.
//
//go:noinline
func Scramble(x uint64, rounds int) uint64 {
	for range rounds {
		x = (x ^ x>>29 + 1) * 0xbf58476d1ce4e5b9
	}
	return x
}

// Random returns the first n outputs of SplitMix64 from seed 0.
func Random(n int) []uint64 {
	s := make([]uint64, n)
	for i := range s {
		z := uint64(i+1) * 0x9e3779b97f4a7c15
		z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		s[i] = z ^ z>>31
	}
	return s
}

// Grind is arithmetic that takes time in proportion to steps.
//
//go:noinline
func Grind(steps int) uint64 {
	x := uint64(steps)
	for range steps {
		x = x*6364136223846793005 + 1442695040888963407
	}
	return x
}

// TenMicroseconds is the number of steps that Grind does in that time. A leaf
// that watched the clock instead would hide a slower processor or a cold cache.
var TenMicroseconds = sync.OnceValue(func() int {
	const steps = 100_000
	times := make([]float64, 51)
	for i := range times {
		times[i] = harness.Stopwatch(func() { runtime.KeepAlive(Grind(steps)) })
	}
	return int(steps * float64(10*time.Microsecond) / max(slices.Min(times), float64(10*time.Microsecond)))
})

// Spend computes for tens times 10 µs.
func Spend(tens int) { runtime.KeepAlive(Grind(tens * TenMicroseconds())) }

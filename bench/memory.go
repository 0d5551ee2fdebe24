package main

import "runtime"

func memStats() *runtime.MemStats {
	m := new(runtime.MemStats)
	runtime.ReadMemStats(m)
	return m
}

// allocations makes a sample of the heap objects allocated while fn runs, by
// any goroutine.
func allocations(fn func() error) sample {
	var before, after runtime.MemStats
	return func() (float64, error) {
		runtime.ReadMemStats(&before)
		err := fn()
		runtime.ReadMemStats(&after)
		return float64(after.Mallocs - before.Mallocs), err
	}
}

package main

import (
	"runtime"
	"runtime/debug"

	"github.com/magpie/magpie/forkjoin"
)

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

// liveHeap is the size of the reachable heap.
func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // a sync.Pool is emptied only by the second
	return float64(memStats().HeapAlloc)
}

// footprint is a contender that counts all the heap that a new pool and one job
// allocate, and the growth of the stacks. The collector is off, so that neither
// shrinks.
func footprint(name string, job func(*forkjoin.Pool) func() error) contender {
	used := func() float64 {
		m := memStats()
		return float64(m.TotalAlloc + m.StackInuse)
	}
	return contender{name: name, isolated: true, start: func(e *env) (sample, error) {
		return func() (float64, error) {
			runtime.GC()
			defer debug.SetGCPercent(debug.SetGCPercent(-1))
			before := used()
			p, err := e.pool()
			if err == nil {
				err = job(p)()
			}
			return used() - before, err
		}, nil
	}}
}

package harness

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

// Allocations makes a sample of the heap objects allocated while fn runs, by
// any goroutine.
func Allocations(fn func() error) Sample {
	return increase(fn, func(m *runtime.MemStats) uint64 { return m.Mallocs })
}

// Allocated is Allocations in bytes.
func Allocated(fn func() error) Sample {
	return increase(fn, func(m *runtime.MemStats) uint64 { return m.TotalAlloc })
}

func increase(fn func() error, counter func(*runtime.MemStats) uint64) Sample {
	var before, after runtime.MemStats
	return func() (float64, error) {
		runtime.ReadMemStats(&before)
		err := fn()
		runtime.ReadMemStats(&after)
		return float64(counter(&after) - counter(&before)), err
	}
}

// Retained makes a sample of what fn adds to the reachable heap.
func Retained(fn func() error) Sample {
	return func() (float64, error) {
		before := LiveHeap()
		err := fn()
		return LiveHeap() - before, err
	}
}

// LiveHeap is the size of the reachable heap.
func LiveHeap() float64 {
	runtime.GC()
	runtime.GC() // a sync.Pool is emptied only by the second
	return float64(memStats().HeapAlloc)
}

// Footprint is a contender that counts all the heap that a new pool and one job
// allocate, and the growth of the stacks. The collector is off, so that neither
// shrinks.
func Footprint(name string, job func(*forkjoin.Pool) func() error) Contender {
	used := func() float64 {
		m := memStats()
		return float64(m.TotalAlloc + m.StackInuse)
	}
	return Contender{Name: name, Isolated: true, Start: func(e *Env) (Sample, error) {
		return func() (float64, error) {
			runtime.GC()
			defer debug.SetGCPercent(debug.SetGCPercent(-1))
			before := used()
			p, err := e.Pool()
			if err == nil {
				err = job(p)()
			}
			return used() - before, err
		}, nil
	}}
}

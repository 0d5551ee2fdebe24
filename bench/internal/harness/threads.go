package harness

import (
	"runtime/metrics"
	"time"
)

// PeakThreads makes a sample of the most threads that the process has while fn
// runs. It suits an isolated contender, since Go keeps its idle threads.
func PeakThreads(fn func() error) Sample {
	return func() (float64, error) {
		done := make(chan error)
		go func() { done <- fn() }()
		tick := time.NewTicker(time.Millisecond)
		defer tick.Stop()
		for peak := 0.0; ; {
			select {
			case <-tick.C:
				peak = max(peak, Threads())
			case err := <-done:
				return max(peak, Threads()), err
			}
		}
	}
}

// Threads is the number of threads that the process has.
func Threads() float64 {
	sample := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

package jobs

import (
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
)

// OneGoroutine names the contender that forks are priced in.
const OneGoroutine = "WaitGroup.Go, in a batch"

// Batch is the number of goroutines or forks between two waits.
const Batch = 100

// GoroutineCost times one WaitGroup.Go of a closure that captures, in a batch.
func GoroutineCost(scale harness.Scale) harness.Contender {
	batches := harness.Size(scale, 500, 2)
	return harness.Serial(OneGoroutine, func() harness.Sample {
		return harness.Per(batches*Batch, harness.Timed(func() error {
			var counts Counts
			for range batches {
				var wg sync.WaitGroup
				for i := range Batch {
					wg.Go(func() { counts[i]++ })
				}
				wg.Wait()
			}
			return counts.Expect(batches)
		}))
	})
}

// InGoroutines is f as a multiple of the workload's GoroutineCost.
func InGoroutines(workload string, f harness.Figure) harness.Figure {
	return harness.Ratio(f, harness.Median(workload, OneGoroutine, 1))
}

// Counts has the number of times that each member of a batch ran.
type Counts [Batch]int

// Expect checks that every member ran n times.
func (c *Counts) Expect(n int) error {
	for _, got := range c {
		if err := harness.Expect(got, n); err != nil {
			return err
		}
	}
	return nil
}

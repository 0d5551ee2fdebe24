package engine

import (
	"runtime/metrics"
	"sync/atomic"
)

// A goroutine that allocates during a collection may be parked until that has got further.
// To Go's counts it is then blocked, though it only computes.

// A collector follows the garbage collector, for one goroutine at a time.
//
// Go does not say whether it is marking. But it stops the world before and after, and then
// counts a cycle, so the pauses less twice the cycles are one more meanwhile. Now and then a
// cycle takes an extra pause.
type collector struct {
	samples [2]metrics.Sample
	pauses  int64
	calm    int // looks in a row that have found no new pause
}

// extraPauses is that difference between cycles. Any monitor may write it. A pool's first
// look could not set it, since workers most often look blocked during a cycle.
var extraPauses atomic.Int64

// active reports whether the collector is marking, or has been since the last call.
func (c *collector) active() bool {
	s := c.samples[:]
	s[0].Name, s[1].Name = "/sched/pauses/total/gc:seconds", "/gc/cycles/total:gc-cycles"
	metrics.Read(s)
	var pauses int64
	for _, n := range s[0].Value.Float64Histogram().Counts {
		pauses += int64(n)
	}
	if c.calm++; pauses != c.pauses {
		c.pauses, c.calm = pauses, 0
	}
	// Marking that leaves a processor idle for so long is more likely an extra pause. If not,
	// the first look between cycles puts that right.
	excess := pauses - 2*int64(s[1].Value.Uint64())
	if excess < extraPauses.Load() || c.calm == maxMarking {
		extraPauses.Store(excess)
	}
	return c.calm == 0 || excess > extraPauses.Load()
}

// maxMarking trades the latency of the first stuck task after an extra pause against
// stand-ins for forks that wait for one long cycle.
const maxMarking = 20

package engine

import "runtime/metrics"

// A goroutine that allocates during a collection may be parked until that has got further.
// To Go's counts it is then blocked, though it only computes.

// A collector follows the garbage collector, for one goroutine at a time.
//
// Go does not say whether it is marking. But it stops the world before and after, and then
// counts a cycle, so the pauses less twice the cycles are one more meanwhile. Now and then a
// cycle takes an extra pause.
type collector struct {
	samples [2]metrics.Sample
	known   bool
	pauses  int64
	excess  int64 // at the last look
	between int64 // what that is taken to be between cycles
}

// active reports whether the collector is marking, or has been since the last call.
func (c *collector) active() bool {
	s := c.samples[:]
	s[0].Name, s[1].Name = "/sched/pauses/total/gc:seconds", "/gc/cycles/total:gc-cycles"
	metrics.Read(s)
	before := c.pauses
	c.pauses = 0
	for _, n := range s[0].Value.Float64Histogram().Counts {
		c.pauses += int64(n)
	}
	if c.excess = c.pauses - 2*int64(s[1].Value.Uint64()); !c.known || c.excess < c.between {
		c.doubt()
	}
	return c.pauses != before || c.excess > c.between
}

// doubt takes it that the collector was not marking at the last look. If it was, the first
// look between cycles puts that right.
func (c *collector) doubt() { c.known, c.between = true, c.excess }

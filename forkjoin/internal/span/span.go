// Package span records the work and the critical path of a measured run.
//
// Each task has a [Strand], which knows the longest chain of task time that
// leads to the task's present. A fork copies that chain, running lengthens it,
// and a join keeps the longer of two. The graph of tasks is never stored: time
// is added up by call path, both overall and along each chain.
package span

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Recorder holds the totals of one measurement.
type Recorder struct {
	// Fixed.
	start time.Time
	bias  time.Duration // what an empty stretch of a task appears to take

	record atomic.Int64 // longest.length, for a look without the lock

	mu      sync.Mutex
	longest chain   // of the strands that have ended
	paths   []*path // by id; a parent comes before its children
	names   int     // how many of them are names
}

// Start begins a measurement of the function at pc, and returns the strand of
// its root. Time is package time's, so a testing/synctest bubble makes it exact.
func Start(pc uintptr) (*Recorder, *Strand) {
	r := &Recorder{start: time.Now()}
	root := r.add(nil, siteOf(pc))
	r.calibrate(root)
	return r, new(newStrand(chain{}.on(root)))
}

func (r *Recorder) now() time.Duration { return time.Since(r.start) }

// calibrate sets the bias to the median of some empty stretches.
func (r *Recorder) calibrate(p *path) {
	var samples [63]time.Duration
	for i := range samples {
		s := newStrand(chain{}.on(p))
		s.Resume()
		s.Pause()
		samples[i] = s.counts.work
	}
	slices.Sort(samples[:])
	r.bias = samples[len(samples)/2]
}

// offer considers the chain of a strand that has ended. The root's is not
// always the longest, since it need not wait for detached runs.
func (r *Recorder) offer(c chain) {
	if int64(c.length) <= r.record.Load() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.length > r.longest.length {
		r.longest = c
		r.record.Store(int64(c.length))
	}
}

// Bias returns the time that was taken off every stretch between two forks or
// joins, to make up for reading the clock.
func (r *Recorder) Bias() time.Duration { return r.bias }

// A Total is what the tasks on one call path add up to, their forks aside.
type Total struct {
	Frame
	Parent               int // an earlier Total, or -1 in the first
	Work, Span           time.Duration
	Tasks, Forks, Steals int64
}

// Totals returns a Total for each call path, of the tasks that have ended.
func (r *Recorder) Totals() []Total {
	r.mu.Lock()
	defer r.mu.Unlock()
	onSpan := r.longest.total()
	totals := make([]Total, len(r.paths))
	for i, p := range r.paths {
		t := Total{
			Frame: p.site.Frame, Parent: -1, Span: onSpan.get(p.id),
			Tasks: p.tasks.Load(), Forks: p.forks.Load(), Steals: p.steals.Load(),
		}
		// A detached task may be on the longest chain and still be running.
		t.Work = max(time.Duration(p.work.Load()), t.Span)
		if p.parent != nil {
			t.Parent = p.parent.id
		}
		totals[i] = t
	}
	return totals
}

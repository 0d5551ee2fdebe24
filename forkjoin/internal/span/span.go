// Package span records the work and the critical path of a measured run.
package span

import "time"

// A Strand times one task. Only the goroutine that runs the task calls its
// methods. It starts paused, and is read-only once the task has ended.
type Strand struct {
	pauses   int
	since    time.Time
	length   time.Duration
	gathered time.Duration
}

// Fork returns the strand of a task that s starts now, whose function is at pc.
// A pc of 0 marks glue that belongs to s.
func (s *Strand) Fork(pc uintptr) *Strand {
	s.Pause()
	defer s.Resume()
	return &Strand{pauses: 1, length: s.length}
}

// Pause stops the clock until the matching Resume. Calls nest.
func (s *Strand) Pause() {
	if s.pauses++; s.pauses == 1 {
		s.length += time.Since(s.since)
	}
}

// Resume undoes a Pause, or starts a new strand.
func (s *Strand) Resume() {
	if s.pauses--; s.pauses == 0 {
		s.since = time.Now()
	}
}

// End stops the clock for good.
func (s *Strand) End() { s.Pause() }

// Join makes what s does next come after o, which has ended or never started.
// s is paused. o may be nil, or belong to another measurement.
func (s *Strand) Join(o *Strand) {
	if o != nil {
		s.length = max(s.length, o.length)
	}
}

// Gather remembers the ended fork o for the next Sync.
func (s *Strand) Gather(o *Strand) { s.gathered = max(s.gathered, o.length) }

// Sync joins the forks that were gathered. s is paused.
func (s *Strand) Sync() { s.length = max(s.length, s.gathered) }

// Longer returns whichever of two ended strands ends later. Either may be nil.
func Longer(a, b *Strand) *Strand {
	if a == nil || b != nil && b.length > a.length {
		return b
	}
	return a
}

// SetName names the task.
func (s *Strand) SetName(name string) {}

// Stolen counts the task as run by a thief.
func (s *Strand) Stolen() {}

package span

import (
	"sync"
	"time"
)

// A Strand times one task. Only the goroutine that runs the task calls its
// methods. It starts paused, and is read-only once the task has ended.
type Strand struct {
	rec      *Recorder
	fn       *path // of the task's function; chain.path may be a name below it
	chain    chain // the longest that leads to the last Pause
	gathered chain // the longest of the forks that Sync is yet to join

	pauses int
	since  time.Duration // the last Resume

	// Not yet added to chain.path.
	work  time.Duration
	forks int64
}

// Fork returns the strand of a task that s starts now, whose function is at pc.
func (s *Strand) Fork(pc uintptr) *Strand {
	s.forks++
	return s.Call(pc)
}

// Call is Fork for a task that s waits for at once, which is not counted as one.
func (s *Strand) Call(pc uintptr) *Strand {
	s.Pause()
	defer s.Resume()
	p := s.follow(pc)
	if p == nil && pc != 0 {
		if call := parallelCall(); call != nil {
			p = s.rec.follow(s.chain.path, call.pc, func(uintptr) *site { return call })
		}
	}
	return s.begin(new(Strand), p)
}

// spare holds the strands of finished branches. If every split allocated, the
// collector's pauses would lengthen the span.
var spare = sync.Pool{New: func() any { return new(Strand) }}

// Branch is Fork for branch i, 0 or 1, of a split, which counts as one fork.
// A pc of 0 marks glue that belongs to s. s is paused, and Merge must follow.
func (s *Strand) Branch(pc uintptr, i int) *Strand {
	s.forks += int64(i)
	return s.begin(spare.Get().(*Strand), s.follow(pc))
}

// Merge is Join for a branch of s, which may be nil and is not used again.
func (s *Strand) Merge(branch *Strand) {
	if branch != nil {
		s.Join(branch)
		*branch = Strand{}
		spare.Put(branch)
	}
}

// follow returns the path for a fork of the function at pc, or nil if it has
// none of its own.
func (s *Strand) follow(pc uintptr) *path {
	if pc == 0 {
		return nil
	}
	return s.rec.follow(s.chain.path, pc, siteOf)
}

// begin sets up the zero strand o to follow s on p, or on the path of s if p is nil.
func (s *Strand) begin(o *Strand, p *path) *Strand {
	o.rec, o.pauses = s.rec, 1
	if p == nil {
		o.fn, o.chain = s.fn, s.chain
	} else {
		o.fn, o.chain = p, s.chain.on(p)
	}
	return o
}

// Pause stops the clock until the matching Resume. Calls nest.
func (s *Strand) Pause() {
	if s.pauses++; s.pauses == 1 {
		d := max(s.rec.now()-s.since-s.rec.bias, 0)
		s.work += d
		s.chain.length += d
		s.chain.recent += d
	}
}

// Resume undoes a Pause, or starts a new strand.
func (s *Strand) Resume() {
	if s.pauses--; s.pauses == 0 {
		s.since = s.rec.now()
	}
}

// End stops the clock for good.
func (s *Strand) End() {
	s.Pause()
	s.flush()
	s.chain.path.tasks.Add(1)
	s.rec.offer(s.chain)
}

func (s *Strand) flush() {
	p := s.chain.path
	p.work.Add(int64(s.work))
	if s.forks > 0 {
		p.forks.Add(s.forks)
	}
	s.work, s.forks = 0, 0
}

// Join makes what s does next come after o, which has ended or never started.
// s is paused. o may be nil, or belong to another measurement.
func (s *Strand) Join(o *Strand) {
	if o != nil && o.rec == s.rec {
		s.after(o.chain)
	}
}

func (s *Strand) after(c chain) {
	if c.length > s.chain.length {
		s.chain = c.on(s.chain.path)
	}
}

// Gather remembers the ended fork o for the next Sync.
func (s *Strand) Gather(o *Strand) {
	if o.chain.length > s.gathered.length {
		s.gathered = o.chain
	}
}

// Sync joins the forks that were gathered. s is paused.
func (s *Strand) Sync() { s.after(s.gathered) }

// Longer returns whichever of two ended strands ends later. Either may be nil.
func Longer(a, b *Strand) *Strand {
	if a == nil || b != nil && b.chain.length > a.chain.length {
		return b
	}
	return a
}

// SetName charges the rest of the task, and its later forks, to a name. The
// empty name goes back to the function.
func (s *Strand) SetName(name string) {
	s.Pause()
	defer s.Resume()
	s.flush()
	p := s.fn
	if name != "" {
		p = s.rec.name(p, name)
	}
	s.chain = s.chain.on(p)
}

// Stolen counts the task as run by a thief.
func (s *Strand) Stolen() { s.chain.path.steals.Add(1) }

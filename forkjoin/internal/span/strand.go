package span

import (
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// A Strand times one task, as its [engine.Observer]. It is read-only once the task
// has ended.
type Strand struct {
	chain    chain           // the longest that leads to the last Pause; its path is the task's
	gathered engine.Observer // the longest of the forks that Sync is yet to join
	counts   counts          // not yet added to the path's

	since  time.Duration // the last Resume
	pauses int32
	branch bool
}

type counts struct {
	work         time.Duration
	tasks, forks int64
}

func newStrand(c chain) Strand { return Strand{chain: c, pauses: 1} }

// Fork returns the strand of a task that s starts now, whose function is at pc.
func (s *Strand) Fork(pc uintptr) engine.Observer {
	s.counts.forks++
	return s.Call(pc)
}

// Call is Fork for a task that s waits for at once, which is not counted as one.
func (s *Strand) Call(pc uintptr) engine.Observer {
	s.Pause()
	defer s.Resume()
	p := s.chain.path
	if to := p.follow(pc, siteOf); to != nil {
		p = to
	} else if call := parallelCall(); call != nil {
		p = p.follow(call.pc, func(uintptr) *site { return call })
	}
	return new(newStrand(s.chain.on(p)))
}

// spare holds the strands of finished branches. If every split allocated, the
// collector's pauses would lengthen the span.
var spare = sync.Pool{New: func() any { return new(Strand) }}

// Branch is Fork for branch i, 0 or 1, of a split, which counts as one fork.
// A pc of 0 marks glue that belongs to s. s is paused, and Merge must follow.
func (s *Strand) Branch(pc uintptr, i int) engine.Observer {
	s.counts.forks += int64(i)
	o := spare.Get().(*Strand)
	o.chain, o.pauses, o.branch = s.chain, 1, true
	if p := s.chain.path; pc != 0 && pc != p.site.pc {
		if to := p.follow(pc, siteOf); to != nil {
			o.chain = s.chain.on(to)
		}
	}
	return o
}

// Merge is Join for a branch of s, which may be nil and is not used again.
// Recursion hands its counts up, so that workers seldom write to a shared path.
func (s *Strand) Merge(branch engine.Observer) {
	o, ok := branch.(*Strand)
	if !ok {
		return
	}
	if o.chain.path == s.chain.path {
		s.counts.work += o.counts.work
		s.counts.tasks += o.counts.tasks
		s.counts.forks += o.counts.forks
	} else {
		o.flush()
	}
	s.after(o)
	*o = Strand{}
	spare.Put(o)
}

// Pause stops the clock until the matching Resume. Calls nest.
func (s *Strand) Pause() {
	if s.pauses++; s.pauses == 1 {
		r := s.chain.path.rec
		d := max(r.now()-s.since-r.bias, 0)
		s.counts.work += d
		s.chain.length += d
		s.chain.time += d
	}
}

// Resume undoes a Pause, or starts a new strand.
func (s *Strand) Resume() {
	if s.pauses--; s.pauses == 0 {
		s.since = s.chain.path.rec.now()
	}
}

// End stops the clock for good.
func (s *Strand) End() {
	s.Pause()
	s.counts.tasks++
	if !s.branch {
		s.flush()
		s.chain.path.rec.offer(s.chain)
	}
}

func (s *Strand) flush() {
	p := s.chain.path
	p.work.Add(int64(s.counts.work))
	p.tasks.Add(s.counts.tasks)
	if s.counts.forks > 0 {
		p.forks.Add(s.counts.forks)
	}
	s.counts = counts{}
}

// Join makes what s does next come after other, which has ended or never started.
// s is paused.
func (s *Strand) Join(other engine.Observer) {
	if o, ok := other.(*Strand); ok && o.chain.path.rec == s.chain.path.rec {
		s.after(o)
	}
}

func (s *Strand) after(o *Strand) {
	if o.chain.length > s.chain.length {
		s.chain = o.chain.on(s.chain.path)
	}
}

// Gather remembers an ended fork for the next Sync.
func (s *Strand) Gather(fork engine.Observer) { s.gathered = fork.Later(s.gathered) }

// Sync joins the forks that were gathered. s need not be paused.
func (s *Strand) Sync() {
	if o, ok := s.gathered.(*Strand); ok {
		s.Pause()
		defer s.Resume()
		s.after(o)
		s.gathered = nil
	}
}

// Later returns whichever of two ended strands ends later.
func (s *Strand) Later(other engine.Observer) engine.Observer {
	if o, ok := other.(*Strand); ok && o.chain.length >= s.chain.length {
		return o
	}
	return s
}

// SetName charges the rest of the task, and its later forks, to a name. The
// empty name goes back to the function.
func (s *Strand) SetName(name string) {
	s.Pause()
	defer s.Resume()
	s.flush()
	s.chain = s.chain.on(s.chain.path.renamed(name))
}

// Stolen counts the task as run by a thief.
func (s *Strand) Stolen() { s.chain.path.steals.Add(1) }

package span

import "github.com/magpie/magpie/forkjoin/internal/engine"

// Observer returns s as what the engine tells of a task.
func (s *Strand) Observer() engine.Observer { return observer{s} }

type observer struct{ *Strand }

// strandOf returns the strand of o, or nil if it has none.
func strandOf(o engine.Observer) *Strand {
	s, _ := o.(observer)
	return s.Strand
}

func (o observer) Fork(pc uintptr) engine.Observer          { return observer{o.Strand.Fork(pc)} }
func (o observer) Call(pc uintptr) engine.Observer          { return observer{o.Strand.Call(pc)} }
func (o observer) Branch(pc uintptr, i int) engine.Observer { return observer{o.Strand.Branch(pc, i)} }
func (o observer) Join(other engine.Observer)               { o.Strand.Join(strandOf(other)) }
func (o observer) Merge(other engine.Observer)              { o.Strand.Merge(strandOf(other)) }
func (o observer) Gather(other engine.Observer)             { o.Strand.Gather(strandOf(other)) }

func (o observer) Later(other engine.Observer) engine.Observer {
	return observer{Longer(strandOf(other), o.Strand)}
}

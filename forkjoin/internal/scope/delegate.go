package scope

import "context"

// delegated is the base of a scope that only asks it for its Failure.
type delegated struct {
	context.Context
	to interface{ Err() error }
}

func (d delegated) Err() error { return d.to.Err() }

// Delegate sets s up, instead of Open, to take its Failure from another. It has no
// other use. Its base seems to have ended, which takes Failure off its fast path.
func (s *Scope) Delegate(to interface{ Err() error }) {
	done := make(chan struct{})
	close(done)
	s.base, s.done = delegated{to: to}, done
}

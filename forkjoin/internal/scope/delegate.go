package scope

import "context"

// A Failer keeps the first error of something.
type Failer interface {
	Err() error
	Fail(err error)
}

// delegated is the base of a scope that only passes on Failure and Fail.
type delegated struct {
	context.Context
	to Failer
}

// Delegate sets s up, instead of Open, to pass Failure and Fail on to another. It
// has no other use. Its base seems to have ended, which takes Failure off its fast
// path.
func (s *Scope) Delegate(to Failer) {
	done := make(chan struct{})
	close(done)
	s.base, s.done = delegated{to: to}, done
}

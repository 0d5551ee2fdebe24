// Package outcome chooses what a call returns when several of its parts fail.
//
// An error is made of three things: panics, the ends of contexts, and real errors,
// which are all the rest. A call returns its first error, joined with
//
//   - each later one that has a new panic, and
//   - the first that has a real error, if there has been none before it.
//
// So neither a panic nor a cancellation hides a real error, nothing hides a panic,
// and the cancellations that follow from a failure add nothing to it. A panic that
// no call will return goes to [Log], and one in a future to [LogUnlessRead].
package outcome

import (
	"errors"
	"sync"

	"github.com/magpie/magpie/forkjoin/fault"
)

// Of returns the error of a call whose parts ended with errs, in that order. Any of
// them may be nil.
func Of(errs ...error) error {
	var s Set
	for _, err := range errs {
		s.Add(err)
	}
	return s.Err()
}

// Adds reports whether err has something that end, the error of a context that has
// ended, does not. It is false if end is nil.
func Adds(end, err error) bool {
	if end == nil {
		return false
	}
	s := Set{end: end}
	return s.note(err)
}

// A Set is [Of] for errors that come one at a time, from any goroutine. It keeps
// only those that it will return. The zero value is empty.
type Set struct {
	mu     sync.Mutex
	end    error   // of the call's context, if known: its cause is no real error
	kept   []error // the first, and those that have added to it
	noted  bool    // real and panics cover kept; a lone error is never looked into
	real   bool
	panics map[*fault.PanicError]bool
}

// Add offers the error of one more part. It may be nil.
func (s *Set) Add(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(err)
}

// AddLate is Add for a call that keeps its first error elsewhere, and needs a Set
// only once there is a second. end is the error of the call's context, or nil.
func (s *Set) AddLate(end, first, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kept == nil {
		s.end = end
		s.add(first)
	}
	s.add(err)
}

func (s *Set) add(err error) {
	if err == nil {
		return
	}
	if s.kept != nil && !s.noted {
		s.noted = true
		s.note(s.kept[0])
	}
	if s.kept == nil || s.note(err) {
		s.kept = append(s.kept, err)
	}
}

// note records what err is made of, and reports whether that adds anything.
func (s *Set) note(err error) (adds bool) {
	walk(err, func(p *fault.PanicError) {
		if !s.panics[p] && !s.caused(p) {
			if s.panics == nil {
				s.panics = make(map[*fault.PanicError]bool)
			}
			s.panics[p], adds = true, true
		}
	}, func(real error) {
		if !s.real && !s.caused(real) {
			s.real, adds = true, true
		}
	})
	return adds
}

// caused reports whether err is only the cause of a cancellation that s knows of.
func (s *Set) caused(err error) bool {
	if is(s.end, err) {
		return true
	}
	if len(s.kept) == 0 {
		return false
	}
	first, _ := s.kept[0].(*ended)
	return first != nil && is(first, err)
}

// Err returns the call's error, which is nil if no part has failed.
func (s *Set) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.kept) == 1 {
		return s.kept[0]
	}
	return errors.Join(s.kept...)
}

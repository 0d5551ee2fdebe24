package scope

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"weak"
)

// Shared lets the scopes of one executor share a standard context, if they are the
// first of their families and their bases end together.
//
// Such a scope never ends by itself, so its standard context stays registered with
// the base. An executor opens a new scope each time that it has been idle, and
// without sharing a long-lived base would keep them all.
//
// It is also how the executor fails such scopes once it has let go of them. It
// refers to none that is closed and to no base, since a base keeps its own standard
// context alive. The zero Shared is ready.
type Shared struct {
	failure atomic.Pointer[failure] // written under mu

	mu      sync.Mutex // taken after a family's lock
	endless *standard  // for the bases that never end
	byDone  map[<-chan struct{}]weak.Pointer[standard]
	room    int                 // additions to go before byDone is swept
	held    map[*Scope]struct{} // those that are open only for the scopes within them
}

// shared returns the Shared that covers s, or nil.
func (s *Scope) shared() *Shared {
	if !s.lasting || s.family != &s.root {
		return nil
	}
	return s.values.Shared
}

// cause returns the failure of s, or else that of its Shared, or nil.
func (s *Scope) cause() *failure {
	f := s.failure.Load()
	if sh := s.shared(); f == nil && sh != nil {
		return sh.failure.Load()
	}
	return f
}

// Fail fails with err the scopes that sh covers and whose own work is over.
func (sh *Shared) Fail(err error) {
	sh.mu.Lock()
	sh.failure.CompareAndSwap(nil, &failure{err, err})
	held, stds := sh.held, []*standard{sh.endless}
	sh.held = nil
	for done, std := range sh.byDone {
		if !Closed(done) { // else it has the base's own error
			stds = append(stds, std.Value())
		}
	}
	sh.mu.Unlock()
	for s := range held {
		s.Fail(err)
	}
	for _, std := range stds {
		if std != nil {
			std.cancel(err)
		}
	}
}

// keep has Fail reach s, until forget. It reports false if it is too late for that.
func (sh *Shared) keep(s *Scope) bool {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if sh.failure.Load() != nil {
		return false
	}
	if sh.held == nil {
		sh.held = make(map[*Scope]struct{})
	}
	sh.held[s], s.kept = struct{}{}, true
	return true
}

func (sh *Shared) forget(s *Scope) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	s.kept = false
	if delete(sh.held, s); len(sh.held) == 0 {
		sh.held = nil // a map never shrinks
	}
}

// standard returns the standard context for base, whose Done is done.
func (sh *Shared) standard(base context.Context, done <-chan struct{}) *standard {
	sh.mu.Lock()
	std := sh.byDone[done].Value()
	if done == nil {
		if sh.endless == nil {
			sh.endless = new(standard)
			sh.endless.Context, sh.endless.cancel = context.WithCancelCause(context.Background())
		}
		std = sh.endless
	}
	sh.mu.Unlock()
	if std != nil {
		return std
	}
	// Not under the lock: the base may wrap another of the executor's scopes.
	std = new(standard)
	std.Context, std.cancel = context.WithCancelCause(&keeping{base, std})
	sh.mu.Lock()
	if first := sh.byDone[done].Value(); first != nil {
		sh.mu.Unlock()
		std.cancel(nil)
		return first
	}
	defer sh.mu.Unlock()
	if sh.room--; sh.room < 0 {
		sh.sweep()
	}
	sh.byDone[done] = weak.Make(std)
	return std
}

// minRoom is the least number of additions between two sweeps.
const minRoom = 16

// sweep drops the entries of the bases that have ended or been collected.
func (sh *Shared) sweep() {
	maps.DeleteFunc(sh.byDone, func(done <-chan struct{}, std weak.Pointer[standard]) bool {
		return Closed(done) || std.Value() == nil
	})
	sh.byDone, sh.room = maps.Collect(maps.All(sh.byDone)), len(sh.byDone)+minRoom
}

// keeping is a base, as the parent through which a registration keeps std alive.
type keeping struct {
	context.Context
	std *standard
}

package scope

import (
	"context"
	"maps"
	"sync"
	"weak"
)

// Shared lets the scopes of one executor share a standard context, if they are the
// first of their families and their bases end together.
//
// Such a scope never ends by itself, so its standard context stays registered with
// the base. An executor opens a new scope each time that it has been idle, and
// without sharing a long-lived base would keep them all.
//
// It refers to no context, since a base keeps its own alive. The zero Shared is ready.
type Shared struct {
	mu     sync.Mutex
	byDone map[<-chan struct{}]weak.Pointer[standard]
	room   int // additions to go before byDone is swept
}

// standard returns the standard context for base, whose Done is done.
func (sh *Shared) standard(base context.Context, done <-chan struct{}) *standard {
	sh.mu.Lock()
	std := sh.byDone[done].Value()
	sh.mu.Unlock()
	if std != nil {
		return std
	}
	// Not under the lock: the base may wrap another of the executor's scopes.
	std = new(standard)
	std.Context, std.cancel = context.WithCancelCause(&keeping{base, std})
	sh.mu.Lock()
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

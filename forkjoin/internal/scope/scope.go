// Package scope is the context that tasks are given: their caller's, with an
// early end.
//
// A scope fails when it is told to, when a scope that encloses it does, or with
// the caller's context. Scopes that come directly from one another form a family,
// which shares the nearest context of any other type, its base. So none is ever
// wrapped in another, and work that starts its successor runs in constant memory
// and time.
//
// A scope is open while its own work goes on, or that of a scope made directly
// from it. After that a run's scope ends, or its base would keep it for ever. That
// end does not pass to the scopes within it. An executor's scope does not end,
// since its tasks may have passed it on: it only follows what encloses it, or its
// [Shared].
package scope

import (
	"context"
	"sync"
	"sync/atomic"
)

// A Scope is a context. It must be opened before use, and not copied.
type Scope struct {
	// Fixed by Open.
	done    <-chan struct{} // of the base
	family  *family
	values  *Values
	lasting bool
	nested  bool

	// Written under the family's lock.
	closed  atomic.Bool // the last hold has gone
	failure atomic.Pointer[failure]
	std     atomic.Pointer[standard] // made when Done is first needed

	// Guarded by the family's lock.
	holds      int32
	kept       bool   // by its Shared
	parent     *Scope // held until the scope's own work is over
	outer      *Scope // the nearest of a run that encloses it, when last looked at
	begin, end bracket
	watch      *Watch

	root family // if it is the first of one
}

type family struct {
	base context.Context

	sync.Mutex
	anchor *Scope  // the scope beneath base, held while any member is open
	open   int     // members
	moved  *family // takes over from a first scope's root, once there is a second
}

// lock returns the family of s, locked.
func (s *Scope) lock() *family {
	f := s.family
	if f.Lock(); f.moved != nil {
		f.Unlock()
		f = f.moved
		f.Lock()
	}
	return f
}

// share is lock for a scope that is to have another within it. A family must not
// stay inside its first scope, or every successor would keep that one's result.
func (s *Scope) share() *family {
	if f := s.lock(); f != &s.root {
		return f
	}
	f := &family{base: s.root.base, anchor: s.root.anchor, open: s.root.open}
	f.Lock()
	s.root.anchor, s.root.moved = nil, f
	s.root.Unlock()
	return f
}

// The open scopes of a family lie on a list, each as two brackets with those
// that it encloses in between. So one leaves in constant time, and what it
// enclosed is then enclosed by the next one out.
type bracket struct {
	prev, next *bracket
	opens      *Scope // nil in a closing bracket
}

func (b *bracket) insertAfter(prev *bracket) {
	b.prev, b.next = prev, prev.next
	prev.next = b
	if b.next != nil {
		b.next.prev = b
	}
}

func (b *bracket) remove() {
	if b.prev != nil {
		b.prev.next = b.next
	}
	if b.next != nil {
		b.next.prev = b.prev
	}
	b.prev, b.next = nil, nil
}

type scopeKey struct{}

// Of returns the scope that ctx is or comes from, or nil.
func Of(ctx context.Context) *Scope {
	s, ok := ctx.(*Scope)
	if !ok {
		s, _ = ctx.Value(scopeKey{}).(*Scope)
	}
	return s
}

// Open sets s up within ctx, with values that hide those of ctx. A lasting scope
// is an executor's. Close must follow.
func (s *Scope) Open(ctx context.Context, values *Values, lasting bool) {
	s.values, s.lasting, s.holds, s.begin.opens = values, lasting, 1, s
	parent, ok := ctx.(*Scope)
	if !ok {
		if lasting {
			ctx = shorten(ctx)
		}
		s.done, s.family = ctx.Done(), &s.root
		s.root.base, s.root.open = ctx, 1
		s.end.insertAfter(&s.begin)
		s.root.holdAnchor()
		s.nested = s.root.anchor != nil
		return
	}
	f := parent.share()
	defer f.Unlock()
	s.done, s.family = parent.done, f
	if s.outer = parent; parent.lasting {
		s.outer = parent.outer
	}
	if sh := parent.shared(); parent.holds == 0 && sh != nil && sh.keep(parent) {
		f.reopen(parent)
		defer f.release(parent)
	}
	s.failure.Store(parent.inherit())
	if s.parent = parent.hold(); s.parent != nil {
		s.begin.insertAfter(&s.parent.begin)
	}
	s.end.insertAfter(&s.begin)
	if f.open++; f.open == 1 {
		f.holdAnchor()
	}
	s.nested = s.outer != nil || f.anchor != nil
}

// reopen holds s, a closed scope that nothing encloses, so that its failure can
// reach a new one within it. The family's lock is held.
func (f *family) reopen(s *Scope) {
	s.holds = 1
	s.end.insertAfter(&s.begin)
	if f.open++; f.open == 1 {
		f.holdAnchor()
	}
}

// shorten returns a base that is as good as ctx for a scope with values of its own.
// If ctx is only context.WithoutCancel of an executor's scope, that scope is left
// out, so a task that resubmits itself in that way builds no chain.
func shorten(ctx context.Context) context.Context {
	if ctx.Done() != nil {
		return ctx
	}
	// One with no pool lies within no run of its family, so it adds only labels.
	s := Of(ctx)
	if s == nil || s.values.Pool != nil || ctx != context.WithoutCancel(s) {
		return ctx
	}
	base := s.family.base
	if _, timed := base.Deadline(); timed || s.done != nil {
		return context.WithoutCancel(base)
	}
	return base
}

// Nested reports whether s may be keeping a run's scope from its end.
func (s *Scope) Nested() bool { return s.nested }

// holdAnchor keeps the scope that a user's context has wrapped from ending, since
// that end would reach the family as a cancellation.
func (f *family) holdAnchor() {
	if f.base.Done() == nil {
		return
	}
	if a := Of(f.base); a != nil {
		defer a.lock().Unlock()
		f.anchor = a.hold()
	}
}

// hold keeps s open or, if it is closed, the scope that it follows. It returns
// that scope, or nil if there is none. The family's lock is held.
func (s *Scope) hold() *Scope {
	if s.holds == 0 && s.lasting {
		s = s.outer
	}
	if s == nil || s.holds == 0 {
		return nil
	}
	s.holds++
	return s
}

// Close records that the scope's own work is over.
func (s *Scope) Close() {
	f := s.lock()
	// The parent first, so that a lasting s does not follow it to its end.
	if parent := s.parent; parent != nil {
		s.parent = nil
		f.release(parent)
	}
	if sh := s.shared(); s.holds > 1 && sh != nil {
		sh.keep(s)
	}
	// Releasing an anchor may close a long line of families.
	for {
		f.release(s)
		if s = nil; f.open == 0 {
			s, f.anchor = f.anchor, nil
		}
		f.Unlock()
		if s == nil {
			return
		}
		f = s.lock()
	}
}

// release undoes a hold on s. The family's lock is held.
func (f *family) release(s *Scope) {
	if s.holds--; s.holds > 0 {
		return
	}
	s.begin.remove()
	s.end.remove()
	f.open--
	if s.kept {
		s.values.Shared.forget(s)
	}
	for s.outer != nil && s.outer.holds == 0 {
		s.outer = s.outer.outer
	}
	s.closed.Store(true)
	if std := s.std.Load(); std != nil {
		s.connect(std)
	}
}

// Within reports whether ctx comes from an open run whose values have the
// given owner.
func Within(ctx context.Context, owner any) bool {
	for s := Of(ctx); s != nil; s = Of(s.family.base) {
		if s.within(owner) {
			return true
		}
	}
	return false
}

func (s *Scope) within(owner any) bool {
	defer s.lock().Unlock()
	for ; s != nil; s = s.outer {
		if s.holds > 0 && !s.lasting && s.values.Pool == owner {
			return true
		}
	}
	return false
}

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
// from it, or of an executor's task. After that it ends, or its base would keep it
// for ever. That end does not pass to the scopes within it.
//
// An executor's tasks are given a [Lasting] instead, which is far lighter.
package scope

import (
	"context"
	"sync"
	"sync/atomic"
)

// A Scope is a context. It must be opened before use, and not copied.
type Scope struct {
	// Fixed by Open.
	base     context.Context
	done     <-chan struct{} // of the base
	values   *Values
	attached *attachment // to the executors whose task's context it comes from

	// Written under the family's lock.
	closed  atomic.Bool // the last hold has gone
	failure atomic.Pointer[failure]
	std     atomic.Pointer[standard] // made when Done is first needed

	// Guarded by the family's lock.
	holds      int32
	parent     *Scope // held until the scope's own work is over
	outer      *Scope // the nearest that encloses it, when last looked at
	begin, end bracket
	watch      *Watch

	family atomic.Pointer[family] // nil while the scope is alone in root
	root   family
}

type family struct {
	sync.Mutex
	anchor *Scope // the scope beneath the base, held while any member is open
	open   int    // members
}

// lock returns the family of s, locked.
func (s *Scope) lock() *family {
	f := s.family.Load()
	if f == nil {
		s.root.Lock()
		if f = s.family.Load(); f == nil {
			return &s.root
		}
		s.root.Unlock()
	}
	f.Lock()
	return f
}

// share is lock for a scope that is to have another within it. A family must not
// stay inside its first scope, or every successor would keep that one's result.
func (s *Scope) share() *family {
	if f := s.lock(); f != &s.root {
		return f
	}
	f := &family{anchor: s.root.anchor, open: s.root.open}
	f.Lock()
	s.root.anchor = nil
	s.family.Store(f)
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

// nearest returns the *Scope or *Lasting that ctx is or comes from, or nil.
func nearest(ctx context.Context) any { return ctx.Value(scopeKey{}) }

// Of returns the scope that ctx is or comes from, or nil.
func Of(ctx context.Context) *Scope {
	switch from := nearest(ctx).(type) {
	case *Scope:
		return from
	case *Lasting:
		return from.run
	}
	return nil
}

// Open sets s up within ctx, with values that hide those of ctx. Close must follow.
func (s *Scope) Open(ctx context.Context, values *Values) {
	s.values, s.holds, s.begin.opens = values, 1, s
	l, _ := ctx.(*Lasting)
	if l != nil {
		ctx = l.origin()
	}
	if parent, ok := ctx.(*Scope); ok {
		s.join(parent)
	} else {
		s.base, s.done, s.root.open = ctx, ctx.Done(), 1
		s.begin.next, s.end.prev = &s.end, &s.begin
		s.root.holdAnchor(s)
	}
	for ; l != nil; l, _ = l.base.(*Lasting) {
		l.stopper.attach(s)
	}
}

// join adds the new scope s to the family of parent.
func (s *Scope) join(parent *Scope) {
	f := parent.share()
	defer f.Unlock()
	s.base, s.done, s.outer = parent.base, parent.done, parent
	s.family.Store(f)
	s.failure.Store(parent.inherit())
	if s.parent = parent.hold(); s.parent != nil {
		s.begin.insertAfter(&s.parent.begin)
	}
	s.end.insertAfter(&s.begin)
	if f.open++; f.open == 1 {
		f.holdAnchor(s)
	}
}

// holdAnchor keeps the scope that a user's context has wrapped from ending, since
// that end would reach the family as a cancellation. s is any member.
func (f *family) holdAnchor(s *Scope) {
	if s.done == nil {
		return
	}
	if a := Of(s.base); a != nil {
		defer a.lock().Unlock()
		f.anchor = a.hold()
	}
}

// hold keeps s open and returns it, or returns nil if it is closed. The family's
// lock is held.
func (s *Scope) hold() *Scope {
	if s.holds == 0 {
		return nil
	}
	s.holds++
	return s
}

// Close records that the scope's own work is over.
func (s *Scope) Close() {
	f := s.lock()
	if parent := s.parent; parent != nil {
		s.parent = nil
		f.release(parent)
	}
	f.leave(s)
}

// leave undoes a hold on s, and releases the family's lock.
func (f *family) leave(s *Scope) {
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
	s.attached.remove()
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
	for s := Of(ctx); s != nil; s = Of(s.base) {
		if s.within(owner) {
			return true
		}
	}
	return false
}

func (s *Scope) within(owner any) bool {
	defer s.lock().Unlock()
	for ; s != nil; s = s.outer {
		if s.holds > 0 && s.values.Pool == owner {
			return true
		}
	}
	return false
}

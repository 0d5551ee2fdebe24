package scope

import "context"

// maxAncestors limits the scopes that EndsWith looks at.
const maxAncestors = 16

// EndsWith reports whether the open scope s is sure to have failed if ctx has ended. It
// may report false though that is so.
func (s *Scope) EndsWith(ctx context.Context) bool {
	other, own := ctx.(*Scope)
	if other == s {
		return true
	}
	if !own {
		done := ctx.Done()
		if done == nil || done == s.done {
			return true
		}
		// It may only add values to a scope.
		if other = Of(ctx); other == nil || !other.has(done) {
			return false
		}
	}
	if s.done != nil && other.has(s.done) {
		return true
	}
	defer s.lock().Unlock()
	for i := 0; s != nil && i < maxAncestors; s, i = s.parent, i+1 {
		if s == other {
			return true
		}
	}
	return false
}

// has reports whether done is the channel that the Done method of s has given out.
func (s *Scope) has(done <-chan struct{}) bool {
	std := s.std.Load()
	return std != nil && std.Done() == done
}

// EndsWith is as for a Scope.
func (l *Lasting) EndsWith(ctx context.Context) bool {
	if same(ctx, l) || same(ctx, l.base) {
		return true
	}
	if other, ok := ctx.(*Lasting); ok && other.stopper == l.stopper {
		// The base may only add values to it.
		if done, std := l.base.Done(), other.std.Load(); std != nil && std.Done() == done {
			return true
		}
		ctx = other.base
	}
	done := ctx.Done()
	if std := l.std.Load(); done == nil || std != nil && std.Done() == done {
		return true
	}
	return done == l.base.Done()
}

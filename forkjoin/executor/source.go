package executor

import (
	"context"
	"errors"
	"maps"
	"unsafe"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
)

// A source serves all the tasks that are submitted with one context. It gives
// them a scope, which also ends at ShutdownNow, and drops those that have not
// started when that ends. So a task costs the same whatever its context.
type source struct {
	// Fixed.
	e     *Executor
	id    identity
	ctx   context.Context // the submitters'
	scope *scope.Scope    // apart, so that a task's context keeps no executor alive

	// Guarded by e.mu.
	uses    int              // submissions in progress, and tasks that have not finished
	tasks   list.List[*task] // those that have not started
	shares  [2]share         // of e.handed and e.queue
	expired bool             // its calls in those have been dropped
	watch   scope.Watch
	unused  list.Link[*source]
}

// An identity is the two words of an interface value. Contexts that share one are
// the same, and unlike contexts, identities can always be compared.
type identity struct{ typ, data uintptr }

func identify(ctx context.Context) identity { return *(*identity)(unsafe.Pointer(&ctx)) }

// sources holds an executor's open sources. It is guarded by e.mu.
type sources struct {
	byID    map[identity]*source
	peak    int                      // the most entries that byID has had
	recent  [1 << recentBits]*source // some of those, each in the slot for its id
	watcher scope.Watcher

	// Sources with no task are kept while the executor has work, oldest first.
	unused  list.List[*source]
	nUnused int
}

const (
	// maxUnused trades the contexts that a busy executor keeps alive against the
	// number of submitters that may take turns and allocate nothing.
	maxUnused = 64

	// recentBits trades an executor's size against look-ups in a map, which would
	// add a quarter to the cost of a call. It was set by a burst with fifty contexts.
	recentBits = 7

	// smallMap is the number of entries whose memory is not worth giving back.
	smallMap = 256
)

// slot returns the place in recent for id, by Fibonacci hashing.
func (all *sources) slot(id identity) **source {
	return &all.recent[uint64(id.data)*0x9e3779b97f4a7c15>>(64-recentBits)]
}

// lockFor takes e.mu and returns the source for ctx, which the caller must release.
func (e *Executor) lockFor(ctx context.Context) *source {
	e.lock()
	id := identify(ctx)
	s := *e.sources.slot(id)
	if s == nil || s.id != id {
		s = e.findOrOpen(ctx)
	}
	if s.uses++; s.unused.Linked() {
		e.sources.unused.Remove(&s.unused)
		e.sources.nUnused--
	}
	return s
}

// findOrOpen returns the source for ctx. e.mu is held before and after.
func (e *Executor) findOrOpen(ctx context.Context) *source {
	all := &e.sources
	s := e.find(ctx)
	if s == nil {
		e.mu.Unlock() // the methods of ctx may be slow, or panic
		s = &source{e: e, id: identify(ctx), ctx: ctx, scope: new(scope.Scope)}
		s.scope.Open(ctx, e.group.Values(ctx), true)
		all.watcher.Start(&s.watch, s.scope, s)
		e.lock()
		s = all.add(s)
	}
	*all.slot(s.id) = s
	return s
}

// find returns the open source for ctx, or nil. e.mu is held.
func (e *Executor) find(ctx context.Context) *source {
	// A task that submits with the context that it was given needs no other.
	if own, ok := ctx.(*scope.Scope); ok {
		if s, ok := own.Watched().(*source); ok && s.e == e {
			return s
		}
	}
	return e.sources.byID[identify(ctx)]
}

// add records s and returns it, or another that has been opened meanwhile.
func (all *sources) add(s *source) *source {
	if first := all.byID[s.id]; first != nil {
		s.shut()
		return first
	}
	if all.byID == nil {
		all.byID = make(map[identity]*source)
	}
	s.unused.Value, s.shares[0].link.Value, s.shares[1].link.Value = s, s, s
	all.byID[s.id] = s
	return s
}

// release ends a use of s. e.mu is held.
func (s *source) release() {
	if s.uses--; s.uses == 0 {
		s.setAside()
	}
}

// setAside keeps s, which has no use, for the next task, or closes it.
func (s *source) setAside() {
	all := &s.e.sources
	switch {
	case s.ctx == context.Background():
		// It keeps nothing alive, so even an idle executor may have it.
	case s.expired || s.scope.Nested():
		all.close(s) // a run's context must not wait for the executor
	default:
		all.unused.PushBack(&s.unused)
		if all.nUnused++; all.nUnused > maxUnused {
			all.close(all.unused.Front().Value)
		}
	}
}

// closeUnused lets go of the contexts that no task needs.
func (all *sources) closeUnused() {
	for l := all.unused.Front(); l != nil; l = all.unused.Front() {
		all.close(l.Value)
	}
}

func (all *sources) close(s *source) {
	if all.unused.Remove(&s.unused) {
		all.nUnused--
	}
	if slot := all.slot(s.id); *slot == s {
		*slot = nil
	}
	all.peak = max(all.peak, len(all.byID))
	delete(all.byID, s.id)
	if all.peak > smallMap && len(all.byID) < all.peak/4 {
		// A map never shrinks, and neither does its clone.
		all.byID, all.peak = maps.Collect(maps.All(all.byID)), 0
	}
	s.shut()
}

func (s *source) shut() {
	s.e.sources.watcher.Stop(&s.watch, s.scope)
	s.scope.Close()
	s.ctx = nil // dead entries may still refer to s
}

// cancelContexts cancels those of the tasks that are left, and those that finished
// tasks may have passed on. e.mu is held.
func (e *Executor) cancelContexts(cause error) {
	for _, s := range e.sources.byID {
		s.scope.Fail(cause)
	}
	e.group.Values(context.Background()).Shared.Fail(cause)
}

// err returns why no task of s may start, or nil.
func (s *source) err() error { return s.scope.Failure() }

// interrupted reports whether err, from a task, says only that its context ended.
func (s *source) interrupted(err error) bool {
	return s.err() != nil && errors.Is(err, s.scope.Err())
}

// add puts t among the tasks to drop when the scope ends. e.mu is held.
func (s *source) add(t *task) {
	if !t.inSource.Linked() {
		s.tasks.PushBack(&t.inSource)
	}
}

// Expire is called when the scope has ended.
func (s *source) Expire() {
	e := s.e
	e.lock()
	defer e.unlock()
	if e.sources.byID[s.id] == s {
		s.expire()
		e.rebalance()
	}
}

// expire drops what has not started, once the scope has ended. e.mu is held.
func (s *source) expire() {
	e, err := s.e, s.err()
	if s.uses == 0 {
		e.sources.close(s)
		return
	}
	s.uses++
	defer s.release()
	for l := s.tasks.Front(); l != nil; l = s.tasks.Front() {
		e.settle(e.drop(l.Value, err))
	}
	s.expired = true
	for _, b := range [...]*backlog{&e.handed, &e.queue} {
		calls := &s.shares[b.share] // nothing else is left in it
		s.uses -= calls.live
		e.counts.cancelled += int64(calls.live)
		b.abandon(s, calls.live)
		for _, since := range calls.waits.take() {
			e.notifySkipped(&entry{source: s, since: since}, err)
		}
	}
}

package executor

import (
	"context"
	"errors"
	"maps"
	"sync"

	taskscope "github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
)

// A scope serves all the tasks whose contexts end together. It drops them when
// that happens, and gives them a context that also ends at ShutdownNow.
//
// A context made for each task would have to be cancelled when the task ends,
// or its parent would keep it, and that would drop whatever the task had
// submitted with it. A scope costs nothing for each task, so it is left to end
// with its parent.
type scope struct {
	// Fixed.
	e       *Executor
	source  context.Context // the first submitter's
	parent  <-chan struct{} // its Done; nil for the contexts that never end
	ctx     context.Context
	cancel  context.CancelCauseFunc
	unwatch func() bool

	// Guarded by e.mu.
	tasks list.List[*task]  // those that have not started
	live  list.Link[*scope] // in e.live from when one is queued until none is left
}

// scopes finds a scope by the Done channel of its parent, or by its own.
type scopes struct {
	mu     sync.Mutex
	byDone map[<-chan struct{}]*scope
	peak   int // the most entries that byDone has had
	closed bool
}

func (e *Executor) newScope(parent context.Context) *scope {
	s := &scope{e: e, source: parent, parent: parent.Done()}
	s.ctx, s.cancel = context.WithCancelCause(parent)
	s.live.Value = s
	return s
}

// scopeOf returns the scope for tasks submitted with ctx.
func (e *Executor) scopeOf(ctx context.Context) *scope {
	done := ctx.Done()
	if done == nil || done == e.base.ctx.Done() {
		return e.base
	}
	all := &e.scopes
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.closed {
		return e.base // the task is about to be refused
	}
	s := all.byDone[done]
	if s == nil {
		if all.byDone == nil {
			all.byDone = make(map[<-chan struct{}]*scope)
		}
		s = e.newScope(ctx)
		all.byDone[done], all.byDone[s.ctx.Done()] = s, s
		s.unwatch = context.AfterFunc(s.ctx, s.end)
	}
	return s
}

// end is called when the scope's context has ended.
func (s *scope) end() {
	e := s.e
	e.scopes.remove(s)
	e.lock()
	defer e.unlock()
	s.expire()
	e.rebalance()
}

// smallMap is the number of entries whose memory is not worth giving back.
const smallMap = 256

func (all *scopes) remove(s *scope) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.peak = max(all.peak, len(all.byDone))
	delete(all.byDone, s.parent)
	delete(all.byDone, s.ctx.Done())
	if all.peak > smallMap && len(all.byDone) < all.peak/4 {
		// A map never shrinks, and neither does its clone.
		all.byDone, all.peak = maps.Collect(maps.All(all.byDone)), 0
	}
}

// cancel ends the context of every scope.
func (all *scopes) cancel(cause error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.byDone {
		s.cancel(cause)
	}
}

// close makes the parents let go of a terminated executor. The contexts stay
// live, since tasks may have passed them on.
func (all *scopes) close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.byDone {
		s.unwatch()
	}
	all.byDone, all.closed = nil, true
}

// ended reports whether the submitters' context has ended.
func (s *scope) ended() bool { return s.parent != nil && taskscope.Closed(s.parent) }

// err returns the error for the tasks of a scope that has ended.
func (s *scope) err() error {
	if err := taskscope.Error(s.source); err != nil {
		return err
	}
	return taskscope.Error(s.ctx)
}

// interrupted reports whether err, from a task, says only that its context ended.
func (s *scope) interrupted(err error) bool {
	return err != nil && s.ctx.Err() != nil && errors.Is(err, s.ctx.Err())
}

// add puts t among the tasks to drop when the scope ends. e.mu is held.
func (s *scope) add(t *task) {
	if s.parent == nil || t.inScope.Linked() {
		return
	}
	s.tasks.PushBack(&t.inScope)
}

// occupy records that the task just added takes up room. e.mu is held.
func (s *scope) occupy() {
	if s.parent != nil && !s.live.Linked() {
		s.e.live.PushBack(&s.live)
	}
}

// remove undoes add. e.mu is held.
func (s *scope) remove(t *task) {
	if s.tasks.Remove(&t.inScope) && s.tasks.Front() == nil {
		s.e.live.Remove(&s.live)
	}
}

// expire drops the tasks of a scope that has ended. e.mu is held.
func (s *scope) expire() {
	for l := s.tasks.Front(); l != nil; l = s.tasks.Front() {
		s.e.settle(s.e.drop(l.Value, s.err()))
	}
}

// contextFor returns the context for a task that was submitted with ctx.
func (s *scope) contextFor(ctx context.Context) context.Context {
	if ctx == context.Background() {
		return s.ctx
	}
	if ctx.Done() == s.ctx.Done() {
		return ctx
	}
	return &taskContext{ctx, s.ctx}
}

// A taskContext has the values and deadline of one context, and ends with another.
type taskContext struct {
	context.Context
	end context.Context
}

func (c *taskContext) Done() <-chan struct{} { return c.end.Done() }
func (c *taskContext) Err() error            { return c.end.Err() }

func (c *taskContext) Value(key any) any {
	// Package context finds a cancellable context, and its cause, by a private
	// key for which that context returns itself. Other values of c.end are
	// those of whichever task came first.
	if v := c.end.Value(key); v == any(c.end) {
		return v
	}
	return c.Context.Value(key)
}

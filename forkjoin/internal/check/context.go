package check

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/bubble"
)

// A Context is the context of a checked run: its caller's, with an early end.
//
// To derive a context in the usual way takes its parent's lock, which would order
// two branches that each start a run. So this one tells its parent nothing, and
// looks for itself whether that has ended. It does not end with a run that succeeds.
type Context struct {
	// Fixed.
	s      *Scheduler
	base   context.Context // the nearest of another type
	outer  *ancestor       // the runs in between
	std    context.Context // on a relay
	cancel context.CancelCauseFunc
	relay  relay

	// Used only while hidden.
	over    atomic.Bool // the run has succeeded, so it cannot fail
	watched atomic.Bool
	polls   atomic.Int64
}

// An ancestor is a link in the list of the runs that could still cancel a run.
type ancestor struct {
	c    *Context
	next *ancestor
}

// A relay stands between a Context's base and the context of package context that
// gives it a channel. That package does not recognise it, so hands it a function
// to call once it has ended.
type relay struct {
	context.Context
	never chan struct{}
	pass  func()
}

func (r *relay) Done() <-chan struct{} { return r.never }

func (r *relay) AfterFunc(pass func()) (stop func() bool) {
	r.pass = pass
	return func() bool { return true }
}

// NewContext returns the context of a new run within parent.
func (s *Scheduler) NewContext(parent context.Context) *Context {
	c := &Context{s: s, base: parent}
	if p, ok := parent.(*Context); ok {
		// Leaving out those that are over keeps a line of successors short.
		c.base, c.outer = p.base, (&ancestor{p, p.outer.live()}).live()
	}
	c.relay = relay{Context: c.base, never: make(chan struct{})}
	c.std, c.cancel = context.WithCancelCause(&c.relay)
	// A channel is made on first use, which puts that use before the others.
	c.base.Done()
	c.std.Done()
	return c
}

func (a *ancestor) live() *ancestor {
	Hide()
	defer Show()
	for a != nil && a.c.over.Load() {
		a = a.next
	}
	return a
}

// Cancel ends c with the given cause.
func (c *Context) Cancel(cause error) {
	if c.Err() == nil {
		c.cancel(cause)
	}
}

// Succeed records that c's run has ended without an error.
func (c *Context) Succeed() {
	Hide()
	defer Show()
	c.over.Store(true)
}

// Deadline implements context.Context.
func (c *Context) Deadline() (time.Time, bool) { return c.base.Deadline() }

// Value implements context.Context.
func (c *Context) Value(key any) any { return c.std.Value(key) }

// String keeps package fmt from reading c's fields while they change.
func (c *Context) String() string { return "magpie.TaskContext" }

// Err implements context.Context.
func (c *Context) Err() error {
	if err := c.std.Err(); err != nil {
		return err
	}
	if c.base.Err() != nil {
		c.relay.pass()
	}
	for a := c.outer; a != nil; a = a.next {
		if a.c.std.Err() != nil {
			c.cancel(context.Cause(a.c.std))
			break
		}
	}
	return c.std.Err()
}

// Done implements context.Context.
func (c *Context) Done() <-chan struct{} {
	Hide()
	first := !c.watched.Swap(true)
	Show()
	if c.Err() == nil && first {
		c.watch(c.base.Done(), c.base)
		if a := c.outer; a != nil {
			c.watch(a.c.Done(), a.c)
		}
	}
	return c.std.Done()
}

// watch makes c end with parent, whose channel is done, without being asked.
func (c *Context) watch(done <-chan struct{}, parent context.Context) {
	switch {
	case done == nil:
	case bubble.Inside():
		// A goroutine would outlive the bubble.
		context.AfterFunc(parent, func() {
			if bubble.Inside() {
				c.Err()
			}
		})
	default:
		go func() {
			select {
			case <-done:
			case <-c.std.Done():
			case <-c.s.stopped:
			}
			c.Err()
		}()
	}
}

// channels returns channels, one of which is closed as soon as ctx has ended.
func channels(ctx context.Context) (all []<-chan struct{}) {
	if c, ok := ctx.(*Context); ok {
		for a := (&ancestor{c, c.outer}); a != nil; a = a.next {
			all = append(all, a.c.std.Done())
		}
		ctx = c.base
	}
	if done := ctx.Done(); done != nil {
		all = append(all, done)
	}
	return all
}

// A piece that polls its run spinPolls times in one turn may be waiting for
// another to fail it. Only one poll in pollSample pays to find out who is calling.
const (
	spinPolls  = 1 << 14
	pollSample = 1 << 8
)

// Polled records that a task has asked whether c's run has failed.
func (c *Context) Polled() {
	Hide()
	sampled := c.polls.Add(1)%pollSample == 0
	Show()
	if !sampled {
		return
	}
	if p := Current(); p != nil {
		if p.polls += pollSample; p.polls >= spinPolls {
			p.ask(request{op: opYield})
		}
	}
}

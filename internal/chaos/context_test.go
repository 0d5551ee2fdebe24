package chaos

import (
	"context"
	"runtime"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

// A contextMaker gives a step the context to pass on.
type contextMaker func(*frame) context.Context

// context chooses a context for a call made at at. It is the caller's own only
// if own is set.
func (g *generator) context(at place, own bool) contextMaker {
	base, name := contextMaker((*frame).context), "own"
	if !own || g.oneIn(3) {
		base, name = func(*frame) context.Context { return context.Background() }, "background"
	}
	if !g.p.faults || !g.oneIn(5) {
		g.detailf(at, "%s context", name)
		return base
	}
	after, deadline := pick(g, g.moment(), time.Millisecond), g.oneIn(2)
	g.detailf(at, "%s context, ends after %v, deadline %t", name, after, deadline)
	return func(f *frame) context.Context {
		if !deadline {
			ctx, cancel := context.WithCancel(base(f))
			f.p.later(after, cancel)
			return ctx
		}
		ctx, cancel := context.WithTimeout(base(f), after)
		f.p.mu.Lock()
		defer f.p.mu.Unlock()
		f.p.cancels = append(f.p.cancels, cancel)
		return ctx
	}
}

// poolContext chooses a pool, and a context that carries it.
func (g *generator) poolContext(at place) (int, contextMaker) {
	if at.task && g.oneIn(3) {
		g.detailf(at, "the task's context")
		return at.pool, (*frame).context
	}
	pool := g.IntN(len(g.p.poolCfgs))
	g.detailf(at, "on p%d", pool)
	ctx := g.context(at, true)
	return pool, func(f *frame) context.Context { return forkjoin.WithPool(ctx(f), f.p.pools[pool]) }
}

// later calls fn on a goroutine of its own, after d.
func (p *program) later(d time.Duration, fn func()) {
	p.open.Add(1)
	go func() {
		defer p.open.Add(-1)
		defer p.events.Add(1)
		pause(d)
		fn()
	}()
}

// pause yields for d. A sleep would take a millisecond, however short it is.
func pause(d time.Duration) {
	for start := time.Now(); time.Since(start) < d; {
		runtime.Gosched()
	}
}

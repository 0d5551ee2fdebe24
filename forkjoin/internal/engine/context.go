package engine

import "context"

type (
	poolKey struct{}
	runKey  struct{}
)

// WithPool returns a context that carries p, or the default pool if p is nil.
func WithPool(ctx context.Context, p *Pool) context.Context {
	return context.WithValue(ctx, poolKey{}, p)
}

// poolOf returns the pool that ctx carries, else the default pool.
func poolOf(ctx context.Context) *Pool {
	if p, _ := ctx.Value(poolKey{}).(*Pool); p != nil {
		return p
	}
	return Default()
}

// A runContext is the context of a run's tasks. It is made on first use.
type runContext struct {
	context.Context
	run    *run
	cancel context.CancelCauseFunc
}

func (c *runContext) Value(key any) any {
	switch key.(type) {
	case poolKey:
		return c.run.pool
	case runKey:
		return c.run
	}
	return c.Context.Value(key)
}

// Context returns the context of the run's tasks.
func (r *run) Context() context.Context {
	if c := r.derived.Load(); c != nil {
		return c
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.derived.Load()
	if c == nil {
		parent := r.ctx
		if r.pool != nil {
			parent = withLabel(parent, poolLabel, r.pool.group.name)
		}
		c = &runContext{run: r}
		c.Context, c.cancel = context.WithCancelCause(parent)
		// Store, then look. Fail and release do the reverse, so one side cancels.
		r.derived.Store(c)
		if r.failure.Load() != nil || r.holds.Load() == 0 {
			r.cancel()
		}
	}
	return c
}

// cancel ends the derived context, if there is one yet.
func (r *run) cancel() {
	if c := r.derived.Load(); c != nil {
		var cause error
		if p := r.failure.Load(); p != nil {
			cause = *p
		}
		c.cancel(cause)
	}
}

// holdRun takes a hold on the run that ctx comes from and returns that run, or
// nil if there is none or its context has ended.
func holdRun(ctx context.Context) *run {
	r, _ := ctx.Value(runKey{}).(*run)
	for r != nil {
		n := r.holds.Load()
		if n == 0 {
			return nil
		}
		if r.holds.CompareAndSwap(n, n+1) {
			break
		}
	}
	return r
}

// release gives up a hold on r, which may be nil.
func (r *run) release() {
	for r != nil && r.holds.Add(-1) == 0 {
		r.cancel()
		r = r.outer
	}
}

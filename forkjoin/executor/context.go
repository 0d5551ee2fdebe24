package executor

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// contextFor returns the context for a task that is submitted with ctx. Its Release
// must follow, and so must a call of e.unlock unless tasks are queued.
func (e *Executor) contextFor(ctx context.Context) *scope.Lasting {
	l, _ := ctx.(*scope.Lasting)
	if !e.suits(l, ctx) {
		if l = e.latest.Load(); !e.suits(l, ctx) {
			labels := e.group.Values(ctx).Labels
			l = scope.NewLasting(ctx, e.stopper, labels, e.group.TaskLabels(labels))
			e.latest.Store(l)
		}
	}
	return l.Hold()
}

// suits reports whether l, which may be nil, will do for a task that the caller
// submits with ctx.
func (e *Executor) suits(l *scope.Lasting, ctx context.Context) bool {
	return l.Serves(ctx, e.stopper) && l.TaskLabels().Set == e.group.TaskLabels(l.Labels()).Set
}

// forgetContext keeps an idle executor from holding on to a request.
func (e *Executor) forgetContext() {
	if l := e.latest.Load(); l != nil && l.Base() != context.Background() {
		e.latest.Store(nil)
	}
}

package executor

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// contextFor returns the context for a task that is submitted with ctx. Its Release
// must follow, and so must a call of e.unlock unless tasks are queued.
func (e *Executor) contextFor(ctx context.Context) *scope.Lasting {
	if own, _ := ctx.(*scope.Lasting); own.Serves(ctx, e.stopper) {
		return own.Hold()
	}
	l := e.latest.Load()
	if !l.Serves(ctx, e.stopper) {
		l = scope.NewLasting(ctx, e.group.Values(ctx), e.stopper)
		e.latest.Store(l)
	}
	return l.Hold()
}

// forgetContext keeps an idle executor from holding on to a request.
func (e *Executor) forgetContext() {
	if l := e.latest.Load(); l != nil && l.Base() != context.Background() {
		e.latest.Store(nil)
	}
}

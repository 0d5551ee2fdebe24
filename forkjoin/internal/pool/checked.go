package pool

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// A Checker takes over the runs of a checking pool. Its methods do as the
// functions of the same names, given a context that has not ended.
type Checker interface {
	Run(ctx context.Context, n *engine.Node, job engine.Job, pc uintptr) error
	Async(ctx context.Context, n *engine.Node, job engine.Job, pc uintptr) error
	Follow(ctx context.Context, n *engine.Node, job StageJob, pc uintptr, input *engine.Node)

	// WithCancel is context.WithCancel, but adds no order.
	WithCancel(ctx context.Context) (context.Context, context.CancelFunc)
}

// Checked returns a pool that hands its runs to c. It is good only for [With].
func Checked(c Checker) *Pool { return &Pool{checker: c} }

// CheckerOf returns the Checker that a call with ctx would use, or nil.
func CheckerOf(ctx context.Context) Checker {
	if p := carried(ctx); p != nil {
		return p.checker
	}
	return nil
}

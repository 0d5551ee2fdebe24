package engine

import (
	"context"
	"runtime/pprof"

	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// The pprof labels that name a task's pool and the task.
const (
	poolLabel = "magpie.pool"
	taskLabel = "magpie.task"
)

// Labels travel as contexts that hold nothing else, so they keep no caller's alive.

func withLabels(ctx context.Context, pairs ...string) *scope.Labels {
	return scope.LabelsOf(pprof.WithLabels(ctx, pprof.Labels(pairs...)))
}

// hasLabels reports whether ctx has labels that the user gave it.
func hasLabels(ctx context.Context) (found bool) {
	pprof.ForLabels(ctx, func(key, _ string) bool {
		found = key != poolLabel
		return !found
	})
	return found
}

// labelled returns the labels for a task of g that was started with ctx. It
// allocates only if ctx has labels of its own.
func (g *Group) labelled(ctx context.Context) *scope.Labels {
	if !hasLabels(ctx) {
		return g.values.Labels
	}
	var pairs []string
	pprof.ForLabels(ctx, func(key, value string) bool {
		pairs = append(pairs, key, value)
		return true
	})
	return withLabels(context.Background(), append(pairs, poolLabel, g.name)...)
}

// Values returns what g adds to ctx for a task: its labels and, if g is a pool,
// itself. An executor's task keeps the pool of ctx.
func (g *Group) Values(ctx context.Context) *scope.Values {
	pool := g.values.Pool
	if s, ok := ctx.(*scope.Scope); ok {
		if v := s.Values(); v.Plain == g.values {
			return v
		} else if pool == nil {
			pool = v.Pool
		}
	}
	labels := g.labelled(ctx)
	if labels == g.values.Labels && pool == g.values.Pool {
		return g.values
	}
	return &scope.Values{Pool: pool, Labels: labels, Plain: g.values}
}

// Named returns labels with the task's name added, if it has one.
func Named(labels *scope.Labels, name string) *scope.Labels {
	if name == "" {
		return labels
	}
	return withLabels(labels, taskLabel, name)
}

// SetLabels gives t's goroutine the labels until t ends.
func (t *Task) SetLabels(labels *scope.Labels) { t.w.thread.setLabels(labels) }

// setLabels cannot skip labels that seem to be set already, because the last
// task may have set its own, and Go has no way to read them.
func (th *thread) setLabels(labels *scope.Labels) {
	th.labels = labels
	pprof.SetGoroutineLabels(labels)
}

// RestoreLabels sets the labels of the caller, whose task t may be nil, after it
// has run a task started with ctx, as pprof.Do would. A task keeps its own if ctx
// has none, or is its own.
func (t *Task) RestoreLabels(ctx context.Context) {
	_, lasting := ctx.(*scope.Lasting)
	if _, own := ctx.(*scope.Scope); t != nil && (own || lasting || !hasLabels(ctx)) {
		ctx = t.w.thread.labels
	}
	pprof.SetGoroutineLabels(ctx)
}

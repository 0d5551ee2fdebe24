package engine

import (
	"context"
	"runtime/pprof"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/goroutine"
)

// The pprof labels that name a task's pool and the task.
const (
	poolLabel = "magpie.pool"
	taskLabel = "magpie.task"
)

// withLabel returns the labels of ctx and one more. They hold nothing else of ctx, so
// they keep no caller's context alive.
func withLabel(ctx context.Context, key, value string) *scope.Labels {
	var pairs []string
	pprof.ForLabels(ctx, func(key, value string) bool {
		pairs = append(pairs, key, value)
		return true
	})
	return scope.LabelsOf(pprof.WithLabels(context.Background(), pprof.Labels(append(pairs, key, value)...)))
}

// hasLabels reports whether ctx has labels that the user gave it.
func hasLabels(ctx context.Context) (found bool) {
	pprof.ForLabels(ctx, func(key, _ string) bool {
		found = key != poolLabel
		return !found
	})
	return found
}

// A relabelling is some labels of a user's, and the same with a group's name.
type relabelling struct {
	from goroutine.Labels
	to   *scope.Labels
}

// labelled returns the labels for a task of g that was started with ctx. It
// allocates only if ctx has labels of its own, and other than those of the last call.
func (g *Group) labelled(ctx context.Context) *scope.Labels {
	if !hasLabels(ctx) {
		return g.values.Labels
	}
	last := g.relabelled.Load()
	if from := goroutine.LabelsOf(ctx); last == nil || last.from != from {
		last = &relabelling{from, withLabel(ctx, poolLabel, g.name)}
		g.relabelled.Store(last)
	}
	return last.to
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

// TaskLabels returns the labels for the tasks that the caller is starting on g, given
// those of their context: the same, or the caller's own if the user gave it none.
func (g *Group) TaskLabels(ofContext *scope.Labels) *scope.Labels {
	own := goroutine.CurrentLabels()
	if own == (goroutine.Labels{}) || own == ofContext.Set || ofContext.Set != g.values.Labels.Set {
		return ofContext
	}
	if th := currentThread(); th != nil && th.labels != nil && th.labels.Set == own {
		if th.worker.group != g && th.labels.Context != nil {
			return g.labelled(th.labels.Context)
		}
		return th.labels
	}
	last := g.inherited.Load()
	if last == nil || last.Set != own {
		last = &scope.Labels{Set: own}
		g.inherited.Store(last)
	}
	return last
}

// Named returns labels with the task's name added, if it has one and they can be read.
func Named(labels *scope.Labels, name string) *scope.Labels {
	if name == "" || labels.Context == nil {
		return labels
	}
	return withLabel(labels.Context, taskLabel, name)
}

// SetLabels gives t's goroutine the labels until t ends.
func (t *Task) SetLabels(labels *scope.Labels) { t.w.thread.setLabels(labels) }

func (th *thread) setLabels(labels *scope.Labels) {
	th.labels = labels
	labels.Set.Apply()
}

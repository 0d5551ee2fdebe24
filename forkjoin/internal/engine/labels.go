package engine

import (
	"context"
	"runtime/pprof"
)

// The pprof labels that name a task's pool and the task.
const (
	poolLabel = "magpie.pool"
	taskLabel = "magpie.task"
)

// Labels travel as contexts that were made by pprof.WithLabels. Those are
// pointers, so they can be compared, and hold their labels one step away.

func withLabel(ctx context.Context, key, value string) context.Context {
	return pprof.WithLabels(ctx, pprof.Labels(key, value))
}

func hasLabels(ctx context.Context) (found bool) {
	pprof.ForLabels(ctx, func(string, string) bool {
		found = true
		return false
	})
	return found
}

// Labels returns the labels for a task of g that was started with ctx. It
// allocates only if ctx has labels of its own.
func (g *Group) Labels(ctx context.Context) context.Context {
	if ctx == context.Background() || !hasLabels(ctx) {
		return g.labels
	}
	return withLabel(ctx, poolLabel, g.name)
}

// Named returns labels with the task's name added, if it has one.
func Named(labels context.Context, name string) context.Context {
	if name == "" {
		return labels
	}
	return withLabel(labels, taskLabel, name)
}

// SetLabels gives t's goroutine the result of [Group.Labels] until t ends.
func (t *Task) SetLabels(labels context.Context) { t.w.thread.setLabels(labels) }

// setLabels cannot skip labels that seem to be set already, because the last
// task may have set its own, and Go has no way to read them.
func (th *thread) setLabels(labels context.Context) {
	th.labels = labels
	pprof.SetGoroutineLabels(labels)
}

// RestoreLabels sets the caller's labels, after it has run a task started with
// ctx, as pprof.Do would. A task keeps its own if ctx has none.
func RestoreLabels(ctx context.Context) { currentTask().restoreLabels(ctx) }

// restoreLabels is RestoreLabels for the caller's task t, which may be nil.
func (t *Task) restoreLabels(ctx context.Context) {
	if _, own := ctx.(*runContext); t != nil && (own || !hasLabels(ctx)) {
		ctx = t.w.thread.labels
	}
	pprof.SetGoroutineLabels(ctx)
}

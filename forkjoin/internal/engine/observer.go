package engine

import (
	"context"
	"runtime/trace"

	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// An attachment is whatever measures, traces or checks a run. An ordinary run has
// none, and that nil check is all that it pays for the three.
type attachment struct {
	observed bool        // each of its nodes has an Observer
	trace    *trace.Task // stands for it in an execution trace
	delegate Delegate    // does the work of its one task, on a checking pool
}

func (r *Run) observed() bool { return r.attached != nil && r.attached.observed }

// An Observer is told what one task does. If a run's root has one, so has each of
// its forks, branches and nested runs. Only the goroutine that runs the task calls
// its methods, and it starts paused.
type Observer interface {
	// Fork, Call and Branch return the Observer of a task that this one starts,
	// whose function is at pc: one that runs beside it, one that it waits for at
	// once, and branch i of a split, for which this one is paused.
	Fork(pc uintptr) Observer
	Call(pc uintptr) Observer
	Branch(pc uintptr, i int) Observer

	// Pause and Resume bracket the task's waits, and nest. End follows its return.
	Pause()
	Resume()
	End()

	Alias(pc uintptr) // comes before a root that is [Aliased] starts
	Stolen()
	SetName(name string)

	// The argument of each of these has ended. Join follows a wait for it, which may
	// be of another run, and Merge the split that it was a branch of. Either may be
	// given nil. Gather notes a fork that has settled, and Sync a wait for all those.
	Join(Observer)
	Merge(Observer)
	Gather(Observer)
	Sync()

	// Later returns whichever of two that have ended did so later. One may be nil.
	Later(Observer) Observer
}

// Observer returns the observer of a node that has settled or is the caller's, or nil.
func (n *Node) Observer() Observer {
	if x := n.x.Load(); x != nil {
		return x.observer
	}
	return nil
}

// observeWait tells the observer of the running node n, if it has one, of a wait
// for other. The function that it returns must follow the wait.
func (n *Node) observeWait(other *Node) (done func()) {
	o := n.Observer()
	if o == nil {
		return func() {}
	}
	o.Pause()
	return func() {
		if other.Settled() {
			o.Join(other.Observer())
		}
		o.Resume()
	}
}

// observe attaches observer, and an execution trace if one is being taken, to the
// new run r. It returns the values for the run's context.
func (r *Run) observe(ctx context.Context, root *Node, observer Observer) *scope.Values {
	g := r.owner.Group()
	values, tracing := g.Values(ctx), trace.IsEnabled()
	if observer == nil && !tracing && !values.Observed {
		return values
	}
	own := *values
	own.Labels = g.labelled(ctx)
	r.attached = &attachment{observed: observer != nil}
	if own.Observed = observer != nil; own.Observed {
		if root.extra().observer = observer; r.aliased {
			observer.Alias(r.pc)
		}
	}
	if tracing {
		// The new task learns its parent from ctx, but must not keep ctx alive.
		parent := &struct{ context.Context }{ctx}
		traced, task := trace.NewTask(parent, "magpie.Run")
		parent.Context = own.Labels.Context
		own.Labels, r.attached.trace = scope.LabelsOf(traced), task
		trace.Log(traced, g.name, Site(r.pc))
	}
	own.Plain = nil // they are this run's alone
	return &own
}

func (r *Run) endTrace() {
	if a := r.attached; a != nil && a.trace != nil {
		a.trace.End()
	}
}

// traceName shows in an execution trace that t has a name from now on. Regions
// must nest, and t may be inside one of the user's that ends before t does. So a
// region only marks the moment, and a task of the trace lasts as long as the name.
func (t *Task) traceName(text string) *trace.Task {
	if !trace.IsEnabled() {
		return nil
	}
	ctx := context.Background()
	if t.run != nil {
		ctx = t.run.scope.Values().Labels.Context
	}
	trace.StartRegion(ctx, text).End()
	_, task := trace.NewTask(ctx, text)
	return task
}

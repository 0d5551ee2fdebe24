package engine

import "github.com/magpie/magpie/internal/goroutine"

// Start records that the calling goroutine is w.
func (w *Worker) Start() {
	w.use(&w.own)
	w.own.register(w, goroutine.Self(), w.sched.Locked())
	w.showThread(&w.own)
	w.Rest()
}

// Stop undoes Start.
func (w *Worker) Stop() { w.own.unregister() }

// Rest is called when w runs out of jobs.
func (w *Worker) Rest() {
	w.forget()
	w.show(0)
	w.use(&w.own) // a borrower may have had w meanwhile
	w.own.setLabels(w.group.values.Labels)
}

// Serve runs the claimed node n at the bottom of the stack of w's own goroutine.
func (w *Worker) Serve(n *Node) {
	w.use(&w.own)
	if o := n.Observer(); o != nil && !n.is(owned) {
		o.Stolen()
	}
	defer w.showStolen(nil)
	w.showStolen(n)
	w.begin(n)
	w.base, w.fruitful = n, false
	w.exec(n, nil)
	w.base = nil
}

// ServeStolen is Serve for a job from the scheduler, which it must first take.
func (w *Worker) ServeStolen(n *Node) {
	if !n.worthless() && n.Take() {
		w.Serve(n)
		return
	}
	// The scheduler would take a row of stale entries for jobs too short to steal.
	for w.sched.Len() == 0 && w.sched.Steal((*Node).worthless) != nil {
	}
}

// Again lets w's outermost node, from within its Call, go on to another task, whose
// function is at pc. If parent is not nil, it counts as waiting for that task.
func (w *Worker) Again(pc uintptr, parent *Node) {
	if w.base.x.Load() != nil {
		w.tidy(w.base)
	}
	w.base.Reuse(pc, parent)
	w.show(pc)
	if w.shown.round != w.group.round.Load() {
		w.report()
	}
}

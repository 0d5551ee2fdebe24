package engine

import "context"

// A mark is what a worker was doing before it began a node.
type mark struct {
	current *Node
	cursor  *Task
	labels  context.Context
	top     *Task
}

// exec runs the claimed node n, waits for its forks, and settles it. below is
// the task that waits for it on this goroutine, if any; it has published its
// frames. No panic gets out, and Goexit only once n has settled.
func (w *Worker) exec(n, below *Node) {
	t, th := &n.task, w.thread
	if r := t.run; r != nil && n.kind != branchKind {
		if n.err = r.Err(); n.err != nil {
			n.finish()
			return
		}
	}
	m := mark{current: w.current, cursor: w.cursor, labels: th.labels}
	if checked {
		m.top = th.top.Load()
	}
	t.next, t.w, t.node, n.below = noFrame, w, n, below
	w.current, w.cursor = n, t
	t.activate()
	if r := t.run; r != nil {
		th.setLabels(r.labels)
		if r.measured {
			n.strand().Resume()
		}
	}

	returned := false
	defer func() {
		if !returned {
			w.unwind(n, recover(), &m)
		}
	}()
	if n.err = n.body.Call(t); n.err != nil {
		if n.kind == rootKind || n.kind == goKind {
			t.run.Fail(n.err)
		} else if n.kind == forkKind {
			t.run.expectObserver(n)
		}
	}
	if n.forks != nil || t.run != nil && t.run.measured {
		w.drain(n)
	}
	returned = true
	w.leave(n, &m)
}

// unwind finishes n after a panic, or during Goexit if recovered is nil.
func (w *Worker) unwind(n *Node, recovered any, m *mark) {
	p := w.thread.panicError(recovered)
	if n.kind == forkKind && n.err != nil {
		n.task.run.Fail(n.err) // it is about to be replaced, so nobody can observe it
	}
	n.err = p
	// The panic of a stolen branch goes to its split, where it may be recovered.
	if r := n.task.run; r != nil && (n.kind != branchKind || recovered == nil) {
		r.Fail(p)
	}
	drained := false
	defer func() {
		if !drained {
			w.unwind(n, nil, m) // a fork that ran during the wait called Goexit
		}
	}()
	w.drain(n)
	drained = true
	w.leave(n, m)
}

// leave puts w back as it was at m, and settles n.
func (w *Worker) leave(n *Node, m *mark) {
	if n.task.next != noFrame {
		w.unbind(&n.task)
	}
	w.current, w.cursor = m.current, m.cursor
	if n.x.Load() != nil {
		w.tidy(n)
	}
	if n.below != nil {
		n.below = nil
		w.thread.setLabels(m.labels)
	}
	if checked {
		w.thread.top.Store(m.top)
	}
	n.finish()
}

// tidy ends the clock, the trace region and the name of a node that has run,
// and takes it out of the wait graph if it is to be reused.
func (w *Worker) tidy(n *Node) {
	x := n.x.Load()
	if x == nil {
		return
	}
	if x.strand != nil {
		x.strand.End()
	}
	if x.region != nil {
		x.region.End()
		x.region = nil
	}
	if x.vertex.Load() != nil {
		graph.forget(n)
	}
	if x.name.Load() != nil {
		x.name.Store(nil)
		var outer *name
		if c := w.current; c != nil && c.x.Load() != nil {
			outer = c.x.Load().name.Load()
		}
		w.name.Store(outer)
	}
}

// finish settles a claimed node that has run or is to be skipped.
func (n *Node) finish() {
	switch n.kind {
	case rootKind:
		r := n.task.run
		n.err = r.end()
		n.Settle()
		r.pool.release() // after Settle, so that a closing pool accepts the next stage
	case hostedKind:
		if n.body.(Ticket).Finish(n.err) {
			n.Settle()
		}
	default:
		n.Settle()
	}
}

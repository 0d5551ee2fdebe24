package engine

import (
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/goroutine"
)

// A mark is what a worker was doing before it began a node.
type mark struct {
	current     *Node
	cursor, top *Task
	labels      *scope.Labels
	applied     goroutine.Labels
	active      *Task
}

// returned is the node of a Task whose function has returned.
var returned = new(Node)

// exec runs the claimed node n, waits for its forks, and settles it. below is
// the task that waits for it on this goroutine, if any; it has published its
// frames. No panic gets out, and Goexit only once n has settled.
func (w *Worker) exec(n, below *Node) {
	r, th := n.run, w.thread
	if r != nil && !n.is(reused) {
		if err := r.Err(); err != nil {
			n.finish(err)
			return
		}
	}
	t := w.top.inner
	if t == nil || t.run != r || !n.is(forked) {
		t = w.taskFor(n)
	}
	m := mark{current: w.current, cursor: w.cursor, top: w.top, labels: th.labels, applied: goroutine.CurrentLabels()}
	if checked {
		m.active = th.top.Load()
	}
	if n.inline = below != nil; n.inline && below != n.parent.Load() {
		n.extra().below = below
	}
	if place := w.nextPlace(); n.state.Load() != place {
		n.state.Store(place)
	}
	if th.depth++; w.shown.calm.Load() {
		w.shown.calm.Store(false)
	}
	t.node, w.current, w.cursor, w.top = n, n, t, t
	t.activate()
	if r != nil {
		th.setLabels(r.labels)
		if r.observed() {
			n.Observer().Resume()
		}
	}

	var err error
	finished := false
	defer func() {
		if !finished {
			t.unwind(err, recover(), &m)
		}
	}()
	if err = n.job.Call(t); err != nil {
		if n.is(fatal) {
			r.Fail(err)
		} else if n.is(forked) {
			r.expectObserver(n)
		}
	}
	if t.forks != nil || r != nil && r.observed() {
		t.drain()
	}
	finished = true
	t.leave(err, &m)
}

// taskFor returns the Task for n, which is about to run on w. Forks that run one
// after another at the same depth share one, but only within a run, so that a Task
// that is kept too long cannot fail another.
func (w *Worker) taskFor(n *Node) (t *Task) {
	switch r := n.run; {
	case n.is(reused):
		t = &n.job.(*branch).thief
		t.run = r
	case n.is(owned) && r != nil:
		t = &r.task
	case w.top.inner != nil && w.top.inner.run == r:
		return w.top.inner
	default:
		t = &Task{run: r}
		w.top.inner = t
	}
	t.next, t.w, t.watch = noFrame, w, w.watchFor(t.run)
	return t
}

// unwind finishes t, whose function has returned err if it has returned at all,
// after a panic, or during Goexit if recovered is nil.
func (t *Task) unwind(err error, recovered any, m *mark) {
	n, p := t.node, t.w.thread.panicError(recovered)
	if t.run != nil {
		t.run.Fail(err) // it is about to be replaced, so nobody can observe it
	}
	// The panic of a stolen branch goes to its split, where it may be recovered.
	if t.run != nil && (!n.is(reused) || recovered == nil) {
		t.run.Fail(p)
	}
	drained := false
	defer func() {
		if !drained {
			t.unwind(p, nil, m) // a fork that ran during the wait called Goexit
		}
	}()
	t.drain()
	drained = true
	if recovered == nil && n.is(owned) && t.run != nil {
		t.run.abandon()
	}
	t.leave(p, m)
}

// leave puts t's worker back as it was at m, and settles t's node with err.
func (t *Task) leave(err error, m *mark) {
	w, n := t.w, t.node
	if t.next != noFrame {
		w.unbind(t)
	}
	t.node, t.room, w.current, w.cursor, w.top = returned, 0, m.current, m.cursor, m.top
	if !n.is(forked) {
		t.inner = nil // t outlives its stay on this worker
	}
	if n.x.Load() != nil {
		w.tidy(n)
	}
	th := w.thread
	th.depth--
	w.fruitful = true
	if th.labels = m.labels; n.inline {
		m.applied.Apply()
	}
	if checked {
		th.top.Store(m.active)
	}
	n.finish(err)
}

// tidy ends the observer and the name of a node that has run, and takes it out
// of the wait graph if it is to be reused.
func (w *Worker) tidy(n *Node) {
	x := n.x.Load()
	if x == nil {
		return
	}
	if x.observer != nil {
		x.observer.End()
	}
	if x.vertex.Load() != nil {
		graph.forget(n)
	}
	x.below = nil
	if x.name.Load() != nil {
		x.name.Swap(nil).end()
		var outer *name
		if c := w.current; c != nil && c.x.Load() != nil {
			outer = c.x.Load().name.Load()
		}
		w.shown.name.Store(outer)
	}
}

// finish settles a claimed node that has run or is to be skipped.
func (n *Node) finish(err error) {
	switch {
	case !n.is(owned):
		if err != nil {
			n.SetErr(err)
		}
		n.Settle()
	case n.run != nil:
		n.run.owner.Finish(err)
	default:
		n.job.(OwnedJob).Finish(err)
	}
}

// drain waits for the forks of t, whose node is the worker's current one. It may
// be interrupted by runtime.Goexit and called again.
func (t *Task) drain() {
	w, n := t.w, t.node
	if o := n.Observer(); o != nil {
		if t.forks != nil { // or a leaf would read the clock twice for nothing
			o.Pause()
			defer o.Resume()
		}
		defer o.Sync()
	}
	// Run the unstarted ones first, newest first, while thieves take the oldest.
	for p := &t.forks; *p != nil; {
		if fork := *p; w.claim(fork) {
			w.trim()
			w.exec(fork, n)
		}
		if (*p).Settled() {
			t.drop(p)
		} else {
			p = &(*p).sibling
		}
	}
	for t.forks != nil {
		w.join(t.forks, n)
		t.drop(&t.forks)
	}
	w.trim()
}

// join waits for n, which is claimed and is a fork or branch of the current
// node, running descendants of root meanwhile. That edge has been in the wait
// graph, in effect, since the fork, so this wait cannot close a cycle.
func (w *Worker) join(n, root *Node) {
	helpable := needs{root: root, nested: true, leaf: n}
	for !n.Settled() {
		p := pollLong
		if w.group.sched.Crowded() {
			p = pollBrief
		}
		if w.help(helpable, p, n.Settled) {
			continue
		}
		if w.bell(); n.subscribe(&w.sub) {
			w.sleep(&sleep{leaf: n, needs: helpable})
			n.unsubscribe(&w.sub)
		}
	}
}

// help polls until over is true or it has run one task of s, and reports
// false if it is time to sleep instead.
func (w *Worker) help(s needs, p pace, over func() bool) bool {
	var job *Node
	round := 0
	look := func() bool {
		if over() {
			return true
		}
		if round++; s.root != nil && round%helpEvery == 1 {
			job = w.claimNeeded(s)
		}
		return job != nil
	}
	if !look() && !w.poll(s, p, look) {
		return false
	}
	if job != nil {
		if o := job.Observer(); o != nil {
			o.Stolen()
		}
		defer w.showStolen(w.shown.stolen.Load())
		w.showStolen(job)
		job.helped = true
		w.exec(job, w.current)
	}
	return true
}

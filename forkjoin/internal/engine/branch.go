package engine

// A branch gets a node when it is published, or promoted because it forks,
// waits or takes a name. Every private frame belongs to the worker's current
// node, because all are published before that changes.

// branch is a frame as the Job of its nodes.
type branch Frame

func (b *branch) Call(t *Task) error {
	t.w.thread.setLabels(b.labels)
	b.branches.Second(t)
	return nil
}

func (b *branch) Release() {}

// node readies the node of branch i as a child of the worker's current node. It
// is left claimed, since it is the scheduler that says who has an offered branch.
func (f *Frame) node(i int) *Node {
	n, t := f.nodes[i], &f.tasks[i]
	if n == nil {
		n = &Node{fields{traits: reused, job: (*branch)(f)}}
		if i == 1 {
			n.traits |= latter
		}
		n.state.Store(claimed)
		f.nodes[i] = n
	}
	parent := t.w.current
	if n.parent.Load() != parent {
		n.parent.Store(parent)
	}
	if n.run != t.run {
		n.run = t.run
	}
	if t.run.observed() && n.Observer() == nil {
		n.extra().observer = parent.Observer().Branch(f.branches.PC(i), i)
	}
	return n
}

// promote gives the inline branch t a node of its own.
func (f *Frame) promote(t *Task) {
	w := t.w
	w.publishAll()
	i := 0
	if t == &f.tasks[1] {
		i = 1
	}
	t.node = f.node(i)
	t.node.inline = false
	if place := placeOf(w.sched.Index(), w.thread.depth); t.node.state.Load() != place {
		t.node.state.Store(place)
	}
	w.current = t.node
	if s := t.node.Observer(); s != nil {
		s.Resume()
	}
}

func (w *Worker) publishAll() {
	for w.publish() {
	}
}

// publish moves the cursor past the oldest private frame that has a branch to
// give, offers that branch, and reports whether there was one.
func (w *Worker) publish() bool {
	for f := w.cursor.next; !f.Free(); f = w.cursor.next {
		// A frame that the cursor has passed moves it back when it ends.
		f.setSlow(true)
		f.labels = w.thread.labels
		w.cursor = &f.tasks[0]
		if f.state == first {
			f.published = true
			w.sched.Offer(f.node(1))
			return true
		}
	}
	return false
}

// maxFreeFrames limits the frames that a worker keeps for reuse. Splits deeper
// than this allocate in every run; it bounds an idle worker at about 2 MB.
const maxFreeFrames = 4096

// reserveFrames, under the race detector, drops the free frames that another run
// has used. So a Task that was kept from that run is never again the running one.
func (w *Worker) reserveFrames(r *Run) {
	if checked && w.framesOf != r.id {
		w.frames, w.freeFrames, w.framesOf = noFrame, 0, r.id
	}
}

// link makes f follow t and its twin, and returns the first of the two.
func (t *Task) link(f *Frame) *Task {
	if t.frame != nil {
		t.frame.tasks[1].next = f
		t = &t.frame.tasks[0]
	}
	t.next = f
	return t
}

// unbind returns the frames after t to the worker, in order, so that each meets
// the same types again. They keep nothing of the user's alive.
func (w *Worker) unbind(t *Task) {
	f := t.next
	t.link(noFrame)
	w.reserveFrames(t.run)
	rest, tail := w.frames, &w.frames
	for ; f != noFrame; f = f.tasks[0].next {
		f.clear()
		if w.freeFrames < maxFreeFrames {
			*tail, tail = f, &f.tasks[0].next
			w.freeFrames++
		}
	}
	*tail = rest
}

func (f *Frame) clear() {
	f.branches.Clear()
	for _, b := range f.others {
		b.Clear()
	}
	f.tasks[0].run, f.tasks[1].run, f.tasks[1].next = returnedRun, returnedRun, noFrame
	f.prev, f.labels, f.passing = nil, nil, nil
	if f.thief.run != nil {
		f.thief.run = returnedRun
	}
	for _, n := range f.nodes {
		if n != nil && n.run != nil {
			n.run = nil
			n.parent.Store(nil)
		}
	}
}

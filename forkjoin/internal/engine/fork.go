package engine

// Fork starts the new node n as a fork of t. If n is nil the fork has no future,
// and its error fails the run at once.
func (t *Task) Fork(n *Node, job Job, pc uintptr) {
	if !t.current() {
		if t.Checking() {
			t.Delegate().Fork(n, job, pc)
			return
		}
		t.self()
	}
	traits := forked
	if n == nil {
		n, traits = t.w.newNode(), forked|fatal
	}
	n.job, n.pc, n.traits, n.run = job, pc, traits, t.run
	n.parent.Store(t.node)
	if t.run.observed() {
		n.extra().observer = t.node.Observer().Fork(pc)
	}
	if t.room++; t.room > minRoom {
		t.prune()
	}
	n.sibling, t.forks = t.forks, n
	t.w.Push(n)
}

// Call is Fork for a node that t is about to join. If it can, it runs n at once, where no
// thief is woken for it.
func (t *Task) Call(n *Node, job Job, pc uintptr) {
	if t.Watched() || t.w.thread.depth >= maxDepth {
		t.Fork(n, job, pc)
		return
	}
	self := t.self()
	n.job, n.pc, n.traits, n.run = job, pc, forked, t.run
	n.parent.Store(self)
	t.w.exec(n, self)
}

// maxBlock is the most nodes in one allocation. A larger one would need a header
// from Go's allocator, and was no faster in the benchmark of Task.Go.
const maxBlock = 8

// newNode returns a node for a fork with no future. No user can keep one of those
// alive, so they come in blocks, which grow with the forks that are waiting.
func (w *Worker) newNode() (n *Node) {
	if len(w.fresh) == 0 {
		w.fresh = make([]Node, min(1+w.sched.Len(), maxBlock))
	}
	n, w.fresh = &w.fresh[0], w.fresh[1:]
	return n
}

// Wait waits for the forks that t has made so far.
func (t *Task) Wait() {
	if t.Checking() {
		t.Delegate().Wait()
		return
	}
	t.own()
	if t.node != nil {
		t.drain()
	}
}

// Join waits until n settles or t's run is cancelled.
func (t *Task) Join(n *Node) error {
	if !t.current() {
		if t.Checking() {
			return t.Delegate().Join(n)
		}
		t.own()
	}
	w := t.w
	if !t.run.observed() {
		if n.is(forked) && n.parent.Load() == w.current && w.thread.depth < maxDepth && w.claim(n) {
			// Nothing waits on behalf of a task that has not started, so this
			// cannot close a cycle.
			if w.sched.Peek() == n {
				w.sched.Pop()
			}
			w.exec(n, w.current)
		}
		if n.Settled() {
			if t.forks == n {
				t.drop(&t.forks)
			}
			return nil
		}
	}
	err := wait{ctx: t.Context()}.join(t, n)
	if _, deadlock := err.(*DeadlockError); err != nil && !deadlock {
		return t.run.cause()
	}
	return err
}

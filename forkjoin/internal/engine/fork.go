package engine

// Fork starts the new node n as a fork of t. If detached is set it has no
// future, and its error fails the run at once.
func (t *Task) Fork(n *Node, body Body, pc uintptr, detached bool) {
	if !t.current() {
		t.self()
	}
	self := t.node
	n.body, n.pc, n.kind, n.task.run = body, pc, forkKind, t.run
	if detached {
		n.kind = goKind
	}
	n.parent.Store(self)
	if t.run.measured {
		n.extra().strand = self.strand().Fork(pc)
	}
	if self.room++; self.room > minRoom {
		self.prune()
	}
	n.sibling, self.forks = self.forks, n
	t.w.Push(n)
	t.w.pool.queue.checkOverdue()
}

// prune drops the settled nodes from n's forks.
func (n *Node) prune() {
	n.room = 0
	for p := &n.forks; *p != nil; {
		if (*p).Settled() {
			n.drop(p)
		} else {
			p = &(*p).sibling
			n.room--
		}
	}
}

// drop unlinks the settled fork at p, which points into n's forks.
func (n *Node) drop(p **Node) {
	fork := *p
	*p, fork.sibling = fork.sibling, nil
	if s := fork.strand(); s != nil {
		n.strand().Gather(s)
	}
}

// Wait waits for the forks that t has made so far.
func (t *Task) Wait() {
	t.own()
	if t.node != nil {
		t.w.drain(t.node)
	}
}

// drain waits for the forks of n, the worker's current node. It may be
// interrupted by runtime.Goexit and called again.
func (w *Worker) drain(n *Node) {
	if s := n.strand(); s != nil {
		s.Pause()
		defer s.Resume()
		defer s.Sync()
	}
	// Run the unstarted ones first, newest first, while thieves take the oldest.
	for p := &n.forks; *p != nil; {
		if fork := *p; fork.claim() {
			w.trim()
			w.exec(fork, n)
		}
		if (*p).Settled() {
			n.drop(p)
		} else {
			p = &(*p).sibling
		}
	}
	for n.forks != nil {
		w.join(n.forks, n)
		n.drop(&n.forks)
	}
	w.trim()
}

// Join waits until n settles or t's run is cancelled.
func (t *Task) Join(n *Node) error {
	if !t.current() {
		t.own()
	}
	w := t.w
	if !t.run.measured {
		if n.kind == forkKind && n.task.run == t.run && n.claim() {
			// Nothing waits on behalf of a task that has not started, so this
			// cannot close a cycle.
			if w.sched.Peek() == n {
				w.sched.Pop()
			}
			w.exec(n, w.current)
		}
		if n.Settled() {
			if self := w.current; self.forks == n {
				self.drop(&self.forks)
			}
			return nil
		}
	}
	err := t.wait(t.run.Context(), n)
	if _, deadlock := err.(*DeadlockError); err != nil && !deadlock {
		return t.run.cause(t.run.Context())
	}
	return err
}

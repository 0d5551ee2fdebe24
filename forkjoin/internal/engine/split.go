package engine

// These are the steps of a split that has left the fast path.

// Start follows Guard in a split that may be Disturbed.
func (f *Frame) Start() { f.share(&f.tasks[0]) }

// Offer follows Guard in a split whose second branch can be stolen from the start.
func (f *Frame) Offer() {
	t := &f.tasks[0]
	w, n := t.w, f.nodes[1]
	if f.slow || w.cursor != f.prev || n == nil || n.parent.Load() != w.current {
		if f.slow {
			f.Start()
		}
		w.publishAll()
	} else {
		// This is publish, for a frame that was last offered by the same task.
		f.slow, f.published, f.labels, w.cursor = true, true, w.thread.labels, t
		w.sched.Offer(n)
	}
	w.published()
}

// Retract follows the first branch of an offered split. If it reports true, the
// second branch and then End must follow, and otherwise only End.
func (f *Frame) Retract() bool {
	if f.settleFirst() {
		return false
	}
	if t := &f.tasks[1]; t.run.observed() {
		f.promote(t)
	}
	return true
}

// Continue follows the first branch of a split that may be Disturbed. It reports
// whether the caller is to run the second. If not, a thief has done so and left
// its result in Branches, and the split has ended.
func (f *Frame) Continue() bool {
	if f.settleFirst() {
		f.End()
		return false
	}
	f.share(&f.tasks[1])
	return true
}

// share gives thieves what they want, before the branch t starts.
func (f *Frame) share(t *Task) {
	if t.run.observed() {
		if t == &f.tasks[0] {
			t.w.current.Observer().Pause()
		}
		f.promote(t)
	}
	if t.w.sched.Wanted() {
		t.w.share()
	}
}

// share publishes the oldest private frames, as many as thieves want. The
// oldest stand for the most work, so few steals are needed.
func (w *Worker) share() {
	for n := w.sched.Shortfall(); n > 0 && w.publish(); n-- {
	}
	if w.group.helpers.Load() > 0 {
		w.callHelper()
	}
}

// settleFirst waits for the first branch's forks, then for the second branch
// if it was stolen, and reports whether it was. It may be interrupted by
// runtime.Goexit and called again.
func (f *Frame) settleFirst() (stolen bool) {
	w := f.tasks[0].w
	if f.tasks[0].node != nil {
		f.demote(&f.tasks[0])
	}
	f.state = second
	if f.published {
		f.published = false
		f.stolen = !w.sched.Retract()
	}
	if f.stolen {
		w.thefts++
		w.unbind(&f.tasks[0]) // for the tasks that will run meanwhile
		w.join(f.nodes[1], f.nodes[1])
	}
	return f.stolen
}

// demote waits for the forks of the promoted branch t, and takes its node away.
func (f *Frame) demote(t *Task) {
	n, w := t.node, t.w
	t.drain()
	t.node, w.current = nil, n.parent.Load()
	w.tidy(n)
	w.thread.setLabels(f.labels)
}

// End ends a split that left the fast path, and panics if a thief's branch did.
func (f *Frame) End() {
	if p := f.end(); p != nil {
		f.pass(p)
		rethrow(p)
	}
}

func (f *Frame) end() (thrown *PanicError) {
	t := &f.tasks[1]
	if t.node != nil {
		f.demote(t)
	}
	if f.stolen {
		n := f.nodes[1]
		thrown, _ = n.Err().(*PanicError)
		f.stolen = false
		n.SetErr(nil)
		n.helped = false
		n.state.Store(claimed)
	}
	if f.slow {
		t.w.cursor = f.prev
		f.setSlow(t.run.observed())
	}
	if t.run.observed() {
		s := t.w.current.Observer()
		for _, n := range f.nodes {
			x := n.extra()
			s.Merge(x.observer)
			x.observer = nil
		}
		s.Resume()
	}
	f.release()
	return thrown
}

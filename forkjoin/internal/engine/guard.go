package engine

// Fit returns the frame for t's next split, holding Branches of type P.
func Fit[B any, P interface {
	*B
	Branches
}](t *Task) (*Frame, P) {
	f := t.Frame()
	if !f.Free() {
		panic(errWrongTask)
	}
	if f == noFrame {
		f = t.w.bind(t)
	}
	if b, ok := f.branches.(P); ok {
		return f, b
	}
	for i, other := range f.others {
		if b, ok := other.(P); ok {
			f.branches, f.others[i] = other, f.branches
			return f, b
		}
	}
	if f.branches != nil {
		f.others = append(f.others, f.branches)
	}
	b := P(new(B))
	f.branches = b
	return f, b
}

// bind extends t's chain by a frame.
func (w *Worker) bind(t *Task) *Frame {
	w.reserveFrames(t.run)
	f := w.frames
	if f == noFrame {
		f = newFrame()
	} else {
		w.frames = f.tasks[0].next
		w.freeFrames--
	}
	for i := range f.tasks {
		f.tasks[i] = Task{next: noFrame, watch: t.watch, w: w, run: t.run, frame: f}
	}
	f.setSlow(t.run.observed())
	f.prev = t.link(f)
	return f
}

func newFrame() *Frame {
	f := new(Frame)
	f.guard = func() {
		if f.state != free {
			if rethrown() {
				f.abort(f.passing)
			} else {
				f.convert(recover())
			}
		}
	}
	return f
}

// convert ends a split whose branch on this goroutine panicked, or called
// runtime.Goexit if recovered is nil.
func (f *Frame) convert(recovered any) {
	t := &f.tasks[0]
	p := t.w.thread.panicError(recovered)
	if recovered == nil {
		t.run.Fail(p) // nothing can recover, so do not leave the others running
		f.abort(nil)
		return
	}
	f.abort(p)
	rethrow(p)
}

// abort ends a split that is being unwound by p, or by runtime.Goexit if that is
// nil. It returns once no branch is running.
func (f *Frame) abort(p *PanicError) {
	r := f.tasks[0].run
	defer func() {
		if !f.Free() { // a task that ran during the wait called Goexit, which ends p
			if p != nil {
				r.Fail(p)
			}
			f.convert(nil)
		}
	}()
	f.settleFirst()
	if other := f.end(); other != nil && other != p {
		r.logPanics(other) // only one can leave the split
	}
	f.pass(p)
}

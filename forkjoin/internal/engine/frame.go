package engine

import (
	"context"

	"github.com/magpie/magpie/scheduler"
)

// A split runs like this, on the worker that owns the frame f:
//
//	store the second branch in f.Branches()
//	if f.Begin() { f.Share() }
//	defer: if !f.Free() { f.Abort(recover()) }
//	first(f.First())
//	if f.Disturbed() && !f.Reclaim() { read the thief's result; return f.End() }
//	second(f.Second())
//	if !f.Finish() { f.End() }
//
// The tests are inlined and touch only the frame and one flag. The rest is out
// of line, and happens when thieves want work, when a branch forks or waits,
// or when the run is measured.

// Branches is the typed part of a frame.
type Branches interface {
	// Second runs the second branch and stores its result.
	Second(t *Task)

	// PC returns the entry point of the function of branch i, 0 or 1.
	PC(i int) uintptr

	// Clear drops the functions, arguments and results.
	Clear()
}

// The states of a frame.
const (
	free   uint8 = iota
	first        // the first branch is running, and the second is to come
	second       // the second is running, here or on a thief
)

// A Frame is the state of one split. A task's frames form a chain, one for each
// level of recursion that it has reached, and go back to the worker when it ends.
//
// The owner alone writes a frame. Pushing nodes[1] hands branches to the
// thief, and settling that node hands it back.
type Frame struct {
	branches Branches
	sched    *scheduler.Worker[Node]
	state    uint8
	slow     bool // the worker's cursor has passed it, or the run is measured
	tasks    [2]Task

	published bool // nodes[1] was pushed, and not yet reclaimed
	stolen    bool // nodes[1] is a thief's
	prev      *Task
	nodes     [2]*Node        // made on first use
	labels    context.Context // of the splitting function; set when the cursor passes
	others    []Branches      // of the other types that have been used here
}

// noFrame ends every chain. It is free and fits no type, so that a split needs
// no other test to find that it must call Fit.
var noFrame = new(Frame)

// Frame returns the frame for t's next split. Call Fit instead if it is not
// free or has the wrong type of Branches.
func (t *Task) Frame() *Frame {
	t.check()
	return t.next
}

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

// Branches returns the frame's typed part, as its last split left it.
func (f *Frame) Branches() Branches { return f.branches }

// Free reports whether no split is using the frame.
func (f *Frame) Free() bool { return f.state == free }

// Begin starts a split, and reports whether Share must follow.
func (f *Frame) Begin() bool {
	f.state = first
	return f.Disturbed()
}

// Disturbed reports whether the split must leave the fast path.
func (f *Frame) Disturbed() bool { return f.slow || f.sched.Wanted() }

// First returns the task of the first branch.
func (f *Frame) First() *Task {
	f.tasks[0].activate()
	return &f.tasks[0]
}

// Second starts the second branch on the owner, and returns its task.
func (f *Frame) Second() *Task {
	f.state = second
	f.tasks[1].activate()
	return &f.tasks[1]
}

// Finish ends a split that stayed on the fast path. If it reports false, End
// must follow.
func (f *Frame) Finish() bool {
	if f.slow {
		return false
	}
	f.release()
	return true
}

func (f *Frame) release() {
	f.state = free
	if checked {
		f.prev.running().activate()
	}
}

// Share gives thieves what they want, at the start of a split.
func (f *Frame) Share() {
	t := &f.tasks[0]
	if t.run.measured {
		t.w.current.strand().Pause()
		f.promote(t)
	}
	t.w.share()
}

// Reclaim finishes the first branch and takes back the second. If a thief has
// that, it waits for the thief and returns false.
func (f *Frame) Reclaim() bool {
	if f.settleFirst() {
		return false
	}
	t := &f.tasks[1]
	if t.run.measured {
		f.promote(t)
	}
	t.w.share()
	return true
}

// settleFirst waits for the first branch's forks, then for the second branch
// if it was stolen, and reports whether it was. It may be interrupted by
// runtime.Goexit and called again.
func (f *Frame) settleFirst() (stolen bool) {
	w := f.tasks[0].w
	f.demote(&f.tasks[0])
	f.state = second
	if f.published {
		f.published = false
		f.stolen = !w.takeBack(f.nodes[1])
	}
	if f.stolen {
		w.unbind(&f.tasks[0]) // for the tasks that will run meanwhile
		w.join(f.nodes[1], f.nodes[1])
	}
	return f.stolen
}

// End ends a split that left the fast path, and returns the panic of a stolen
// branch.
func (f *Frame) End() (p *PanicError) {
	t := &f.tasks[1]
	f.demote(t)
	if f.stolen {
		n := f.nodes[1]
		p, _ = n.err.(*PanicError)
		f.stolen, n.err = false, nil
	}
	if f.slow {
		t.w.cursor = f.prev
		f.slow = t.run.measured
	}
	if t.run.measured {
		s := t.w.current.strand()
		for _, n := range f.nodes {
			x := n.extra()
			s.Join(x.strand)
			x.strand = nil
		}
		s.Resume()
	}
	f.release()
	return p
}

// Abort ends a split whose branch on this goroutine panicked, or called
// runtime.Goexit if recovered is nil. It returns once no branch is running.
func (f *Frame) Abort(recovered any) *PanicError {
	t := &f.tasks[0]
	p := t.w.thread.panicError(recovered)
	if recovered == nil {
		t.run.Fail(p) // nothing can recover, so do not leave the others running
	}
	defer func() {
		if !f.Free() {
			f.Abort(nil) // a task that ran during the wait called Goexit
		}
	}()
	f.settleFirst()
	f.End()
	return p
}

// Run runs a whole split of first and the branch that the frame holds, and
// returns the panic of either.
func (f *Frame) Run(first func(*Task)) (p *PanicError) {
	if f.Begin() {
		f.Share()
	}
	defer func() {
		if !f.Free() {
			p = f.Abort(recover())
		}
	}()
	first(f.First())
	if !f.Disturbed() || f.Reclaim() {
		f.branches.Second(f.Second())
	}
	if f.Finish() {
		return nil
	}
	return f.End()
}

package engine

import (
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/scheduler"
)

// A split stores its second branch in a frame's Branches, defers [Frame.Guard],
// and calls the branches. Package forkjoin writes those steps
// out for each of its types. For Split, the tests on the way are inlined and touch
// only the frame and one flag. The rest is out of line, and happens when thieves
// want work, when a branch forks or waits, or when the run is observed.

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
// The owner alone writes a frame. Offering nodes[1] hands branches to the
// thief, and settling that node hands it back.
type Frame struct {
	branches Branches
	watch    *scheduler.Worker[Node] // the owner, or alwaysWanted if slow
	guard    func()                  // deferred by every split
	state    uint8
	slow     bool // the worker's cursor has passed it, or the run is observed
	tasks    [2]Task

	published bool // nodes[1] was offered, and not yet retracted
	stolen    bool // nodes[1] is a thief's
	prev      *Task
	thief     Task          // of nodes[1], if it is stolen
	nodes     [2]*Node      // made on first use
	labels    *scope.Labels // of the splitting function; set when the cursor passes
	passing   *PanicError   // the last that left the next frame
	others    []Branches    // of the other types that have been used here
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

// Branches returns the frame's typed part, as its last split left it.
func (f *Frame) Branches() Branches { return f.branches }

// Free reports whether no split is using the frame.
func (f *Frame) Free() bool { return f.state == free }

// Guard starts a split, and returns the function that it must defer. That is
// made once with the frame, because setting up a closure is a sixth of a split.
func (f *Frame) Guard() func() {
	f.state = first
	return f.guard
}

// Disturbed reports whether the split must leave the fast path.
func (f *Frame) Disturbed() bool { return f.watch.Wanted() }

// alwaysWanted is a worker that never runs. It lets Disturbed make one test
// for both of its reasons.
var alwaysWanted = new(scheduler.Worker[Node])

// watchFor returns what tells a task of r on w whether to split.
func (w *Worker) watchFor(r *Run) *scheduler.Worker[Node] {
	if r != nil && r.observed() {
		return alwaysWanted
	}
	return w.sched
}

func (f *Frame) setSlow(slow bool) {
	f.slow, f.watch = slow, f.tasks[0].w.sched
	if slow {
		f.watch = alwaysWanted
	}
}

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

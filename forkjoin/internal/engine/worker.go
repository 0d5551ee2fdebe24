package engine

import (
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/goroutine"
	"github.com/magpie/magpie/internal/spin"
	"github.com/magpie/magpie/scheduler"
	"golang.org/x/sys/cpu"
)

// A Worker runs nodes on one of a scheduler's workers. Every scheduler.Runner
// of a Group embeds one.
type Worker struct {
	// Fixed.
	sched    *scheduler.Worker[Node]
	group    *Group
	standsIn bool

	// The running goroutine's alone.
	thread     *thread
	base       *Node  // the outermost node running, unless the worker is borrowed
	current    *Node  // the innermost node running, or nil
	top        *Task  // of the innermost call of exec, or floor
	cursor     *Task  // the frames up to here are not private
	frames     *Frame // free ones
	freeFrames int
	framesOf   uint32 // the id of the last run to use them, if checked
	fresh      []Node // see newNode
	room       int    // pushes to go before the deque is compacted
	fruitful   bool   // a task has ended on top of base
	floor      Task
	spin       spin.Budget
	sub        subscription // used while asleep in join
	own        thread       // the worker's goroutine
	borrower   thread       // a caller of Run that has borrowed the worker

	// The same, for forecasts.
	calls    uint32
	thefts   uint32        // of its branches
	lastCall time.Duration // when the last that was timed ended

	active atomic.Pointer[thread] // thread, for check, if checked
	alarm  bell

	// For others to look at.
	shown  display
	asleep sleepRecord
	line   line // the monitor's
	_      cpu.CacheLinePad
}

// Init sets w up as sched's part in g.
func (w *Worker) Init(g *Group, sched *scheduler.Worker[Node]) {
	w.sched, w.group, w.frames, w.top, w.line.victim = sched, g, noFrame, &w.floor, w
}

// workerOf returns the Worker that the Runner of sched embeds, or nil if sched is nil.
func workerOf(sched *scheduler.Worker[Node]) *Worker {
	if sched == nil {
		return nil
	}
	return sched.Runner().(interface{ worker() *Worker }).worker()
}

func (w *Worker) worker() *Worker { return w }

// use records which goroutine is running w.
func (w *Worker) use(th *thread) {
	if w.thread = th; checked {
		w.active.Store(th)
	}
}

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

// forget lets go of the last task.
func (w *Worker) forget() {
	w.base = nil  // Goexit skips the end of Serve
	w.fresh = nil // their block may hold an error
	if t := w.floor.inner; t != nil && t.run != nil {
		w.floor.inner = nil
	}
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

// A node is claimed where it lies, so a deque also holds stale entries, which
// whoever takes them throws away.

// Push puts the ready node n in w's deque.
func (w *Worker) Push(n *Node) {
	if w.room--; w.room < 0 {
		w.compact()
	}
	w.sched.Push(n)
	w.published()
}

// published follows new jobs for thieves. It brings ShouldSplit up to date.
func (w *Worker) published() {
	if w.sched.Wanted() {
		w.sched.Shortfall()
	}
	if w.group.helpers.Load() > 0 {
		w.callHelper()
	}
}

// minRoom is the least number of additions between two sweeps of a collection
// that holds stale entries. Waiting for as many again as are live keeps the
// sweeps amortised, and the memory in step with what is live.
const minRoom = 256

// compact drops stale entries from the middle of a long deque.
func (w *Worker) compact() {
	if w.room = minRoom; w.sched.Len() < minRoom {
		return
	}
	var live []*Node
	for n := w.sched.Pop(); n != nil; n = w.sched.Pop() {
		if n.state.Load() == ready {
			live = append(live, n)
		}
	}
	for i := range live {
		w.sched.Push(live[len(live)-1-i])
	}
	w.room += 4 * len(live)
}

// stale reports whether n, from a deque or on offer, is no longer there to be run.
func (n *Node) stale() bool { return !n.is(reused) && n.state.Load() != ready }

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

// trim drops the stale entries at the bottom of the deque.
func (w *Worker) trim() {
	for n := w.sched.Peek(); n != nil && n.state.Load() != ready; n = w.sched.Peek() {
		w.sched.Pop()
	}
}

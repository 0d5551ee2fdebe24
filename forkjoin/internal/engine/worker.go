package engine

import (
	"runtime"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/caller"
	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/internal/spin"
	"github.com/magpie/magpie/scheduler"
	"golang.org/x/sys/cpu"
)

// A Worker runs nodes on one of a scheduler's workers. Every scheduler.Runner
// of a Group embeds one.
type Worker struct {
	// Fixed.
	sched  *scheduler.Worker[Node]
	group  *Group
	wakeup chan struct{} // holds a token if a wait should look again

	// The running goroutine's alone.
	thread     *thread
	base       *Node  // the outermost node running
	current    *Node  // the innermost node running, or nil
	top        *Task  // of the innermost call of exec, or floor
	cursor     *Task  // the frames up to here are not private
	frames     *Frame // free ones
	freeFrames int
	framesOf   uint32 // the id of the last run to use them, if checked
	fresh      []Node // see newNode
	room       int    // pushes to go before the deque is compacted
	standIn    bool
	floor      Task
	spin       spin.Budget
	sub        subscription       // used while asleep in join
	sleeper    list.Link[*Worker] // used while asleep in a sleepers
	own        thread             // the worker's goroutine
	borrower   thread             // a caller of Run that has borrowed the worker

	active atomic.Pointer[thread] // thread, for check, if checked

	// For snapshots.
	shown  display
	asleep sleepRecord
	_      cpu.CacheLinePad
}

// Init sets w up as sched's part in g.
func (w *Worker) Init(g *Group, sched *scheduler.Worker[Node]) {
	w.sched, w.group, w.frames, w.top = sched, g, noFrame, &w.floor
	w.wakeup = make(chan struct{}, 1)
	w.sub.Value, w.sleeper.Value = (*alarm)(w), w
}

// workerOf returns the Worker that r embeds, or nil if r is nil.
func workerOf(r scheduler.Runner[Node]) *Worker {
	if r == nil {
		return nil
	}
	return r.(interface{ worker() *Worker }).worker()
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
	locked := !w.group.unlocked
	if locked {
		repeat(workerLocks, runtime.LockOSThread)
	}
	w.use(&w.own)
	w.own.register(w, caller.Self(locked), locked)
	w.showThread(&w.own)
	w.Rest()
}

// Stop undoes Start.
func (w *Worker) Stop() {
	if w.own.unregister(); w.own.locked {
		repeat(workerLocks, runtime.UnlockOSThread)
	}
}

// Rest is called when w runs out of jobs.
func (w *Worker) Rest() {
	w.forget()
	w.use(&w.own) // a borrower may have had w meanwhile
	w.own.setBusy(false)
	w.own.setLabels(w.group.values.Labels)
}

// forget lets go of the last task.
func (w *Worker) forget() {
	w.base = nil  // Goexit skips the end of serve
	w.fresh = nil // their block may hold an error
	w.show(0)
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
	w.serve(n)
}

func (w *Worker) serve(n *Node) {
	th := w.thread
	w.begin(n)
	w.base = n
	if checked {
		th.checks.Store(0)
	}
	if th.id > 0 {
		w.exec(n, nil)
	} else {
		th.setBusy(true)
		caller.Findable(func() { w.exec(n, nil) })
	}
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

// wake makes w's current or next sleep return.
func (w *Worker) wake() {
	select {
	case w.wakeup <- struct{}{}:
	default:
	}
}

// alarm is a worker as a Subscriber.
type alarm Worker

func (a *alarm) Notify(*Node) *Node {
	(*Worker)(a).wake()
	return nil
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

// published follows a new job for thieves.
func (w *Worker) published() {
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
	if n.Take() {
		w.Serve(n)
		return
	}
	// The scheduler would take a row of stale entries for jobs too short to steal.
	for w.sched.Len() == 0 && w.sched.Steal((*Node).stale) != nil {
	}
}

// trim drops the stale entries at the bottom of the deque.
func (w *Worker) trim() {
	for n := w.sched.Peek(); n != nil && n.state.Load() != ready; n = w.sched.Peek() {
		w.sched.Pop()
	}
}

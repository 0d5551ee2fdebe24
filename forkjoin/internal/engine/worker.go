package engine

import (
	"sync/atomic"
	"time"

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

// forget lets go of the last task.
func (w *Worker) forget() {
	w.base = nil  // Goexit skips the end of Serve
	w.fresh = nil // their block may hold an error
	if t := w.floor.inner; t != nil && t.run != nil {
		w.floor.inner = nil
	}
}

// A node is claimed where it lies, so a deque also holds stale entries, which
// whoever takes them throws away.

// trim drops the stale entries at the bottom of the deque.
func (w *Worker) trim() {
	for n := w.sched.Peek(); n != nil && n.state.Load() != ready; n = w.sched.Peek() {
		w.sched.Pop()
	}
}

// nextPlace returns the state of the node that w runs next, on top of any that it is running.
func (w *Worker) nextPlace() uint32 { return placeOf(w.sched.Index(), w.thread.depth+1) }

// claim is [Node.Claim] for a node that w is to run next.
func (w *Worker) claim(n *Node) bool { return n.state.CompareAndSwap(ready, w.nextPlace()) }

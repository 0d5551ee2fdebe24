package engine

import (
	"sync/atomic"

	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/internal/spin"
	"github.com/magpie/magpie/scheduler"
	"golang.org/x/sys/cpu"
)

// A Worker runs nodes on one of a scheduler's workers.
type Worker struct {
	// Fixed.
	sched  *scheduler.Worker[Node]
	group  *Group
	pool   *Pool         // nil in an executor
	wakeup chan struct{} // holds a token if a wait should look again

	// The running goroutine's alone.
	thread     *thread
	base       *Node  // the outermost node running
	current    *Node  // the innermost node running, or nil
	cursor     *Task  // the frames up to here are not private
	frames     *Frame // free ones
	freeFrames int
	room       int // pushes to go before the deque is compacted
	spin       spin.Budget
	sub        subscription       // used while asleep in join
	sleeper    list.Link[*Worker] // used while asleep in a sleepers
	own        thread             // the worker's goroutine
	guest      thread             // a caller of Run that has borrowed the worker

	// For snapshots: the outermost task's function, the innermost name, and
	// what the worker sleeps for.
	pc   atomic.Uintptr
	name atomic.Pointer[name]
	nap  nap
	_    cpu.CacheLinePad
}

// Init sets w up as sched's part in g.
func (w *Worker) Init(g *Group, sched *scheduler.Worker[Node]) {
	w.sched, w.group, w.frames = sched, g, noFrame
	w.wakeup = make(chan struct{}, 1)
	w.sub.Value, w.sleeper.Value = (*alarm)(w), w
	w.thread = &w.own
}

// Start records that the calling goroutine is w.
func (w *Worker) Start() {
	w.thread = &w.own
	w.own.register(w, threadID(!w.group.unlocked))
	w.Rest()
}

// Stop undoes Start.
func (w *Worker) Stop() { w.own.unregister() }

// Rest is called when w runs out of jobs.
func (w *Worker) Rest() {
	w.show(0)
	w.thread.setBusy(false)
	w.thread.setLabels(w.group.labels)
}

// Serve runs the claimed node n at the bottom of w's stack.
func (w *Worker) Serve(n *Node) {
	w.show(n.pc)
	w.thread.setBusy(true)
	w.base = n
	if checked {
		w.thread.checks.Store(0)
	}
	w.exec(n, nil)
	w.base = nil
}

func (w *Worker) show(pc uintptr) {
	if w.pc.Load() != pc {
		w.pc.Store(pc)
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
	if w.pool != nil && w.pool.helpers.Load() > 0 && w.sched.Unattended() {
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

// trim drops the stale entries at the bottom of the deque.
func (w *Worker) trim() {
	for n := w.sched.Peek(); n != nil && n.state.Load() != ready; n = w.sched.Peek() {
		w.sched.Pop()
	}
}

// takeBack pops the branch n, and reports whether it was still there. Whatever
// was pushed after it has finished, and whatever came before is stolen first.
func (w *Worker) takeBack(n *Node) bool {
	for {
		if got := w.sched.Pop(); got == n || got == nil {
			return got == n
		}
	}
}

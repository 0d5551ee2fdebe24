package engine

import (
	"sync/atomic"
	"time"
)

// To read the clock would double the cost of a small task. So a group's time is
// cut into rounds, and each worker reports only the first task that it starts in
// a round. The others cost it one load.

// SetSampler gives g the function that hears of those starts. That returns the time,
// or 0 if its caller has the wrong clock. It must be set before g's first task.
func (g *Group) SetSampler(sample func() time.Duration) {
	g.sample = sample
	g.NextRound()
}

// NextRound makes each worker report the next task that it starts.
func (g *Group) NextRound() { g.round.Add(1) }

// A display is what a worker shows to snapshots, the monitor and helpers. Only the goroutine that is
// running the worker writes it.
type display struct {
	round, nestedRound uint32 // those that it last reported in

	pc      atomic.Uintptr // of the outermost task
	aliased atomic.Bool    // that task's run is
	since   atomic.Int64   // the first start in the round of that task, or 0
	thread  atomic.Pointer[thread]
	name    atomic.Pointer[name] // the innermost

	stolen  atomic.Pointer[Node] // the innermost branch or fork that it has as a thief
	joining atomic.Bool          // it may have taken another, as a waiter; see mayJoin
	awaited atomic.Pointer[Node] // see showAwaited
	calm    atomic.Bool          // set by the monitor, and cleared when a task starts
}

// A threadDisplay is what a thread shows to snapshots.
type threadDisplay struct {
	id       atomic.Int64           // the system's, while it is locked, or 0
	sleeper  atomic.Pointer[Worker] // as which it sleeps in a wait
	blocking atomic.Int32           // calls of Blocking in progress
}

// begin shows that w is starting n as its outermost task.
func (w *Worker) begin(n *Node) {
	d := &w.shown
	w.show(n.site())
	w.showThread(w.thread)
	if aliased := n.run != nil && n.run.aliased; d.aliased.Load() != aliased {
		d.aliased.Store(aliased)
	}
	if d.round != w.group.round.Load() {
		w.report()
	}
}

// report tells the sampler of w's first task in a round.
func (w *Worker) report() {
	round := w.group.round.Load()
	now := w.group.sample()
	if w.shown.since.Store(int64(now)); now != 0 {
		w.shown.round = round
	}
}

// beginNested is begin for a task that another waits for on the same stack.
func (w *Worker) beginNested() {
	if round := w.group.round.Load(); w.shown.nestedRound != round && w.group.sample() != 0 {
		w.shown.nestedRound = round
	}
}

func (w *Worker) show(pc uintptr) {
	if w.shown.pc.Load() != pc {
		w.shown.pc.Store(pc)
	}
}

func (w *Worker) showStolen(n *Node) {
	if n != nil && n.is(owned) {
		n = noBranch
	}
	if w.shown.stolen.Load() != n {
		w.shown.stolen.Store(n)
	}
	w.showJoining(false)
}

func (w *Worker) showJoining(joining bool) {
	if w.shown.joining.Load() != joining {
		w.shown.joining.Store(joining)
	}
}

func (w *Worker) showThread(th *thread) {
	if w.shown.thread.Load() != th {
		w.shown.thread.Store(th)
	}
}

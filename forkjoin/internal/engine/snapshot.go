package engine

import (
	"slices"
	"sync"

	"github.com/magpie/magpie/scheduler"
)

// A WorkerState is a copy of what a worker is doing.
type WorkerState struct {
	Index int
	scheduler.Stats
	Name string // of the innermost task that has one
	Site string // of that task, or else of the outermost; empty if there is none

	// If the worker sleeps in a wait, each of these waits for the next.
	Waits []NodeState
}

// A NodeState describes a task, or something else that can be waited for.
type NodeState struct {
	TaskInfo
	Kind  string
	Phase string // of a task
}

// Workers describes g's workers, one after another while they run on. It takes
// no lock that a split or a fork does.
func (g *Group) Workers() (states []WorkerState) {
	for runner, stats := range g.sched.Workers() {
		w := workerOf(runner)
		s := WorkerState{Index: w.sched.Index(), Stats: stats, Waits: w.asleep.waits()}
		if pc := w.pc.Load(); pc != 0 {
			s.Site = Site(pc)
		}
		if name := w.name.Load(); name != nil {
			s.Name, s.Site = name.text, Site(name.pc)
		}
		states = append(states, s)
	}
	return states
}

// A sleepRecord is what a worker sleeps for. The wait graph would not do for
// snapshots, since it leaves out most waits for a task's own forks.
//
// Nodes are reused, but none of these can be until the worker wakes. So whoever
// holds mu may read what identifies them.
type sleepRecord struct {
	mu      sync.Mutex
	waiter  *Node // nil while awake
	awaited *Node
	leaf    *Node // awaited, or the input that holds it up
}

// begin records that waiter sleeps for leaf, in wt if that is not nil.
func (r *sleepRecord) begin(waiter *Node, wt *wait, leaf *Node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiter, r.awaited, r.leaf = waiter, leaf, leaf
	if wt != nil {
		r.awaited = wt.path[0].node
	}
}

func (r *sleepRecord) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiter, r.awaited, r.leaf = nil, nil, nil
}

// maxBuried limits how many of the waiters beneath a sleeping task are shown.
const maxBuried = 16

// waits returns the tasks on a sleeping worker's stack, outermost first, and
// then what the innermost waits for.
func (r *sleepRecord) waits() []NodeState {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiter == nil {
		return nil
	}
	var chain []NodeState
	for w := r.waiter; w != nil && len(chain) <= maxBuried; w = w.beneath() {
		s := w.snapshot()
		s.Phase = "waiting"
		chain = append(chain, s)
	}
	slices.Reverse(chain)
	chain = append(chain, r.awaited.snapshot())
	if r.leaf != r.awaited {
		chain = append(chain, r.leaf.snapshot())
	}
	return chain
}

// beneath returns a task that waits for the running node n: the one on whose
// stack it runs or, for a branch, the one that split.
func (n *Node) beneath() *Node {
	if below := n.extra().below; below != nil || !n.inline && !n.is(reused) {
		return below
	}
	return n.parent.Load()
}

func (n *Node) snapshot() NodeState {
	s := NodeState{TaskInfo: n.info(), Kind: "task"}
	if e, ok := n.job.(Event); ok {
		s.Kind, _ = e.Describe()
	} else {
		s.Phase = [...]string{ready: "queued", pending: "not ready", claimed: "started", settled: "done"}[n.state.Load()]
	}
	return s
}

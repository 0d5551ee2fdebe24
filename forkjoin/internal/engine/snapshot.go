package engine

import (
	"slices"

	"github.com/magpie/magpie/scheduler"
)

// A GroupState is a copy of what a pool or executor is doing. Its parts are read
// one after another while the workers run on, so they need not quite agree.
type GroupState struct {
	Name string
	scheduler.Stats
	Size    int   // of a pool
	Runs    int   // that wait for one of a pool's workers
	Load    *Load // nil in a pool
	Workers []WorkerState
}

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

// Snapshot describes the groups that have not ended, oldest first. It refers to
// none of them, and takes no lock that a split or a fork does.
func Snapshot() []GroupState {
	groups.mu.Lock()
	live := slices.Collect(groups.list.All())
	groups.mu.Unlock()
	states := make([]GroupState, len(live))
	for i, g := range live {
		states[i] = g.snapshot()
	}
	return states
}

func (g *Group) snapshot() GroupState {
	s := GroupState{Name: g.name, Stats: g.sched.Stats()}
	if g.host != nil {
		load := g.host.Load()
		s.Load = &load
	}
	for runner, stats := range g.sched.Workers() {
		w := runner.(interface{ worker() *Worker }).worker()
		if p := w.pool; p != nil {
			s.Size, s.Runs = p.Size(), p.Queued()
		}
		ws := WorkerState{Index: w.sched.Index(), Stats: stats, Waits: w.nap.waits()}
		if pc := w.pc.Load(); pc != 0 {
			ws.Site = Site(pc)
		}
		if name := w.name.Load(); name != nil {
			ws.Name, ws.Site = name.text, Site(name.pc)
		}
		s.Workers = append(s.Workers, ws)
	}
	return s
}

// worker finds the Worker that a scheduler.Runner embeds.
func (w *Worker) worker() *Worker { return w }

// maxBuried limits how many of the waiters beneath a sleeping task are shown.
const maxBuried = 16

// waits returns the tasks on a sleeping worker's stack, outermost first, and
// then what the innermost waits for.
func (n *nap) waits() []NodeState {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.waiter == nil {
		return nil
	}
	var chain []NodeState
	for w := n.waiter; w != nil && len(chain) <= maxBuried; w = w.beneath() {
		s := w.snapshot()
		s.Phase = "waiting"
		chain = append(chain, s)
	}
	slices.Reverse(chain)
	chain = append(chain, n.awaited.snapshot())
	if n.leaf != n.awaited {
		chain = append(chain, n.leaf.snapshot())
	}
	return chain
}

// beneath returns a task that waits for the running node n: the one on whose
// stack it runs or, for a branch, the one that split.
func (n *Node) beneath() *Node {
	if n.below == nil && n.kind == branchKind {
		return n.parent.Load()
	}
	return n.below
}

func (n *Node) snapshot() NodeState {
	s := NodeState{TaskInfo: n.info()}
	switch {
	case n.kind == allKind:
		s.Kind = "All"
	case n.kind == outsideKind:
		s.Kind = "promise or Any"
	case n.kind == endKind:
		s.Kind = "shutdown"
	case n.kind == hostedKind && n.pc == 0:
		s.Kind = "room in the queue"
	default:
		s.Kind = "task"
		s.Phase = [...]string{ready: "queued", pending: "not ready", claimed: "started", settled: "done"}[n.state.Load()]
	}
	return s
}

package engine

import (
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/magpie/magpie/scheduler"
)

// A WorkerState is a copy of what a worker is doing.
type WorkerState struct {
	Index int
	scheduler.Stats
	Name string // of the innermost task that has one
	Site string // of that task, or else of the outermost; empty if there is none

	Since   time.Duration // by the sampler's clock, at most a round before the outermost task began; or 0
	Thread  int64         // the system's id of its thread, if that is locked, or 0
	Divided bool          // it has a branch on offer, or is in a call of package parallel

	// If the worker sleeps in a wait, each of these waits for the next.
	Waits []NodeState

	// What its thread waits for, perhaps while it calls a run of another pool.
	Awaits Awaited
}

// Awaited is a class of things that a worker can wait for.
type Awaited uint8

const (
	AwaitsNothing   Awaited = iota // that the engine knows of
	AwaitsColleague                // a task that its own group is running
	AwaitsTask                     // any other task
	AwaitsOther                    // a promise, room in a queue, or the function given to Blocking
)

// A NodeState describes a task, or something else that can be waited for.
type NodeState struct {
	TaskInfo
	Kind  string
	Phase string // of a task
}

// Workers describes g's workers, one after another while they run on. It takes
// no lock that a split or a fork does.
func (g *Group) Workers() (states []WorkerState) {
	for sched := range g.sched.Workers() {
		w, stats := workerOf(sched), sched.Stats()
		s := WorkerState{Index: w.sched.Index(), Stats: stats, Waits: w.asleep.waits()}
		if pc := w.shown.pc.Load(); pc != 0 && stats.Idle == 0 { // a borrower leaves its own
			s.Site, s.Since = Site(pc), time.Duration(w.shown.since.Load())
			s.Divided = w.shown.aliased.Load() || s.Queued > int64(w.sched.Len()) // the rest are offers
		}
		if th := w.shown.thread.Load(); th != nil {
			s.Thread, s.Awaits = th.shown.id.Load(), th.shown.awaits(g)
		}
		if name := w.shown.name.Load(); name != nil {
			s.Name, s.Site = name.text, Site(name.pc)
		}
		states = append(states, s)
	}
	return states
}

// awaits classifies the wait, if any, of a thread that is a worker of g.
func (d *threadDisplay) awaits(g *Group) Awaited {
	if w := d.sleeper.Load(); w != nil {
		w.asleep.mu.Lock()
		defer w.asleep.mu.Unlock()
		switch leaf := w.asleep.leaf; {
		case leaf == nil:
		case !leaf.needsTask():
			return AwaitsOther
		case leaf.phase() == claimed && leaf.group() == g:
			return AwaitsColleague
		default:
			return AwaitsTask
		}
	}
	if d.blocking.Load() > 0 {
		return AwaitsOther
	}
	return AwaitsNothing
}

// maxInputs limits the nodes that needsTask looks at.
const maxInputs = 256

// needsTask reports whether n is a task, or could be settled by the end of one.
func (n *Node) needsTask() bool {
	todo := []*Node{n}
	for i := 0; i < len(todo); i++ {
		n := todo[i]
		if i > 0 && n.Settled() {
			continue
		}
		inputs := n.inputs()
		e := n.event()
		if _, shutdown := e.(*end); shutdown || e == nil && (len(inputs) == 0 || !n.Pending()) {
			return true
		}
		for j := 0; j < len(inputs) && len(todo) < maxInputs; j++ {
			todo = append(todo, inputs[j].Node)
		}
	}
	return false
}

// A sleepRecord is what a worker sleeps for. The wait graph would not do for
// snapshots, since it leaves out most waits for a task's own forks.
//
// Nodes are reused, but none of these can be until the worker wakes. So whoever
// holds mu may read what identifies them.
type sleepRecord struct {
	mu      sync.Mutex
	sleep         // zero while awake
	awaited *Node // leaf, or what that holds up
	ticks   int   // that have found it dozing
}

// begin records that w is starting the sleep s.
func (r *sleepRecord) begin(s *sleep, w *Worker) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sleep, r.awaited, r.ticks = *s, s.leaf, 0
	r.w, r.current = w, w.current
	if s.waiter != nil {
		r.awaited = s.waiter.path[0].node
	}
}

func (r *sleepRecord) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sleep, r.awaited = sleep{}, nil
}

// of reports whether the worker sleeps in wr.
func (r *sleepRecord) of(wr *waiter) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.waiter == wr
}

// maxBuried limits how many of the waiters beneath a sleeping task are shown.
const maxBuried = 16

// waits returns the tasks on a sleeping worker's stack, outermost first, and
// then what the innermost waits for.
func (r *sleepRecord) waits() []NodeState {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current == nil {
		return nil
	}
	var chain []NodeState
	for w := r.current; w != nil && len(chain) <= maxBuried; w = w.beneath() {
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
	if k := n.keyed(); k != nil && s.Name == "" && inert(reflect.ValueOf(k.Key())) {
		s.Name = KeyName(k)
	}
	if e := n.event(); e != nil {
		s.Kind, _ = e.Describe()
	} else {
		s.Phase = [...]string{ready: "queued", pending: "not ready", claimed: "started", settled: "done"}[n.phase()]
	}
	return s
}

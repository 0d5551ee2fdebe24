package engine

import (
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/internal/list"
)

// The wait graph has an edge from each node to every node that must finish
// before it can. Forking and joining inline never touch it: a fork knows its
// parent, and an inlined task the waiter below it, and an unstarted task waits
// for nothing, so those edges cannot close a cycle.
//
// A wait that cannot be met at once takes the lock and first copies in what a
// cycle through it could use: the edges that lead to the waiter, and those
// that lead on from the awaited node through stages and All. Each is copied
// once. Every other edge of such a cycle is another wait, which did the same.
var graph = waitGraph{wanted: make(map[*vertex]int)}

type waitGraph struct {
	mu     sync.Mutex
	epoch  uint64           // marks the vertices that one search has seen
	waits  list.List[*wait] // those with an edge
	wanted map[*vertex]int  // the workers that demandEdges lead to, and how many do
	demand atomic.Bool      // whether there are any
}

type vertex struct {
	node    *Node  // nil for a group's workers
	group   *Group // for a group's workers
	in, out list.List[*edge]
	asleep  int  // for a group's workers: the length of out
	linked  bool // the edges that lead here have been copied in

	// Scratch space for searches, one set for each direction.
	seen [2]uint64
	via  [2]*edge
	need int
}

type edgeKind uint8

const (
	forkEdge   edgeKind = iota // to a fork, branch or nested run
	joinEdge                   // to an awaited node, an input, or a group's task
	demandEdge                 // from a sleeping waiter to the workers that its leaf needs
	workerEdge                 // from a group's workers to the task of one that sleeps
)

type edge struct {
	from, to *vertex
	kind     edgeKind
	wait     *wait           // if it belongs to one
	queued   *Node           // for a demandEdge, the leaf
	expiry   <-chan struct{} // for an edge to a stage's input

	in, out list.Link[*edge]
}

// holds reports whether the edge still stands for a wait. Its owner may be
// yet to wake and remove it.
func (e *edge) holds() bool {
	if e.from.settled() || e.to.settled() {
		return false
	}
	if e.kind == demandEdge && e.queued.state.Load() != ready {
		return false
	}
	if Closed(e.expiry) {
		return false
	}
	return e.wait == nil || !Closed(e.wait.done) && e.wait.deadlock.Load() == nil
}

func (v *vertex) settled() bool { return v.node != nil && v.node.Settled() }

// connect adds an edge, or returns nil if either end is nil.
func connect(from, to *vertex, kind edgeKind) *edge {
	if from == nil || to == nil {
		return nil
	}
	e := &edge{from: from, to: to, kind: kind}
	e.in.Value, e.out.Value = e, e
	from.out.PushBack(&e.out)
	to.in.PushBack(&e.in)
	return e
}

// remove takes out an edge, which may be nil or gone already.
func (e *edge) remove() {
	if e != nil {
		e.from.out.Remove(&e.out)
		e.to.in.Remove(&e.in)
	}
}

// vertexOf returns n's vertex, or nil if n has settled, and whether it is new.
func vertexOf(n *Node) (v *vertex, added bool) {
	x := n.extra()
	if v := x.vertex.Load(); v != nil {
		return v, false
	}
	// Store, then look at the state. Settle does the reverse, so the vertex
	// cannot be left behind.
	v = &vertex{node: n}
	x.vertex.Store(v)
	if n.kind != branchKind && n.Settled() {
		x.vertex.Store(nil)
		return nil, false
	}
	return v, true
}

// forget removes the vertex of a node that has finished.
func (g *waitGraph) forget(n *Node) {
	g.mu.Lock()
	defer g.mu.Unlock()
	v := n.x.Load().vertex.Swap(nil)
	if v == nil {
		return
	}
	for _, edges := range []*list.List[*edge]{&v.in, &v.out} {
		for l := edges.Front(); l != nil; l = edges.Front() {
			l.Value.remove()
		}
	}
}

// link copies in the edges that lead to the running node n, and returns its
// vertex. None of those nodes can finish before n does.
func link(n *Node) *vertex {
	first, _ := vertexOf(n)
	for todo := []*vertex{first}; len(todo) > 0; {
		v := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if v == nil || v.linked {
			continue
		}
		v.linked = true
		from := func(n *Node, kind edgeKind) *vertex {
			u, _ := vertexOf(n)
			connect(u, v, kind)
			return u
		}
		n := v.node
		parent := n.parent.Load()
		if parent != nil {
			todo = append(todo, from(parent, forkEdge))
		}
		if n.below != nil && n.below != parent {
			todo = append(todo, from(n.below, joinEdge))
		}
		if n.kind == rootKind || n.kind == hostedKind {
			from(&n.group().end, joinEdge)
		}
	}
	return first
}

// expand copies in the edges that lead on from n to the inputs it needs, and
// returns its vertex.
func expand(n *Node) *vertex {
	first, added := vertexOf(n)
	if !added {
		return first
	}
	for todo := []*vertex{first}; len(todo) > 0; {
		v := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		inputs := v.node.needs()
		for i := range inputs {
			u, added := vertexOf(inputs[i].node)
			if e := connect(v, u, joinEdge); e != nil {
				e.expiry = v.node.extra().expiry
			}
			if added {
				todo = append(todo, u)
			}
		}
	}
	return first
}

// addWait adds the edge of wt, unless it would close a cycle.
func (g *waitGraph) addWait(wt *wait, n *Node) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	from, to := link(wt.self), expand(n)
	if to == nil {
		return nil
	}
	e := connect(from, to, joinEdge)
	e.wait = wt
	if path, ok := g.path(to, from, func(e *edge) bool { return e.kind <= joinEdge && e.holds() }); ok {
		e.remove()
		return report(append([]*edge{e}, path...))
	}
	wt.edge, wt.listed.Value = e, wt
	g.waits.PushBack(&wt.listed)
	return nil
}

func (g *waitGraph) removeWait(wt *wait) {
	g.mu.Lock()
	defer g.mu.Unlock()
	wt.edge.remove()
	g.waits.Remove(&wt.listed)
}

package engine

import (
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/forkjoin/internal/waitgraph"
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
var graph waitGraph

type waitGraph struct {
	mu sync.Mutex
	waitgraph.Graph[party, dependence]
	suspects atomic.Int64      // the sleeps that may be part of a knot; written under mu
	inAny    list.List[*sleep] // those of them that are for Any or Completed; guarded by mu
	round    uint64            // counts the calls of examine; likewise
}

type (
	vertex = waitgraph.Vertex[party, dependence]
	edge   = waitgraph.Edge[party, dependence]
)

// A party is what a vertex stands for: a node, or any one of an executor's workers.
type party struct {
	node   *Node
	group  *Group
	linked bool // the edges that lead here have been copied in

	liveIn    uint64   // the last round in which a search found it in no knot
	searchers []*Group // of an Any: those that must hear if it loses an input; see narrowed
}

func (p party) settled() bool { return p.node != nil && p.node.Settled() }

type edgeKind uint8

const (
	forkEdge   edgeKind = iota // to a fork, branch or nested run
	joinEdge                   // to an awaited node, an input, or a group's task
	helpEdge                   // to a task that runs on the stack of one that waits for it indirectly
	choiceEdge                 // one that lasts for a search for knots
)

// A dependence is what an edge stands for.
type dependence struct {
	kind   edgeKind
	waiter *waiter // if it belongs to one
	stage  Owner   // for an edge to a stage's input
}

// holds reports whether e still stands for a wait. Its owner may be yet to wake
// and remove it.
func holds(e *edge) bool {
	switch d := &e.Value; {
	case e.From.Value.settled() || e.To.Value.settled():
	case d.stage != nil && d.stage.Expired():
	default:
		return d.waiter == nil || !scope.Closed(d.waiter.done) && d.waiter.deadlock.Load() == nil
	}
	return false
}

// written reports whether e holds, and stands for something that the program asked for.
func written(e *edge) bool { return e.Value.kind != helpEdge && holds(e) }

// vertexOf returns n's vertex, or nil if n has settled, and whether it is new.
func vertexOf(n *Node) (v *vertex, added bool) {
	x := n.extra()
	if v := x.vertex.Load(); v != nil {
		return v, false
	}
	// Store, then look at the state. Settle does the reverse, so the vertex
	// cannot be left behind.
	v = &vertex{Value: party{node: n}}
	x.vertex.Store(v)
	if !n.is(reused) && n.Settled() {
		x.vertex.Store(nil)
		return nil, false
	}
	return v, true
}

// forget removes the vertex of a node that has finished.
func (g *waitGraph) forget(n *Node) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if v := n.x.Load().vertex.Swap(nil); v != nil {
		v.Isolate()
	}
}

// link copies in the edges that lead to the running node n, and returns its
// vertex. None of those nodes can finish before n does.
func link(n *Node) *vertex {
	first, _ := vertexOf(n)
	for todo := []*vertex{first}; len(todo) > 0; {
		v := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if v == nil || v.Value.linked {
			continue
		}
		v.Value.linked = true
		from := func(n *Node, kind edgeKind) *vertex {
			u, _ := vertexOf(n)
			u.Connect(v, dependence{kind: kind})
			return u
		}
		n := v.Value.node
		if parent := n.parent.Load(); parent != nil {
			todo = append(todo, from(parent, forkEdge))
		}
		if below := n.extra().below; below != nil && n.helped {
			todo = append(todo, from(below, helpEdge))
		} else if below != nil {
			todo = append(todo, from(below, joinEdge))
		}
		if o := n.owner(); o != nil {
			from(&o.Group().end, joinEdge)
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
		inputs := v.Value.node.needs()
		for i := range inputs {
			u, added := vertexOf(inputs[i].Node)
			v.Connect(u, dependence{kind: joinEdge, stage: v.Value.node.owner()})
			if added {
				todo = append(todo, u)
			}
		}
	}
	return first
}

// addWait adds the edge of wr, unless it would close a cycle.
func (g *waitGraph) addWait(wr *waiter, n *Node) *refusal {
	g.mu.Lock()
	defer g.mu.Unlock()
	from, to := link(wr.self), expand(n)
	if to == nil {
		return nil
	}
	e := from.Connect(to, dependence{kind: joinEdge, waiter: wr})
	if path, ok := g.Path(to, from, holds); ok {
		if exact, ok := g.Path(to, from, written); ok {
			path = exact
		}
		e.Remove()
		return report(append([]*edge{e}, path...))
	}
	wr.edge = e
	return nil
}

func (g *waitGraph) removeWait(wr *waiter) {
	g.mu.Lock()
	defer g.mu.Unlock()
	wr.edge.Remove()
}

// Package waitgraph finds cycles and knots in a graph of who waits for whom.
//
// It knows nothing of what the vertices and edges stand for: each carries a
// value of its user's. It has no lock either.
package waitgraph

import (
	"iter"

	"github.com/magpie/magpie/internal/list"
)

// A Graph searches vertices and edges. The zero Graph is ready for use.
type Graph[V, E any] struct {
	epoch uint64 // marks the vertices that one search has seen
}

// A Vertex is something that waits or is waited for. The zero Vertex has no edges.
type Vertex[V, E any] struct {
	Value V

	edges [2]list.List[*Edge[V, E]] // out and in

	// Scratch space for searches, one set for each direction.
	seen [2]uint64
	via  [2]*Edge[V, E]
	need int
}

// The directions of a search.
const (
	forward = iota
	backward
)

// An Edge says that From waits for To.
type Edge[V, E any] struct {
	From, To *Vertex[V, E]
	Value    E

	links [2]list.Link[*Edge[V, E]]
}

// Connect adds an edge from v, or returns nil if either end is nil.
func (v *Vertex[V, E]) Connect(to *Vertex[V, E], value E) *Edge[V, E] {
	if v == nil || to == nil {
		return nil
	}
	e := &Edge[V, E]{From: v, To: to, Value: value}
	e.links[forward].Value, e.links[backward].Value = e, e
	v.edges[forward].PushBack(&e.links[forward])
	to.edges[backward].PushBack(&e.links[backward])
	return e
}

// Remove takes out an edge, which may be nil or gone already.
func (e *Edge[V, E]) Remove() {
	if e != nil {
		e.From.edges[forward].Remove(&e.links[forward])
		e.To.edges[backward].Remove(&e.links[backward])
	}
}

// Isolate removes every edge to and from v.
func (v *Vertex[V, E]) Isolate() {
	for dir := range v.edges {
		for l := v.edges[dir].Front(); l != nil; l = v.edges[dir].Front() {
			l.Value.Remove()
		}
	}
}

// Out yields the edges from v, oldest first. They must not change meanwhile.
func (v *Vertex[V, E]) Out() iter.Seq[*Edge[V, E]] { return v.edges[forward].All() }

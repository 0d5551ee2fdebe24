package waitgraph

import (
	"slices"

	"github.com/magpie/magpie/internal/list"
)

// A frontier is one half of a breadth-first search.
type frontier[V, E any] struct {
	dir   int
	queue []*Vertex[V, E]         // every vertex reached
	head  int                     // the first whose edges have not all been followed
	next  *list.Link[*Edge[V, E]] // of that one; nil before its first
}

// advance returns the next edge and the vertex that it leads to, or nil when
// there are no more.
func (f *frontier[V, E]) advance() (*Edge[V, E], *Vertex[V, E]) {
	for f.head < len(f.queue) {
		edges := &f.queue[f.head].edges[f.dir]
		if f.next == nil {
			f.next = edges.Front()
		} else {
			f.next = edges.Next(f.next)
		}
		if f.next == nil {
			f.head++
		} else if e := f.next.Value; f.dir == forward {
			return e, e.To
		} else {
			return e, e.From
		}
	}
	return nil, nil
}

// Path returns edges that lead from one vertex to another, all of them usable.
//
// It searches from both ends, an edge at a time, and gives up when either runs
// out. So it costs no more than twice the smaller side, and a chain of waits
// takes linear time in whichever order it is built.
func (g *Graph[V, E]) Path(from, to *Vertex[V, E], usable func(*Edge[V, E]) bool) ([]*Edge[V, E], bool) {
	g.epoch++
	sides := [2]frontier[V, E]{{dir: forward, queue: []*Vertex[V, E]{from}}, {dir: backward, queue: []*Vertex[V, E]{to}}}
	from.seen[forward], to.seen[backward] = g.epoch, g.epoch
	defer func() {
		for _, side := range sides {
			for _, v := range side.queue {
				v.via[side.dir] = nil // or a lasting vertex would keep removed ones alive
			}
		}
	}()
	meeting := from
	for dir := forward; meeting.seen[forward] != g.epoch || meeting.seen[backward] != g.epoch; dir = 1 - dir {
		e, v := sides[dir].advance()
		if e == nil {
			return nil, false
		}
		if v.seen[dir] != g.epoch && usable(e) {
			v.seen[dir], v.via[dir] = g.epoch, e
			sides[dir].queue = append(sides[dir].queue, v)
			meeting = v
		}
	}
	var path []*Edge[V, E]
	for v := meeting; v != from; v = v.via[forward].From {
		path = append(path, v.via[forward])
	}
	slices.Reverse(path)
	for v := meeting; v != to; v = v.via[backward].To {
		path = append(path, v.via[backward])
	}
	return path, true
}

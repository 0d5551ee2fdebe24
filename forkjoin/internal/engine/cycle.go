package engine

import (
	"fmt"
	"slices"

	"github.com/magpie/magpie/internal/list"
)

// The directions of a search.
const (
	forward = iota
	backward
)

// A frontier is one half of a breadth-first search.
type frontier struct {
	dir   int
	queue []*vertex         // every vertex reached
	head  int               // the first whose edges have not all been followed
	next  *list.Link[*edge] // of that one; nil before its first
}

// advance returns the next edge and the vertex that it leads to, or nil when
// there are no more.
func (f *frontier) advance() (*edge, *vertex) {
	for f.head < len(f.queue) {
		edges := &f.queue[f.head].out
		if f.dir == backward {
			edges = &f.queue[f.head].in
		}
		if f.next == nil {
			f.next = edges.Front()
		} else {
			f.next = edges.Next(f.next)
		}
		if f.next == nil {
			f.head++
		} else if e := f.next.Value; f.dir == forward {
			return e, e.to
		} else {
			return e, e.from
		}
	}
	return nil, nil
}

// path returns edges that lead from one vertex to another, all of them usable.
//
// It searches from both ends, an edge at a time, and gives up when either runs
// out. So it costs no more than twice the smaller side, and a chain of waits
// takes linear time in whichever order it is built.
func (g *waitGraph) path(from, to *vertex, usable func(*edge) bool) ([]*edge, bool) {
	g.epoch++
	sides := [2]frontier{{dir: forward, queue: []*vertex{from}}, {dir: backward, queue: []*vertex{to}}}
	from.seen[forward], to.seen[backward] = g.epoch, g.epoch
	defer func() {
		for _, side := range sides {
			for _, v := range side.queue {
				v.via[side.dir] = nil // or a lasting vertex would keep finished tasks alive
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
	var path []*edge
	for v := meeting; v != from; v = v.via[forward].from {
		path = append(path, v.via[forward])
	}
	slices.Reverse(path)
	for v := meeting; v != to; v = v.via[backward].to {
		path = append(path, v.via[backward])
	}
	return path, true
}

// report describes a cycle of edges that starts at a task.
func report(cycle []*edge) *DeadlockError {
	err := &DeadlockError{reasons: make(map[int]string)}
	because := func(reason string) { err.reasons[len(err.Cycle)-1] = reason }
	for _, e := range cycle {
		switch n := e.from.node; {
		case n == nil:
			because(fmt.Sprintf("needs a worker of %q, but all are waiting, among them", e.from.group.name))
		case n.kind == endKind:
			because(n.group().endReason())
		case n.kind == allKind:
			because("waits, through All, for")
		case n.kind == branchKind && n.pc == 0 && len(err.Cycle) > 0:
			// One of the halves that Do makes of its branches.
		default:
			err.Cycle = append(err.Cycle, n.info())
		}
		switch {
		case e.kind == demandEdge && e.queued.pc == 0:
			// Not a task, but a wait for room in the queue.
		case e.kind == demandEdge:
			err.Cycle = append(err.Cycle, e.queued.info())
		case e.kind != forkEdge:
		case e.to.node.kind == branchKind:
			because("waits for its branch,")
		case e.to.node.kind == rootKind:
			because("waits for its nested run,")
		default:
			because("waits for its fork,")
		}
	}
	return err
}

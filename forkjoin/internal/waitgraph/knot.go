package waitgraph

// A Need says which of the vertices that one waits for must finish before it can.
type Need uint8

const (
	All  Need = iota
	Any       // one of them, if there are any
	None      // it will finish whatever they do
)

// Stuck returns the vertices that can never finish, of those that from waits
// for, itself included. It follows only usable edges, and its cost is that of
// the part of the graph that it reaches.
func (g *Graph[V, E]) Stuck(from *Vertex[V, E], needs func(*Vertex[V, E]) Need, usable func(*Edge[V, E]) bool) []*Vertex[V, E] {
	g.epoch++
	from.seen[forward] = g.epoch
	all := []*Vertex[V, E]{from}

	// Count what each vertex needs.
	var live []*Vertex[V, E]
	waiters := make(map[*Vertex[V, E]][]*Vertex[V, E])
	for i := 0; i < len(all); i++ {
		v := all[i]
		v.need = 0
		need := needs(v)
		for e := range v.Out() {
			if need == None {
				break
			}
			if usable(e) {
				v.need++
				waiters[e.To] = append(waiters[e.To], v)
				if e.To.seen[forward] != g.epoch {
					e.To.seen[forward] = g.epoch
					all = append(all, e.To)
				}
			}
		}
		if need == Any {
			v.need = min(v.need, 1)
		}
		if v.need == 0 {
			live = append(live, v)
		}
	}

	// Let everything finish that can.
	for i := 0; i < len(live); i++ {
		for _, v := range waiters[live[i]] {
			if v.need--; v.need == 0 {
				live = append(live, v)
			}
		}
	}
	var stuck []*Vertex[V, E]
	for _, v := range all {
		if v.need > 0 {
			stuck = append(stuck, v)
		}
	}
	return stuck
}

package waitgraph_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/magpie/magpie/forkjoin/internal/waitgraph"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A vertex carries its need, and an edge whether it is usable.
type (
	graph  = waitgraph.Graph[waitgraph.Need, bool]
	vertex = waitgraph.Vertex[waitgraph.Need, bool]
	edge   = waitgraph.Edge[waitgraph.Need, bool]
)

func needs(v *vertex) waitgraph.Need { return v.Value }
func usable(e *edge) bool            { return e.Value }

// A model is a graph, and a plain list of the edges that it should have.
type model struct {
	graph
	vertices []*vertex
	edges    []*edge
}

// eachModel calls check after every change to many small random graphs. They have
// loops and parallel edges, and each is searched again and again.
func eachModel(check func(m *model, seed uint64)) {
	for seed := range uint64(200) {
		r, m := rand.New(rand.NewPCG(seed, 0)), new(model)
		for range 1 + r.IntN(8) {
			kinds := []waitgraph.Need{waitgraph.All, waitgraph.All, waitgraph.Any, waitgraph.Any, waitgraph.None}
			m.vertices = append(m.vertices, &vertex{Value: kinds[r.IntN(len(kinds))]})
		}
		for range 24 {
			m.change(r)
			check(m, seed)
		}
	}
}

func (m *model) change(r *rand.Rand) {
	v := m.vertices[r.IntN(len(m.vertices))]
	switch n := r.IntN(12); {
	case n == 0:
		v.Isolate()
		m.edges = slices.DeleteFunc(m.edges, func(e *edge) bool { return e.From == v || e.To == v })
	case n <= 2 && len(m.edges) > 0:
		i := r.IntN(len(m.edges))
		m.edges[i].Remove()
		m.edges[i].Remove()
		m.edges = slices.Delete(m.edges, i, i+1)
	default:
		m.edges = append(m.edges, v.Connect(m.vertices[r.IntN(len(m.vertices))], r.IntN(5) > 0))
	}
}

// reachable returns the vertices that from leads to, by the edges that follow allows.
func (m *model) reachable(from *vertex, follow func(*edge) bool) map[*vertex]bool {
	reached := map[*vertex]bool{from: true}
	for range m.vertices {
		for _, e := range m.edges {
			if reached[e.From] && follow(e) {
				reached[e.To] = true
			}
		}
	}
	return reached
}

// finishing returns the vertices that can finish.
func (m *model) finishing() map[*vertex]bool {
	finished := map[*vertex]bool{}
	for range m.vertices {
		for _, v := range m.vertices {
			over, pending := false, false
			for _, e := range m.edges {
				if e.From == v && usable(e) {
					over, pending = over || finished[e.To], pending || !finished[e.To]
				}
			}
			finished[v] = !pending || v.Value == waitgraph.None || v.Value == waitgraph.Any && over
		}
	}
	return finished
}

func TestOutYieldsTheEdgesOldestFirst(t *testing.T) {
	eachModel(func(m *model, seed uint64) {
		for _, v := range m.vertices {
			want := slices.DeleteFunc(slices.Clone(m.edges), func(e *edge) bool { return e.From != v })
			require.True(t, slices.Equal(want, slices.Collect(v.Out())), "seed %d", seed)
		}
	})
}

func TestPathAgreesWithBruteForce(t *testing.T) {
	missing, longest := 0, 0
	eachModel(func(m *model, seed uint64) {
		for _, from := range m.vertices {
			reached := m.reachable(from, usable)
			for _, to := range m.vertices {
				path, ok := m.Path(from, to, usable)
				at, visited := from, []*vertex{from}
				for _, e := range path {
					if e.From != at || !usable(e) || !slices.Contains(m.edges, e) || slices.Contains(visited, e.To) {
						t.Fatalf("seed %d: the edges are no simple path", seed)
					}
					at, visited = e.To, append(visited, e.To)
				}
				if ok != reached[to] || ok && at != to {
					t.Fatalf("seed %d: found: %t, reachable: %t, arrived: %t", seed, ok, reached[to], at == to)
				}
				if longest = max(longest, len(path)); !ok {
					missing++
				}
			}
		}
	})
	assert.Positive(t, missing)
	assert.GreaterOrEqual(t, longest, 5)
}

func TestStuckAgreesWithBruteForce(t *testing.T) {
	knots, escapes := 0, 0
	eachModel(func(m *model, seed uint64) {
		finished := m.finishing()
		for _, from := range m.vertices {
			reached := m.reachable(from, func(e *edge) bool { return usable(e) && e.From.Value != waitgraph.None })
			want := slices.DeleteFunc(slices.Clone(m.vertices), func(v *vertex) bool { return !reached[v] || finished[v] })
			got := m.Stuck(from, needs, usable)
			if len(got) != len(want) || slices.ContainsFunc(want, func(v *vertex) bool { return !slices.Contains(got, v) }) {
				t.Fatalf("seed %d: got %v, want %v", seed, got, want)
			}
			if !finished[from] {
				knots++
			} else if len(want) > 0 {
				escapes++
			}
		}
	})
	assert.Positive(t, knots)
	assert.Positive(t, escapes, "no vertex could finish beside a knot that it waits for")
}

func TestCheckingAChainIsLinearInEitherOrder(t *testing.T) {
	const n = 1000
	for _, backwards := range []bool{false, true} {
		var g graph
		chain, looks := make([]vertex, n+1), 0
		for i := range n {
			if backwards {
				i = n - 1 - i
			}
			chain[i].Connect(&chain[i+1], true)
			_, cycle := g.Path(&chain[i+1], &chain[i], func(*edge) bool { looks++; return true })
			require.False(t, cycle)
		}
		assert.LessOrEqual(t, looks, 2*n)
		path, _ := g.Path(&chain[0], &chain[n], usable)
		assert.Len(t, path, n)
	}
}

func TestAMissingEndMakesNoEdge(t *testing.T) {
	var v, none *vertex = new(vertex), nil
	assert.Nil(t, none.Connect(v, true))
	e := v.Connect(none, true)
	assert.Nil(t, e)
	assert.NotPanics(t, e.Remove)
	assert.Empty(t, slices.Collect(v.Out()))
}

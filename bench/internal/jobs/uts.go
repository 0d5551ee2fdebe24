package jobs

import (
	"crypto/sha1"
	"encoding/binary"
	"math"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/forkjoin"
)

// A UTSTree is a tree of the Unbalanced Tree Search benchmark (Olivier and
// others, 2006). Each node's SHA-1 state decides how many children it has, so
// the shape cannot be foreseen, and the published counts check a scheduler
// exactly.
type UTSTree struct {
	seed     uint32
	children func(depth int32, u float64) int32 // u is uniform in [0, 1)
	Counts   utsCounts

	// stride is the cutoff for goroutines, which fork only at its multiples:
	// a binomial tree has no depth below which the work is small.
	stride int32
}

type utsCounts struct{ Nodes, leaves, depth int }

var (
	T1  = &UTSTree{19, Geometric(4, 10), utsCounts{4_130_071, 3_305_118, 10}, 5}
	T3  = &UTSTree{42, Binomial(2000, 8, 0.124875), utsCounts{4_112_897, 3_599_034, 1572}, 64}
	T3L = &UTSTree{7, Binomial(2000, 5, 0.200014), utsCounts{111_345_631, 89_076_904, 17_844}, 64}
)

// Geometric gives the nodes above maxDepth a mean of b children.
func Geometric(b float64, maxDepth int32) func(int32, float64) int32 {
	scale := math.Log(1 - 1/(1+b))
	return func(depth int32, u float64) int32 {
		if depth >= maxDepth {
			return 0
		}
		return min(100, int32(math.Log(1-u)/scale))
	}
}

// Binomial gives the root b children, and any other node m with probability q.
func Binomial(b, m int32, q float64) func(int32, float64) int32 {
	return func(depth int32, u float64) int32 {
		switch {
		case depth == 0:
			return b
		case u < q:
			return m
		}
		return 0
	}
}

// SmallUTS is a tree for tests. Nobody published its counts, so they come from
// the serial search.
func SmallUTS(children func(int32, float64) int32) *UTSTree {
	tree := &UTSTree{seed: 19, children: children, stride: 2}
	tree.Counts = tree.serial(tree.root())
	return tree
}

// UTS is the search of tree. It is guarded only as a closure, and has one cutoff.
func UTS(tree *UTSTree) Recursion[brood, utsCounts] {
	return Recursion[brood, utsCounts]{
		input: tree.root, Want: tree.Counts,
		split: tree.splitter(), serial: tree.serial, perFork: tree.goroutines(1),
		guarded: func() forms.Funcs[step[brood, utsCounts]] {
			return forms.Funcs[step[brood, utsCounts]]{forms.Closure: tree.guarded()}
		},
		cutoff: func(b brood, _ int) utsCounts { return tree.goroutines(tree.stride)(b) },
	}
}

// A brood is the children lo to hi-1 of one node. The brood that starts at
// child 0 counts the node itself.
//
// With four fields in four words, and no array, the compiler keeps it in
// registers. Copying a larger one through memory costs more than a fork does.
type brood struct {
	head, middle uint64 // with tail, the node's state in big-endian words
	tail         uint32
	place
}

type place struct{ depth, lo, hi int32 }

func (tree *UTSTree) root() brood {
	var seed [20]byte
	binary.BigEndian.PutUint32(seed[16:], tree.seed)
	return tree.node(seed[:], 0)
}

func (tree *UTSTree) child(b brood, i int32) brood {
	var msg [sha1.Size + 4]byte
	binary.BigEndian.PutUint64(msg[:], b.head)
	binary.BigEndian.PutUint64(msg[8:], b.middle)
	binary.BigEndian.PutUint32(msg[16:], b.tail)
	binary.BigEndian.PutUint32(msg[20:], uint32(i))
	return tree.node(msg[:], b.depth+1)
}

// node returns all the children of the node whose state is the hash of msg.
func (tree *UTSTree) node(msg []byte, depth int32) brood {
	state := sha1.Sum(msg)
	tail := binary.BigEndian.Uint32(state[16:])
	children := tree.children(depth, float64(tail&math.MaxInt32)/(1<<31))
	return brood{binary.BigEndian.Uint64(state[:]), binary.BigEndian.Uint64(state[8:]), tail, place{depth, 0, children}}
}

// own counts what b stands for, without its children.
func (b brood) own() utsCounts {
	switch {
	case b.lo > 0:
		return utsCounts{}
	case b.hi > 0:
		return utsCounts{Nodes: 1}
	}
	return utsCounts{Nodes: 1, leaves: 1, depth: int(b.depth)}
}

func (b brood) halves() (first, second brood) {
	first, second = b, b
	first.hi = (b.lo + b.hi) / 2
	second.lo = first.hi
	return first, second
}

func (c utsCounts) plus(d utsCounts) utsCounts {
	return utsCounts{c.Nodes + d.Nodes, c.leaves + d.leaves, max(c.depth, d.depth)}
}

func (tree *UTSTree) serial(b brood) utsCounts {
	counts := b.own()
	for i := b.lo; i < b.hi; i++ {
		counts = counts.plus(tree.serial(tree.child(b, i)))
	}
	return counts
}

// splitter returns a search in which every node, leaves included, is a branch.
// If it were inlined, the compiler would inline nothing into its closure.
//
//go:noinline
func (tree *UTSTree) splitter() (search func(*forkjoin.Task, brood) utsCounts) {
	return func(t *forkjoin.Task, b brood) utsCounts {
		var counts utsCounts
		for b.hi-b.lo == 1 {
			counts = counts.plus(b.own())
			b = tree.child(b, b.lo)
		}
		if b.hi == 0 {
			return counts.plus(b.own())
		}
		first, second := b.halves()
		x, y := forkjoin.Split(t, search, first, second)
		return counts.plus(x).plus(y)
	}
}

// guarded returns the serial search, which splits when it is asked to.
//
//go:noinline
func (tree *UTSTree) guarded() (search step[brood, utsCounts]) {
	return func(t *forkjoin.Task, b brood) utsCounts {
		if t.ShouldSplit() && b.hi-b.lo > 1 {
			first, second := b.halves()
			return utsCounts.plus(forkjoin.Split(t, search, first, second))
		}
		return tree.descend(b, func(b brood) utsCounts { return search(t, b) })
	}
}

// descend counts b, and searches each of its children in turn.
func (tree *UTSTree) descend(b brood, search func(brood) utsCounts) utsCounts {
	counts := b.own()
	for i := b.lo; i < b.hi; i++ {
		counts = counts.plus(search(tree.child(b, i)))
	}
	return counts
}

// goroutines returns a search that forks at the depths that stride divides.
func (tree *UTSTree) goroutines(stride int32) (search func(brood) utsCounts) {
	return func(b brood) utsCounts {
		if b.hi-b.lo > 1 && b.depth%stride == 0 {
			first, second := b.halves()
			x, y := goBoth(search, first, second)
			return x.plus(y)
		}
		return tree.descend(b, search)
	}
}

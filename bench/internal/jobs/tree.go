package jobs

import (
	"sync"

	"github.com/magpie/magpie/forkjoin"
)

// A treeNode has two children or none.
type treeNode struct {
	value       uint64
	left, right *treeNode
}

// Tree is the sum of a full binary tree.
func Tree(levels int) Recursion[*treeNode, uint64] {
	nodes := uint64(1)<<levels - 1
	return Recursion[*treeNode, uint64]{
		input: sync.OnceValue(func() *treeNode { return newTree(levels, 1) }),
		Want:  nodes * (nodes + 1) / 2,
		split: sumSplit, guarded: guardedSums, serial: sumSerial, perFork: sumPerFork,
		cutoff: func(n *treeNode, grain int) uint64 { return sumCutoff(n, 8-3*grain) },
	}
}

// newTree builds a full tree whose values count up from first, in preorder.
func newTree(levels int, first uint64) *treeNode {
	n := &treeNode{value: first}
	if levels > 1 {
		n.left = newTree(levels-1, first+1)
		n.right = newTree(levels-1, first+1<<(levels-1))
	}
	return n
}

func sumSplit(t *forkjoin.Task, n *treeNode) uint64 {
	if n.left == nil {
		return n.value
	}
	a, b := forkjoin.Split(t, sumSplit, n.left, n.right)
	return n.value + a + b
}

func sumSerial(n *treeNode) uint64 {
	if n.left == nil {
		return n.value
	}
	return n.value + sumSerial(n.left) + sumSerial(n.right)
}

func sumPerFork(n *treeNode) uint64 {
	if n.left == nil {
		return n.value
	}
	a, b := goBoth(sumPerFork, n.left, n.right)
	return n.value + a + b
}

// sumCutoff forks in the top levels only.
func sumCutoff(n *treeNode, levels int) uint64 {
	if levels == 0 || n.left == nil {
		return sumSerial(n)
	}
	a, b := goBoth(func(n *treeNode) uint64 { return sumCutoff(n, levels-1) }, n.left, n.right)
	return n.value + a + b
}

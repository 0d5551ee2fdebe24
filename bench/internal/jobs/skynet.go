package jobs

import "github.com/magpie/magpie/forkjoin"

// A skynetNode adds up the numbers from first, one for each of its leaves.
type skynetNode struct{ first, leaves int64 }

func (n skynetNode) child(i int) skynetNode {
	return skynetNode{n.first + int64(i)*n.leaves/10, n.leaves / 10}
}

// Skynet is the sum over a tree with ten children to a node.
func Skynet(leaves int64) Recursion[skynetNode, int64] {
	return Recursion[skynetNode, int64]{
		input:   Given(skynetNode{0, leaves}),
		Want:    leaves * (leaves - 1) / 2,
		split:   skynetSplit,
		guarded: guardedSkynets,
		serial:  skynetSerial,
		perFork: func(n skynetNode) int64 { return skynetGo(n, 1) },
		cutoff:  func(n skynetNode, grain int) int64 { return skynetGo(n, leaves/[]int64{1000, 100, 10}[grain+1]) },
	}
}

// skynetSplit makes each of a node's ten children a branch of its own.
func skynetSplit(t *forkjoin.Task, n skynetNode) int64 {
	if n.leaves == 1 {
		return n.first
	}
	return skynetChildren(t, skynetSiblings{n, 0, 10})
}

// skynetSiblings is the children of parent from lo up to hi.
type skynetSiblings struct {
	parent skynetNode
	lo, hi int
}

func skynetChildren(t *forkjoin.Task, s skynetSiblings) int64 {
	if s.hi-s.lo == 1 {
		return skynetSplit(t, s.parent.child(s.lo))
	}
	mid := (s.lo + s.hi) / 2
	a, b := forkjoin.Split(t, skynetChildren, skynetSiblings{s.parent, s.lo, mid}, skynetSiblings{s.parent, mid, s.hi})
	return a + b
}

func skynetSerial(n skynetNode) (sum int64) {
	if n.leaves == 1 {
		return n.first
	}
	for i := range 10 {
		sum += skynetSerial(n.child(i))
	}
	return sum
}

// skynetGo gives a goroutine to each child of a node with more than cutoff leaves.
func skynetGo(n skynetNode, cutoff int64) (sum int64) {
	if n.leaves <= cutoff {
		return skynetSerial(n)
	}
	sums := make(chan int64, 10)
	for i := range 10 {
		go func() { sums <- skynetGo(n.child(i), cutoff) }()
	}
	for range 10 {
		sum += <-sums
	}
	return sum
}

package main

import (
	"context"
	"fmt"
	"sync"

	"github.com/magpie/magpie/forkjoin"
)

func init() {
	register(suite{
		name:  "recursive",
		about: "recursions that divide more than two ways",
		workloads: func(small bool) []workload {
			side, leaves := size(small, 512, 64), size[int64](small, 1_000_000, 1000)
			return []workload{
				{name: "matmul", about: fmt.Sprintf("two %d×%d matrices, by quadrants", side, side), contenders: matmulContenders(side)},
				{name: "skynet", about: fmt.Sprintf("%d leaves, fan-out 10", leaves), contenders: skynetJob(leaves).contenders()},
			}
		},
	})
}

// A skynetNode adds up the numbers from first, one for each of its leaves.
type skynetNode struct{ first, leaves int64 }

func (n skynetNode) child(i int) skynetNode {
	return skynetNode{n.first + int64(i)*n.leaves/10, n.leaves / 10}
}

func skynetJob(leaves int64) recursion[skynetNode, int64] {
	return recursion[skynetNode, int64]{
		input:   given(skynetNode{0, leaves}),
		want:    leaves * (leaves - 1) / 2,
		split:   skynetSplit,
		serial:  skynetSerial,
		perFork: func(n skynetNode) int64 { return skynetGo(n, 1) },
		cutoff:  func(n skynetNode) int64 { return skynetGo(n, leaves/100) },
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

// A product is the step c += a×b on square blocks of three matrices. Each slice
// starts at its block's corner.
type product struct {
	c, a, b      []float64
	side, stride int
}

// matmulLeaf is the side of a block that is multiplied directly. Three such
// blocks fit in a first-level cache.
const matmulLeaf = 32

// quadrant returns term k, of two, of quadrant q, of four, of p's result.
func (p product) quadrant(q, k int) product {
	h, i, j := p.side/2, q/2, q%2
	at := func(row, col int) int { return (row*p.stride + col) * h }
	return product{p.c[at(i, j):], p.a[at(i, k):], p.b[at(k, j):], h, p.stride}
}

// multiply is one piece of machine code for every contender. Inlined copies
// differ in alignment, and by up to a factor of two in time.
//
//go:noinline
func (p product) multiply() {
	for i := range p.side {
		c := p.c[i*p.stride:][:p.side]
		for k, a := range p.a[i*p.stride:][:p.side] {
			for j, b := range p.b[k*p.stride:][:len(c)] {
				c[j] += a * b
			}
		}
	}
}

func matmulSplit(t *forkjoin.Task, p product) {
	if p.side <= matmulLeaf {
		p.multiply()
		return
	}
	quadrant := func(q int) func(*forkjoin.Task) {
		return func(t *forkjoin.Task) {
			matmulSplit(t, p.quadrant(q, 0))
			matmulSplit(t, p.quadrant(q, 1))
		}
	}
	forkjoin.Do(t, quadrant(0), quadrant(1), quadrant(2), quadrant(3))
}

func matmulSerial(p product) {
	if p.side <= matmulLeaf {
		p.multiply()
		return
	}
	for i := range 8 {
		matmulSerial(p.quadrant(i/2, i%2))
	}
}

func matmulGo(p product) {
	if p.side <= matmulLeaf {
		p.multiply()
		return
	}
	var wg sync.WaitGroup
	for q := range 4 {
		wg.Go(func() {
			matmulGo(p.quadrant(q, 0))
			matmulGo(p.quadrant(q, 1))
		})
	}
	wg.Wait()
}

func matmulContenders(side int) []contender {
	// Entries are small integers, so sums are exact in any order.
	input := sync.OnceValue(func() product {
		entries := make([]float64, 2*side*side)
		for i, r := range splitmix64(len(entries)) {
			entries[i] = float64(r % 16)
		}
		return product{a: entries[:side*side], b: entries[side*side:], side: side, stride: side}
	})
	want := sync.OnceValue(func() []float64 {
		p := input()
		p.c = make([]float64, side*side)
		p.multiply()
		return p.c
	})
	measure := func(multiply func(product) error) sample {
		p := input()
		p.c = make([]float64, side*side)
		return func() (ns float64, err error) {
			clear(p.c)
			ns = stopwatch(func() { err = multiply(p) })
			for i := 0; i < len(p.c) && err == nil; i++ {
				err = expect(p.c[i], want()[i])
			}
			return ns, err
		}
	}
	return []contender{
		onPool("magpie", func(pool *forkjoin.Pool) sample {
			return measure(func(p product) error {
				return pool.Do(context.Background(), func(t *forkjoin.Task) error { matmulSplit(t, p); return nil })
			})
		}),
		seriallyAs(serialGo, func() sample { return measure(func(p product) error { matmulSerial(p); return nil }) }),
		{name: perFork, start: func(e *env) (sample, error) {
			return e.limited(measure(func(p product) error { matmulGo(p); return nil })), nil
		}},
	}
}

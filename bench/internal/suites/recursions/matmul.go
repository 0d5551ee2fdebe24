package recursions

import (
	"context"
	"fmt"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
)

func Wide() harness.Suite {
	return harness.Suite{
		Name:  "recursive",
		About: "recursions that divide more than two ways",
		Workloads: func(scale harness.Scale) []harness.Workload {
			side, leaves := harness.PublishedSize(scale, 2048, 512, 64), harness.PublishedSize[int64](scale, 100_000_000, 1_000_000, 1000)
			return []harness.Workload{
				{Name: "matmul", About: fmt.Sprintf("two %d×%d matrices, by quadrants", side, side), Contenders: matmulContenders(side)},
				{Name: "skynet", About: fmt.Sprintf("%d leaves, fan-out 10", leaves), Contenders: jobs.Skynet(leaves).Contenders(scale)},
			}
		},
	}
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

func matmulContenders(side int) []harness.Contender {
	// Entries are small integers, so sums are exact in any order.
	input := sync.OnceValue(func() product {
		entries := make([]float64, 2*side*side)
		for i, r := range jobs.Random(len(entries)) {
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
	measure := func(multiply func(product) error) harness.Sample {
		p := input()
		p.c = make([]float64, side*side)
		return func() (ns float64, err error) {
			clear(p.c)
			ns = harness.Stopwatch(func() { err = multiply(p) })
			for i := 0; i < len(p.c) && err == nil; i++ {
				err = harness.Expect(p.c[i], want()[i])
			}
			return ns, err
		}
	}
	return []harness.Contender{
		harness.OnPool("magpie", func(pool *forkjoin.Pool) harness.Sample {
			return measure(func(p product) error {
				return pool.Do(context.Background(), func(t *forkjoin.Task) error { matmulSplit(t, p); return nil })
			})
		}),
		harness.Serial(jobs.SerialGo, func() harness.Sample { return measure(func(p product) error { matmulSerial(p); return nil }) }),
		{Name: jobs.PerFork, Start: func(e *harness.Env) (harness.Sample, error) {
			return e.Limited(measure(func(p product) error { matmulGo(p); return nil })), nil
		}},
	}
}

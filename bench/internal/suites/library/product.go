package library

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/parallel"
)

var productRoutine = routine{"product", "a blocked product of matrices of order %d", newProduct, [...]int{10, 24, 48, 104, 224}}

// A product is c = a b, for square matrices in row order, one block of c at a time.
type product struct {
	n       int
	a, b, c []float64
}

// The rows and columns of a block, and how many terms of its sums are added in one pass.
const blockRows, blockColumns, blockDepth = 8, 64, 64

func newProduct(n int) problem {
	p := &product{n, make([]float64, n*n), make([]float64, n*n), make([]float64, n*n)}
	for i := range p.a {
		p.a[i], p.b[i] = float64(i%13), float64(i%11)
	}
	return p
}

func (p *product) across() int { return (p.n + blockColumns - 1) / blockColumns }
func (p *product) blocks() int { return (p.n + blockRows - 1) / blockRows * p.across() }

func (p *product) block(index int) {
	n, top, left := p.n, index/p.across()*blockRows, index%p.across()*blockColumns
	width := min(blockColumns, n-left)
	for first := 0; first < n; first += blockDepth {
		for i := top; i < min(top+blockRows, n); i++ {
			c := p.c[i*n+left:][:width]
			if first == 0 {
				clear(c)
			}
			for k := first; k < min(first+blockDepth, n); k++ {
				a, b := p.a[i*n+k], p.b[k*n+left:][:width]
				for j := range c {
					c[j] += a * b[j]
				}
			}
		}
	}
}

func (p *product) serial() {
	for i := range p.blocks() {
		p.block(i)
	}
}

// goroutines takes blocks from a counter, since those at the edges are smaller.
func (p *product) goroutines() {
	var next atomic.Int64
	blocks := p.blocks()
	together(min(blocks, runtime.GOMAXPROCS(0)), func(int) {
		for i := int(next.Add(1)); i <= blocks; i = int(next.Add(1)) {
			p.block(i - 1)
		}
	})
}

func (p *product) magpie() {
	must(parallel.For(context.Background(), p.blocks(), func(i int) error { p.block(i); return nil }))
}

func (p *product) take() (digest uint64) {
	for _, v := range p.c {
		digest = mix(digest, math.Float64bits(v))
	}
	clear(p.c)
	return digest
}

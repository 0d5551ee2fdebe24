package library

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel"
)

var blurRoutine = routine{"blur", "a blur of %d pixels square", newBlur, [...]int{20, 64, 200, 640, 2000}}

// A blur is a 3×3 binomial filter over a grey image, whose edge is repeated. Each row is
// filtered down into a scratch row, and then across.
type blur struct {
	side    int
	in, out []uint8
}

func newBlur(side int) problem {
	b := &blur{side, make([]uint8, side*side), make([]uint8, side*side)}
	for i := range b.in {
		b.in[i] = uint8(i * i >> 3)
	}
	return b
}

func (b *blur) newScratch() []uint16 { return make([]uint16, b.side+2) }

func (b *blur) rows(scratch []uint16, lo, hi int) {
	n := b.side
	for y := lo; y < hi; y++ {
		above, row, below := b.in[max(y-1, 0)*n:][:n], b.in[y*n:][:n], b.in[min(y+1, n-1)*n:][:n]
		for x := range row {
			scratch[x+1] = uint16(above[x]) + 2*uint16(row[x]) + uint16(below[x])
		}
		scratch[0], scratch[n+1] = scratch[1], scratch[n]
		out := b.out[y*n:][:n]
		for x := range out {
			out[x] = uint8((scratch[x] + 2*scratch[x+1] + scratch[x+2] + 8) / 16)
		}
	}
}

func (b *blur) serial() { b.rows(b.newScratch(), 0, b.side) }

func (b *blur) goroutines() {
	inShares(b.side, func(lo, hi int) { b.rows(b.newScratch(), lo, hi) })
}

func (b *blur) magpie() {
	_, err := parallel.RangeWith(context.Background(), b.side, b.newScratch, func(scratch []uint16, lo, hi int) error {
		b.rows(scratch, lo, hi)
		return nil
	})
	must(err)
}

func (b *blur) take() (digest uint64) {
	for _, v := range b.out {
		digest = mix(digest, uint64(v))
	}
	clear(b.out)
	return digest
}

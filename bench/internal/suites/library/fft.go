package library

import (
	"context"
	"math"
	"math/bits"
	"math/cmplx"
	"runtime"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
)

var fftSizes = [...]int{1 << 6, 1 << 9, 1 << 12, 1 << 15, 1 << 18}

var fftRoutine = routine{"fft", "an FFT of %d points", func(n int) problem { return newFFT(n) }, fftSizes}

// An fft is a radix-2 transform by decimation in time, from in to out.
type fft struct{ in, out, roots []complex128 }

func newFFT(n int) *fft {
	f := &fft{make([]complex128, n), make([]complex128, n), make([]complex128, n/2)}
	for i := range f.in {
		f.in[i] = complex(float64(i*i%31), float64(i%7))
	}
	for k := range f.roots {
		f.roots[k] = cmplx.Rect(1, -2*math.Pi*float64(k)/float64(n))
	}
	return f
}

// A part is the transform of n points of in, from the index from, into out at to.
type part struct {
	*fft
	from, to, n int
}

func (f *fft) whole() part { return part{fft: f, n: len(f.in)} }
func (p part) stride() int { return len(p.in) >> bits.TrailingZeros(uint(p.n)) }

func (p part) halves() (even, odd part) {
	return part{p.fft, p.from, p.to, p.n / 2}, part{p.fft, p.from + p.stride(), p.to + p.n/2, p.n / 2}
}

// butterflies does some of the n/2 steps that combine the halves.
func (p part) butterflies(lo, hi int) {
	even, odd, roots, stride := p.out[p.to:], p.out[p.to+p.n/2:], p.roots, p.stride()
	for k := lo; k < hi; k++ {
		e, o := even[k], odd[k]*roots[k*stride]
		even[k], odd[k] = e+o, e-o
	}
}

func (p part) pair() {
	a, b := p.in[p.from], p.in[p.from+p.stride()]
	p.out[p.to], p.out[p.to+1] = a+b, a-b
}

func (p part) transform() {
	if p.n == 2 {
		p.pair()
		return
	}
	even, odd := p.halves()
	even.transform()
	odd.transform()
	p.butterflies(0, p.n/2)
}

func (f *fft) serial() { f.whole().transform() }

// fan gives the halves goroutines until there are as many as ways, and leaves the
// butterflies above those to combine.
func (p part) fan(ways int, combine func(part)) {
	if ways <= 1 || p.n == 2 {
		p.transform()
		return
	}
	var halves [2]part
	halves[0], halves[1] = p.halves()
	together(2, func(i int) { halves[i].fan((ways+1)/2, combine) })
	combine(p)
}

// sharedFrom is the fewest points whose butterflies repay goroutines.
const sharedFrom = 1 << 16

func (f *fft) goroutines() {
	f.whole().fan(runtime.GOMAXPROCS(0), func(p part) {
		if p.n < sharedFrom {
			p.butterflies(0, p.n/2)
		} else {
			inShares(p.n/2, p.butterflies)
		}
	})
}

func (p part) loop(ctx context.Context) {
	must(parallel.Range(ctx, p.n/2, func(lo, hi int) error { p.butterflies(lo, hi); return nil }))
}

func split(t *forkjoin.Task, p part) {
	if p.n == 2 {
		p.pair()
		return
	}
	if even, odd := p.halves(); t.ShouldSplit() {
		forkjoin.SplitDo(t, split, even, odd)
	} else {
		split(t, even)
		split(t, odd)
	}
	if p.n < sharedFrom {
		p.butterflies(0, p.n/2)
	} else {
		p.loop(t.Context())
	}
}

func (f *fft) magpie() {
	_, err := forkjoin.Run(context.Background(), nil, func(t *forkjoin.Task) (struct{}, error) {
		split(t, f.whole())
		return struct{}{}, nil
	})
	must(err)
}

func (f *fft) take() (digest uint64) {
	for _, z := range f.out {
		digest = mix(mix(digest, math.Float64bits(real(z))), math.Float64bits(imag(z)))
	}
	clear(f.out)
	return digest
}

var nestedRoutine = routine{
	"nested", "an FFT of %d points that recurses by goroutines, with loops for its butterflies",
	func(n int) problem { return nested{newFFT(n)} }, fftSizes,
}

// A nested is an fft that keeps its own recursion, and takes only its loops from magpie.
type nested struct{ *fft }

// fanFrom is the fewest points whose halves repay a goroutine.
const fanFrom = 1 << 12

func (f nested) magpie() {
	ways := min(2*runtime.GOMAXPROCS(0), 2*len(f.in)/fanFrom)
	if p := f.whole(); ways > 1 {
		p.fan(ways, func(p part) { p.loop(context.Background()) })
	} else {
		even, odd := p.halves()
		even.transform()
		odd.transform()
		p.loop(context.Background())
	}
}

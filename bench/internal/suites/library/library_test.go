package library

import (
	"math"
	"math/cmplx"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The contenders check each other, so these check what they share.

func TestFFTAgreesWithTheDefinition(t *testing.T) {
	const n = 32
	f := newFFT(n)
	f.serial()
	for k, got := range f.out {
		for j, x := range f.in {
			got -= x * cmplx.Rect(1, -2*math.Pi*float64(j*k)/n)
		}
		assert.Less(t, cmplx.Abs(got), 1e-9, "frequency %d", k)
	}
}

func TestBlurSpreadsAPoint(t *testing.T) {
	b := &blur{3, []uint8{4: 160, 8: 0}, make([]uint8, 9)}
	b.serial()
	assert.Equal(t, []uint8{10, 20, 10, 20, 40, 20, 10, 20, 10}, b.out)
}

func TestProductAgreesWithTheDefinition(t *testing.T) {
	const n = blockColumns + 3
	p, want := newProduct(n).(*product), make([]float64, n*n)
	p.serial()
	for i := range want {
		for k := range n {
			want[i] += p.a[i/n*n+k] * p.b[k*n+i%n]
		}
	}
	assert.Equal(t, want, p.c)
}

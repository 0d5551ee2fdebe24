// Package heat spreads heat over a square plate, with a five-point stencil.
package heat

// An Input is the side of the plate, without its fixed border, and the steps to take.
type Input struct{ Side, Steps int }

// A plate holds the temperatures after the last even step and the last odd one.
type plate struct {
	width int
	cells [2][]float64
}

func newPlate(side int) *plate {
	p := &plate{width: side + 2}
	for i := range p.cells {
		p.cells[i] = make([]float64, p.width*p.width)
		for at := range p.cells[i] {
			p.cells[i][at] = float64(20 + at*at%61)
		}
	}
	return p
}

func (p *plate) after(steps int) []float64 { return p.cells[steps%2] }

// advance does one step for the rows from lo up to hi. Every program must run one
// copy of it, since inlined copies differ in speed.
//
//go:noinline
func (p *plate) advance(step, lo, hi int) {
	from, to, w := p.after(step), p.after(step+1), p.width
	for at := (lo+1)*w + 1; at < (hi+1)*w; at += w {
		out := to[at : at+w-2]
		up, down := from[at-w:][:len(out)], from[at+w:][:len(out)]
		left, right := from[at-1:][:len(out)], from[at+1:][:len(out)]
		for x, here := range from[at:][:len(out)] {
			out[x] = 0.2 * (here + (up[x] + down[x]) + (left[x] + right[x]))
		}
	}
}

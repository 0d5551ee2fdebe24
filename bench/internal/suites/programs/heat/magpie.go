package heat

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel"
)

func Magpie(ctx context.Context, in Input) (_ []float64, err error) {
	p := newPlate(in.Side)
	for step := 0; step < in.Steps && err == nil; step++ {
		err = parallel.Range(ctx, in.Side, func(lo, hi int) error {
			p.advance(step, lo, hi)
			return nil
		})
	}
	return p.after(in.Steps), err
}

package heat

import (
	"runtime"
	"sync"
)

// cellsEach is the fewest cells that repay a goroutine.
const cellsEach = 32768

func Goroutines(in Input) ([]float64, error) {
	workers := min(runtime.GOMAXPROCS(0), in.Side*in.Side/cellsEach)
	if workers < 2 {
		return Serial(in)
	}
	p := newPlate(in.Side)
	for step := range in.Steps {
		var wg sync.WaitGroup
		for w := range workers {
			wg.Go(func() { p.advance(step, in.Side*w/workers, in.Side*(w+1)/workers) })
		}
		wg.Wait()
	}
	return p.after(in.Steps), nil
}

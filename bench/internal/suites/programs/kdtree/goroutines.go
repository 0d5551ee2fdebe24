package kdtree

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	cutoff = 8192 // points in a subtree that is built serially
	chunk  = 256  // queries taken at a time
)

func Goroutines(in Input) ([]float64, error) {
	root := tree{points: in.Points}
	buildWithGoroutines(root)
	distances := make([]float64, len(in.Queries))
	var next atomic.Int64
	var wg sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		wg.Go(func() {
			for lo := int(next.Add(chunk)) - chunk; lo < len(distances); lo = int(next.Add(chunk)) - chunk {
				for i := lo; i < min(lo+chunk, len(distances)); i++ {
					distances[i] = root.nearest(in.Queries[i])
				}
			}
		})
	}
	wg.Wait()
	return distances, nil
}

func buildWithGoroutines(t tree) {
	if len(t.points) <= cutoff {
		buildSerially(t)
		return
	}
	left, right := t.divide()
	var wg sync.WaitGroup
	wg.Go(func() { buildWithGoroutines(left) })
	buildWithGoroutines(right)
	wg.Wait()
}

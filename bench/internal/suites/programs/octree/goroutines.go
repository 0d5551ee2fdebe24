package octree

import "sync"

const cutoff = 4096 // points in a cell that is built serially

func Goroutines(points []Point) (*Cell, error) {
	root := newRoot(points)
	var wg sync.WaitGroup
	buildWithGoroutines(&wg, root)
	wg.Wait()
	return root, nil
}

func buildWithGoroutines(wg *sync.WaitGroup, c *Cell) {
	if len(c.points) <= cutoff {
		buildSerially(c)
	} else if c.divide() {
		for i := range c.children {
			wg.Go(func() { buildWithGoroutines(wg, &c.children[i]) })
		}
	}
}

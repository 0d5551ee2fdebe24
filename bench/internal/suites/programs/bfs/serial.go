package bfs

func Serial(g *Graph) ([]int32, error) {
	levels := make([]int32, g.size())
	levels[0] = 1
	var next []int32
	for frontier, level := []int32{0}, int32(2); len(frontier) > 0; level++ {
		frontier, next = expandSerially(g, levels, frontier, next[:0], level), frontier
	}
	return levels, nil
}

func expandSerially(g *Graph, levels, frontier, next []int32, level int32) []int32 {
	for _, v := range frontier {
		for _, w := range g.neighbours(v) {
			if levels[w] == 0 {
				levels[w] = level
				next = append(next, w)
			}
		}
	}
	return next
}

package octree

func Serial(points []Point) (*Cell, error) {
	root := newRoot(points)
	buildSerially(root)
	return root, nil
}

func buildSerially(c *Cell) {
	if c.divide() {
		for i := range c.children {
			buildSerially(&c.children[i])
		}
	}
}

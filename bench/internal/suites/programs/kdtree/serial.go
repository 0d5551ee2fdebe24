package kdtree

func Serial(in Input) ([]float64, error) {
	root := tree{points: in.Points}
	buildSerially(root)
	distances := make([]float64, len(in.Queries))
	for i, q := range in.Queries {
		distances[i] = root.nearest(q)
	}
	return distances, nil
}

func buildSerially(t tree) {
	if !t.isLeaf() {
		left, right := t.divide()
		buildSerially(left)
		buildSerially(right)
	}
}

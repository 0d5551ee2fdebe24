package heat

func Serial(in Input) ([]float64, error) {
	p := newPlate(in.Side)
	for step := range in.Steps {
		p.advance(step, 0, in.Side)
	}
	return p.after(in.Steps), nil
}

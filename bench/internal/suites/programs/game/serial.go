package game

import "context"

func Serial(in Input) (values []int, err error) {
	for _, p := range in.positions {
		values = append(values, search(context.Background(), p, in.depth, -win, win))
	}
	return values, nil
}

package game

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel"
)

func Magpie(ctx context.Context, in Input) (values []int, err error) {
	values = make([]int, len(in.positions))
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = split(ctx, in.positions[i], in.depth, -win, win)
	}
	return values, err
}

func split(ctx context.Context, p position, depth, alpha, beta int) (int, error) {
	if value, ok := p.settled(depth); ok {
		return value, nil
	}
	moves := p.moves(new([columns]position))
	first, err := split(ctx, moves[0], depth-1, -beta, -alpha)
	b := newBound(max(alpha, -first))
	if err == nil && b.get() < beta {
		_, _, err = parallel.Find(ctx, len(moves)-1, func(ctx context.Context, i int) (int, bool, error) {
			return i, b.try(ctx, moves[i+1], depth, beta), nil
		})
	}
	return b.get(), err
}

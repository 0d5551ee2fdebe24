package game

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// cutoff is the greatest depth that is searched serially.
const cutoff = 4

func Goroutines(in Input) (values []int, err error) {
	for _, p := range in.positions {
		values = append(values, splitWithGoroutines(p, in.depth, -win, win))
	}
	return values, nil
}

func splitWithGoroutines(p position, depth, alpha, beta int) int {
	if _, ok := p.settled(depth); ok || depth <= cutoff {
		return search(context.Background(), p, depth, alpha, beta)
	}
	moves := p.moves(new([columns]position))
	b := newBound(max(alpha, -splitWithGoroutines(moves[0], depth-1, -beta, -alpha)))
	if b.get() >= beta {
		return b.get()
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var taken atomic.Int64
	var wg sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(moves)-1) {
		wg.Go(func() {
			for i := int(taken.Add(1)); i < len(moves) && ctx.Err() == nil; i = int(taken.Add(1)) {
				if b.try(ctx, moves[i], depth, beta) {
					cancel()
				}
			}
		})
	}
	wg.Wait()
	return b.get()
}

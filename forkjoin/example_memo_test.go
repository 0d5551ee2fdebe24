package forkjoin_test

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/forkjoin"
)

func ExampleMemo() {
	// The number of paths across a grid, each cell of which is computed once.
	type cell struct{ row, column int }
	var paths *forkjoin.Memo[cell, int]
	paths = forkjoin.NewMemo(func(t *forkjoin.Task, c cell) (int, error) {
		if c.row == 0 || c.column == 0 {
			return 1, nil
		}
		n, err := paths.GetAll(t, cell{c.row - 1, c.column}, cell{c.row, c.column - 1})
		return n[0] + n[1], err
	})
	fmt.Println(forkjoin.Run(context.Background(), nil, func(t *forkjoin.Task) (int, error) {
		return paths.Get(t, cell{16, 16})
	}))
	// Output: 601080390 <nil>
}

func ExampleSplitN() {
	squares := make([]int, 5)
	_, err := forkjoin.Run(context.Background(), nil, func(t *forkjoin.Task) (int, error) {
		forkjoin.SplitN(t, len(squares), func(_ *forkjoin.Task, i int) { squares[i] = i * i })
		return 0, nil
	})
	fmt.Println(squares, err)
	// Output: [0 1 4 9 16] <nil>
}

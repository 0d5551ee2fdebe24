package growth

import (
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
)

// In each of these graphs, every key leads to key 0.
var graphOperations = []operation{
	memoised("chain", 20_000, func(key, _ int) []int { return []int{key - 1} }),
	memoised("ladder", 5000, func(key, _ int) []int { return []int{key - 1, max(key-2, 0)} }),
	memoised("layers", 5000, func(key, _ int) []int {
		const width = 20
		below := key - key%width - width
		return []int{max(below+key%width, 0), max(below+(key+1)%width, 0), max(below+key*7%width, 0)}
	}),
	memoised("fan", 5000, func(key, n int) (deps []int) {
		if key < n {
			return []int{0}
		}
		for k := range n {
			deps = append(deps, k)
		}
		return deps
	}),
	{name: "Memo, keys kept", n: 5000, run: func(t *trial, n int) error {
		m := forkjoin.NewMemo(func(_ *forkjoin.Task, key int) (int, error) { return key, nil })
		return harness.RunExpecting(t.ctx, nil, n-1, func(task *forkjoin.Task) (int, error) {
			for key := range n {
				if _, err := m.Get(task, key); err != nil {
					return 0, err
				}
			}
			t.peak()
			return m.Get(task, n-1)
		})
	}},
}

// memoised asks for key n of a graph. It is weighed at key 0, where the recursion is deepest.
func memoised(shape string, n int, needs func(key, n int) []int) operation {
	return operation{name: "Memo, " + shape, n: n, run: func(t *trial, n int) error {
		var m *forkjoin.Memo[int, int]
		m = forkjoin.NewMemo(func(task *forkjoin.Task, key int) (int, error) {
			if key == 0 {
				t.peak()
				return 1, nil
			}
			values, err := m.GetAll(task, needs(key, n)...)
			return values[0], err
		})
		return harness.RunExpecting(t.ctx, nil, 1, func(task *forkjoin.Task) (int, error) { return m.Get(task, n) })
	}}
}

package parallel_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/parallel"
)

// A limit of 1 makes the calls one at a time, so they need no lock.
func ExampleWithLimit() {
	ctx := parallel.WithLimit(context.Background(), 1)
	total := 0
	err := parallel.For(ctx, 100, func(i int) error {
		total += i
		return nil
	})
	fmt.Println(total, err)
	// Output: 4950 <nil>
}

// Each state is a histogram, and they are added up afterwards.
func ExampleRangeWith() {
	text := "one for sorrow, two for joy"
	histograms, err := parallel.RangeWith(context.Background(), len(text),
		func() *[256]int { return new([256]int) },
		func(counts *[256]int, lo, hi int) error {
			for i := lo; i < hi; i++ {
				counts[text[i]]++
			}
			return nil
		})
	total := 0
	for _, counts := range histograms {
		total += counts['o']
	}
	fmt.Println(total, err)
	// Output: 7 <nil>
}

func ExampleReduceRange() {
	x, y := []float64{1, 2, 3}, []float64{4, 5, 6}
	dot, err := parallel.ReduceRange(context.Background(), len(x),
		func(lo, hi int) (sum float64) {
			for i := lo; i < hi; i++ {
				sum += x[i] * y[i]
			}
			return sum
		},
		func(a, b float64) float64 { return a + b })
	fmt.Println(dot, err)
	// Output: 32 <nil>
}

func ExampleFlatMap() {
	lines := []string{"one for sorrow", "", "two for joy"}
	words, err := parallel.FlatMap(context.Background(), lines, func(dst []string, line string) ([]string, error) {
		return append(dst, strings.Fields(line)...), nil
	})
	fmt.Printf("%q %v\n", words, err)
	// Output: ["one" "for" "sorrow" "two" "for" "joy"] <nil>
}

func ExampleFind() {
	const square = 1522756
	root, ok, err := parallel.Find(context.Background(), 10_000, func(_ context.Context, i int) (int, bool, error) {
		return i, i*i == square, nil
	})
	fmt.Println(root, ok, err)
	// Output: 1234 true <nil>
}

// A walk of a graph marks each vertex, so that it is added once.
func ExampleWalk() {
	edges := [][]int{0: {1, 2}, 1: {2}, 2: {0}, 3: {0}}
	seen := make([]atomic.Bool, len(edges))
	seen[0].Store(true)
	err := parallel.Walk(context.Background(), []int{0}, func(v int, add func(int)) error {
		for _, w := range edges[v] {
			if !seen[w].Swap(true) {
				add(w)
			}
		}
		return nil
	})
	fmt.Println(seen[2].Load(), seen[3].Load(), err)
	// Output: true false <nil>
}

func ExamplePipe() {
	fields := func(yield func(string, error) bool) {
		for f := range strings.FieldsSeq("1 2 three 4") {
			if !yield(f, nil) {
				return
			}
		}
	}
	err := parallel.Pipe(context.Background(), fields,
		func(_ context.Context, f string) (int, error) { return strconv.Atoi(f) },
		func(n int) error {
			_, err := fmt.Println(n)
			return err
		})
	fmt.Println(err)
	// Output:
	// 1
	// 2
	// strconv.Atoi: parsing "three": invalid syntax
}

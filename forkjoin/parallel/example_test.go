package parallel_test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// The context chooses the pool.
func Example_pool() {
	pool, err := forkjoin.New(forkjoin.Config{Workers: 2})
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	s := []int{3, 1, 2}
	err = parallel.Sort(forkjoin.WithPool(context.Background(), pool), s)
	fmt.Println(s, err)
	// Output: [1 2 3] <nil>
}

func ExampleFor() {
	ctx := context.Background()
	var table [3][4]int
	err := parallel.For(ctx, len(table), func(i int) error {
		return parallel.For(ctx, len(table[i]), func(j int) error {
			table[i][j] = (i + 1) * (j + 1)
			return nil
		})
	})
	fmt.Println(table, err)
	// Output: [[1 2 3 4] [2 4 6 8] [3 6 9 12]] <nil>
}

// The first error ends the context that the other calls were given.
func ExampleForEach() {
	err := parallel.ForEach(context.Background(), []string{"12", "x", "7"}, func(ctx context.Context, s string) error {
		n, err := strconv.Atoi(s)
		if err != nil {
			return err
		}
		return parallel.For(ctx, n, func(int) error { return nil }) // stops if another fails
	})
	fmt.Println(err)
	// Output: strconv.Atoi: parsing "x": invalid syntax
}

func ExampleRange() {
	x, y := []float64{1, 2, 3}, []float64{10, 20, 30}
	err := parallel.Range(context.Background(), len(x), func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			y[i] += 2 * x[i]
		}
		return nil
	})
	fmt.Println(y, err)
	// Output: [12 24 36] <nil>
}

func ExampleMap() {
	ctx := context.Background()
	fmt.Println(parallel.Map(ctx, []string{"1", "2", "3"}, strconv.Atoi))
	fmt.Println(parallel.Map(ctx, []string{"1", "two"}, strconv.Atoi))
	// Output:
	// [1 2 3] <nil>
	// [] strconv.Atoi: parsing "two": invalid syntax
}

func ExampleFilter() {
	birds := []string{"magpie", "jay", "jackdaw", "rook"}
	fmt.Println(parallel.Filter(context.Background(), birds, func(b string) bool { return len(b) > 4 }))
	// Output: [magpie jackdaw] <nil>
}

func ExampleReduce() {
	letters := func(words []string) (n int) {
		for _, w := range words {
			n += len(w)
		}
		return n
	}
	words := strings.Fields("one for sorrow two for joy")
	fmt.Println(parallel.Reduce(context.Background(), words, letters, func(a, b int) int { return a + b }))
	// Output: 21 <nil>
}

func ExampleScan() {
	s := []int{3, 1, 4, 1, 5}
	err := parallel.Scan(context.Background(), s, func(a, b int) int { return a + b })
	fmt.Println(s, err)
	// Output: [3 4 8 9 14] <nil>
}

func ExampleIndexFunc() {
	fmt.Println(parallel.IndexFunc(context.Background(), []int{5, 3, -2, 8, -7}, func(x int) bool { return x < 0 }))
	// Output: 2 <nil>
}

func ExampleSort() {
	birds := []string{"rook", "jay", "magpie"}
	err := parallel.Sort(context.Background(), birds)
	fmt.Println(birds, err)
	// Output: [jay magpie rook] <nil>
}

func ExampleSortFunc() {
	s := []int{2, 3, 1}
	err := parallel.SortFunc(context.Background(), s, func(a, b int) int { return cmp.Compare(b, a) })
	fmt.Println(s, err)
	// Output: [3 2 1] <nil>
}

func ExampleSortStableFunc() {
	birds := []string{"rook", "magpie", "crow", "jay"}
	err := parallel.SortStableFunc(context.Background(), birds, func(a, b string) int { return len(a) - len(b) })
	fmt.Println(birds, err)
	// Output: [jay rook crow magpie] <nil>
}

func ExampleMapSeq() {
	fields := slices.Values([]string{"1", "2", "three", "4"})
	for n, err := range parallel.MapSeq(context.Background(), fields, strconv.Atoi) {
		fmt.Println(n, err)
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
	// 0 strconv.Atoi: parsing "three": invalid syntax
}

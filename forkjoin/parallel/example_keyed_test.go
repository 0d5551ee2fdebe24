package parallel_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/magpie/magpie/forkjoin/parallel"
)

func ExampleSortBy() {
	birds := []string{"rook", "Magpie", "jay", "Crow"}
	if err := parallel.SortBy(context.Background(), birds, strings.ToLower); err != nil {
		log.Fatal(err)
	}
	fmt.Println(birds)
	// Output: [Crow jay Magpie rook]
}

func ExampleGroupBy() {
	birds := []string{"rook", "magpie", "jay", "crow", "chough"}
	lengths, groups, err := parallel.GroupBy(context.Background(), birds, func(bird string) int { return len(bird) })
	if err != nil {
		log.Fatal(err)
	}
	for i, n := range lengths {
		fmt.Println(n, groups[i])
	}
	// Output:
	// 4 [rook crow]
	// 6 [magpie chough]
	// 3 [jay]
}

func ExampleReduceBy() {
	type request struct {
		path  string
		bytes int
	}
	requests := []request{{"/", 120}, {"/logo.png", 4000}, {"/", 80}}
	paths, totals, err := parallel.ReduceBy(context.Background(), requests,
		func(r request) (string, int) { return r.path, r.bytes },
		func(a, b int) int { return a + b })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(paths, totals)
	// Output: [/ /logo.png] [200 4000]
}

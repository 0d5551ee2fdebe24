package parallel_test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/magpie/magpie/forkjoin/parallel"
)

func ExampleTopFunc() {
	birds := []string{"rook", "magpie", "jay", "crow", "chough"}
	longest, err := parallel.TopFunc(context.Background(), birds, 3, func(a, b string) int { return len(b) - len(a) })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(longest)
	// Output: [magpie chough rook]
}

func ExampleNthFunc() {
	millis := []int{12, 250, 9, 31, 14}
	middle := len(millis) / 2
	if err := parallel.NthFunc(context.Background(), millis, middle, cmp.Compare); err != nil {
		log.Fatal(err)
	}
	fmt.Println("median:", millis[middle])
	// Output: median: 14
}

func ExampleMergeFunc() {
	birds, err := parallel.MergeFunc(context.Background(), []string{"crow", "rook"}, []string{"jay", "magpie"}, strings.Compare)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(birds)
	// Output: [crow jay magpie rook]
}

func ExampleReduceBy_distinct() {
	birds := []string{"rook", "jay", "rook", "crow", "jay"}
	distinct, _, err := parallel.ReduceBy(context.Background(), birds,
		func(bird string) (string, struct{}) { return bird, struct{}{} },
		func(a, _ struct{}) struct{} { return a })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(distinct)
	// Output: [rook jay crow]
}

func ExampleGroupBy_partition() {
	sides, groups, err := parallel.GroupBy(context.Background(), []int{3, 8, 5, 2}, func(x int) bool { return x%2 == 0 })
	if err != nil {
		log.Fatal(err)
	}
	var even, odd []int
	for i, isEven := range sides {
		if isEven {
			even = groups[i]
		} else {
			odd = groups[i]
		}
	}
	fmt.Println(even, odd)
	// Output: [8 2] [3 5]
}

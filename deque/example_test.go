package deque_test

import (
	"fmt"

	"github.com/magpie/magpie/deque"
)

func Example() {
	d := deque.New[string]()
	for _, job := range []string{"oldest", "middle", "newest"} {
		d.Push(&job)
	}

	stolen := make(chan *string)
	go func() { stolen <- d.Steal() }()

	fmt.Println("the owner pops the", *d.Pop())
	fmt.Println("a thief steals the", *<-stolen)
	fmt.Println(d.Len(), "is left")
	// Output:
	// the owner pops the newest
	// a thief steals the oldest
	// 1 is left
}

func ExampleDeque_StealIf() {
	var d deque.Deque[int]
	d.Push(new(500))
	d.Push(new(3))

	// The second call leaves a job that is too small to be worth moving.
	large := func(size *int) bool { return *size >= 100 }
	fmt.Println(*d.StealIf(large), d.StealIf(large), d.Len())
	// Output: 500 <nil> 1
}

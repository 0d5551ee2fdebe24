//go:build !wasm

package scheduler_test

import (
	"fmt"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/scheduler"
)

func ExampleSetThreadBudget() {
	defer scheduler.SetThreadBudget(scheduler.SetThreadBudget(8))

	_, err := forkjoin.New(forkjoin.Config{Workers: 16})
	fmt.Println("locked workers refused:", err != nil)

	p, err := forkjoin.New(forkjoin.Config{Workers: 16, Threads: scheduler.Threads{Unlocked: true}})
	if err != nil {
		panic(err)
	}
	defer p.Close()
	fmt.Println("unlocked workers:", p.Stats().Workers)
	// Output:
	// locked workers refused: true
	// unlocked workers: 16
}

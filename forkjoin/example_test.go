package forkjoin_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

func sum(t *forkjoin.Task, s []int) int {
	if len(s) == 1 {
		return s[0]
	}
	a, b := forkjoin.Split(t, sum, s[:len(s)/2], s[len(s)/2:])
	return a + b
}

func Example() {
	// A nil pool is the default one, with a worker for each processor.
	total, err := forkjoin.Run(context.Background(), nil, func(t *forkjoin.Task) (int, error) {
		return sum(t, []int{1, 2, 3, 4, 5}), nil
	})
	fmt.Println(total, err)
	// Output: 15 <nil>
}

func ExampleRun() {
	// No error is lost, even that of a fork that nobody joins.
	v, err := forkjoin.Run(context.Background(), nil, func(t *forkjoin.Task) (string, error) {
		forkjoin.Fork(t, func(*forkjoin.Task) (int, error) { return strconv.Atoi("many") })
		return "partial result", nil
	})
	fmt.Println(v)
	fmt.Println(err)
	// Output:
	// partial result
	// strconv.Atoi: parsing "many": invalid syntax
}

func ExampleNew() {
	pool, err := forkjoin.New(forkjoin.Config{Name: "render", Workers: 4})
	if err != nil {
		log.Fatal(err)
	}
	err = pool.Do(context.Background(), func(*forkjoin.Task) error {
		fmt.Println("running on one of", pool.Stats().Workers, "workers")
		return nil
	})
	fmt.Println(err, pool.Close())
	fmt.Println(pool.Do(context.Background(), func(*forkjoin.Task) error { return nil }))
	// Output:
	// running on one of 4 workers
	// <nil> <nil>
	// forkjoin: pool is closed
}

func ExampleWithPool() {
	pool, err := forkjoin.New(forkjoin.Config{Workers: 1})
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	// Code that passes a nil pool now runs on this one.
	ctx := forkjoin.WithPool(context.Background(), pool)
	fmt.Println(forkjoin.Run(ctx, nil, func(*forkjoin.Task) (int64, error) {
		return pool.Stats().Active, nil
	}))
	// Output: 1 <nil>
}

func ExampleSplit() {
	var fib func(t *forkjoin.Task, n int) int
	fib = func(t *forkjoin.Task, n int) int {
		if n < 2 {
			return n
		}
		a, b := forkjoin.Split(t, fib, n-1, n-2)
		return a + b
	}
	fmt.Println(forkjoin.Run(context.Background(), nil, func(t *forkjoin.Task) (int, error) {
		return fib(t, 20), nil
	}))
	// Output: 6765 <nil>
}

func ExampleSplitDo() {
	var square func(t *forkjoin.Task, s []int)
	square = func(t *forkjoin.Task, s []int) {
		if len(s) == 1 {
			s[0] *= s[0]
			return
		}
		forkjoin.SplitDo(t, square, s[:len(s)/2], s[len(s)/2:])
	}
	s := []int{1, 2, 3, 4}
	err := forkjoin.Default().Do(context.Background(), func(t *forkjoin.Task) error {
		square(t, s)
		return nil
	})
	fmt.Println(s, err)
	// Output: [1 4 9 16] <nil>
}

func ExampleBoth() {
	const text = "one for sorrow, two for joy"
	fmt.Println(forkjoin.Run(context.Background(), nil, func(t *forkjoin.Task) (string, error) {
		words, loud := forkjoin.Both(t,
			func(*forkjoin.Task) int { return len(strings.Fields(text)) },
			func(*forkjoin.Task) string { return strings.ToUpper(text) })
		return fmt.Sprintf("%s (%d words)", loud, words), nil
	}))
	// Output: ONE FOR SORROW, TWO FOR JOY (6 words) <nil>
}

func ExampleDo() {
	s := []int{3, 1, 4, 1, 5}
	var least, most, total int
	err := forkjoin.Default().Do(context.Background(), func(t *forkjoin.Task) error {
		// Each branch uses the Task that it is given.
		forkjoin.Do(t,
			func(*forkjoin.Task) { least = slices.Min(s) },
			func(*forkjoin.Task) { most = slices.Max(s) },
			func(t *forkjoin.Task) { total = sum(t, s) })
		return nil
	})
	fmt.Println(least, most, total, err)
	// Output: 1 5 14 <nil>
}

func ExampleFork() {
	fmt.Println(forkjoin.Run(context.Background(), nil, func(t *forkjoin.Task) (string, error) {
		object := forkjoin.Fork(t, func(*forkjoin.Task) (string, error) { return "main.o", nil })

		// Any task may join any future: here, its sibling's.
		program := forkjoin.Fork(t, func(t *forkjoin.Task) (string, error) {
			name, err := object.Join(t)
			return "linked " + name, err
		})
		return program.Join(t)
	}))
	// Output: linked main.o <nil>
}

func ExampleTask_Go() {
	fields := []string{"10", "20", "30"}
	numbers := make([]int, len(fields))
	err := forkjoin.Default().Do(context.Background(), func(t *forkjoin.Task) error {
		for i, field := range fields {
			t.Go(func(*forkjoin.Task) (err error) {
				numbers[i], err = strconv.Atoi(field)
				return err
			})
		}
		if err := t.Wait(); err != nil {
			return err
		}
		fmt.Println(sum(t, numbers))
		return nil
	})
	fmt.Println(err)
	// Output:
	// 60
	// <nil>
}

func ExampleBlocking() {
	err := forkjoin.Default().Do(context.Background(), func(t *forkjoin.Task) error {
		// The waits overlap, however few workers the pool has.
		for range 100 {
			t.Go(func(*forkjoin.Task) error {
				forkjoin.Blocking(func() { time.Sleep(10 * time.Millisecond) })
				return nil
			})
		}
		return nil
	})
	fmt.Println(err)
	// Output: <nil>
}

func ExamplePanicError() {
	err := forkjoin.Default().Do(context.Background(), func(t *forkjoin.Task) error {
		t.Go(func(*forkjoin.Task) error { panic("out of cheese") })
		return nil
	})
	if p, ok := errors.AsType[*forkjoin.PanicError](err); ok {
		fmt.Println(p.Value)
	}
	// Output: out of cheese
}

func ExampleDeadlockError() {
	promise, self := forkjoin.NewPromise[*forkjoin.Future[int]]()
	parent := forkjoin.Async(context.Background(), nil, func(t *forkjoin.Task) (int, error) {
		t.SetName("parent")
		parent, err := self.Join(t)
		if err != nil {
			return 0, err
		}
		return forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) {
			t.SetName("child")
			return parent.Join(t) // but the parent is waiting for the child
		}).Join(t)
	})
	promise.Resolve(parent)

	_, err := parent.Get(context.Background())
	if d, ok := errors.AsType[*forkjoin.DeadlockError](err); ok {
		for i, task := range d.Cycle {
			fmt.Println(task.Name, "waits for", d.Cycle[(i+1)%len(d.Cycle)].Name)
		}
	}
	// Output:
	// child waits for parent
	// parent waits for child
}

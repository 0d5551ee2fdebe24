package jobs

import (
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
)

// Fib is the doubly recursive Fibonacci function.
func Fib(n int) Recursion[int, int] {
	return Recursion[int, int]{
		input: Given(n), Want: Fibonacci(n),
		split: FibSplit, guarded: guardedFibs, serial: FibSerial, perFork: fibPerFork, cutoff: fibCutoff,
	}
}

// Fibonacci is the check on the recursive forms.
func Fibonacci(n int) int {
	a, b := 0, 1
	for range n {
		a, b = b, a+b
	}
	return a
}

// FibForks is the number of forks in fib(n).
func FibForks(n int) int { return Fibonacci(n+1) - 1 }

// FibSplit splits at every step.
func FibSplit(t *forkjoin.Task, n int) int {
	if n < 2 {
		return n
	}
	a, b := forkjoin.Split(t, FibSplit, n-1, n-2)
	return a + b
}

// FibTask returns fib(n) as a task that forks and joins at every step.
func FibTask(n int) func(*forkjoin.Task) (int, error) {
	return func(t *forkjoin.Task) (int, error) { return fibFork(t, n) }
}

func fibFork(t *forkjoin.Task, n int) (int, error) {
	if n < 2 {
		return n, nil
	}
	f := forkjoin.Fork(t, FibTask(n-2))
	a, err := fibFork(t, n-1)
	if err != nil {
		return 0, err
	}
	b, err := f.Join(t)
	return a + b, err
}

// FibOnGoroutine returns a function that starts one goroutine for fib(n), waits
// for it, and checks the result.
func FibOnGoroutine(n int) func() error {
	return func() error {
		var wg sync.WaitGroup
		var got int
		wg.Go(func() { got = FibSerial(n) })
		wg.Wait()
		return harness.Expect(got, Fibonacci(n))
	}
}

// FibSerial is the plain recursion.
func FibSerial(n int) int {
	if n < 2 {
		return n
	}
	return FibSerial(n-1) + FibSerial(n-2)
}

func fibPerFork(n int) int {
	if n < 2 {
		return n
	}
	a, b := goBoth(fibPerFork, n-1, n-2)
	return a + b
}

// fibCutoff leaves each goroutine about 100 µs of work, at the usual grain.
func fibCutoff(n, grain int) int {
	if n <= 22+4*grain {
		return FibSerial(n)
	}
	a, b := goBoth(func(n int) int { return fibCutoff(n, grain) }, n-1, n-2)
	return a + b
}

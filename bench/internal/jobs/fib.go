package jobs

import "github.com/magpie/magpie/forkjoin"

func Fib(n int) Recursion[int, int] {
	return Recursion[int, int]{
		input: Given(n), Want: Fibonacci(n),
		split: FibSplit, serial: FibSerial, perFork: fibPerFork, cutoff: fibCutoff,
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

func FibSplit(t *forkjoin.Task, n int) int {
	if n < 2 {
		return n
	}
	a, b := forkjoin.Split(t, FibSplit, n-1, n-2)
	return a + b
}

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

// fibCutoff leaves each goroutine about 100 µs of work.
func fibCutoff(n int) int {
	if n <= 22 {
		return FibSerial(n)
	}
	a, b := goBoth(fibCutoff, n-1, n-2)
	return a + b
}

package main

import "github.com/magpie/magpie/forkjoin"

func fibJob(n int) recursion[int, int] {
	return recursion[int, int]{
		input: given(n), want: fibonacci(n),
		split: fibSplit, serial: fibSerial, perFork: fibPerFork, cutoff: fibCutoff,
	}
}

// fibonacci is the check on the recursive forms.
func fibonacci(n int) int {
	a, b := 0, 1
	for range n {
		a, b = b, a+b
	}
	return a
}

// fibForks is the number of forks in fib(n).
func fibForks(n int) int { return fibonacci(n+1) - 1 }

func fibSplit(t *forkjoin.Task, n int) int {
	if n < 2 {
		return n
	}
	a, b := forkjoin.Split(t, fibSplit, n-1, n-2)
	return a + b
}

func fibSerial(n int) int {
	if n < 2 {
		return n
	}
	return fibSerial(n-1) + fibSerial(n-2)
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
		return fibSerial(n)
	}
	a, b := goBoth(fibCutoff, n-1, n-2)
	return a + b
}

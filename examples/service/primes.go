package main

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/parallel"
)

const (
	maxBelow int64 = 1e12
	segment        = 1 << 15 // numbers sieved at a time, which fit in a core's nearest cache
)

// countPrimes returns the number of primes below n, by a segmented sieve.
func countPrimes(ctx context.Context, n int64) (int64, error) {
	divisors := primesUpTo(int64(math.Sqrt(float64(n))))
	var total atomic.Int64
	err := parallel.For(ctx, int((n+segment-1)/segment), func(i int) error {
		lo := int64(i) * segment
		total.Add(sieve(max(lo, 2), min(lo+segment, n), divisors))
		return nil
	})
	return total.Load(), err
}

// sieve counts the primes from lo up to hi, given all those up to the root of hi.
func sieve(lo, hi int64, divisors []int64) (count int64) {
	var composite [segment]bool
	for _, p := range divisors {
		for m := max(p, (lo+p-1)/p) * p; m < hi; m += p {
			composite[m-lo] = true
		}
	}
	for m := lo; m < hi; m++ {
		if !composite[m-lo] {
			count++
		}
	}
	return count
}

func primesUpTo(n int64) (primes []int64) {
	composite := make([]bool, n+1)
	for p := int64(2); p <= n; p++ {
		if !composite[p] {
			primes = append(primes, p)
			for m := p * p; m <= n; m += p {
				composite[m] = true
			}
		}
	}
	return primes
}

package harness

import (
	"fmt"
	"time"
)

// Repeat returns a function that calls fn n times, or until it fails.
func Repeat(n int, fn func() error) func() error {
	return func() error {
		for range n {
			if err := fn(); err != nil {
				return err
			}
		}
		return nil
	}
}

// Stopwatch returns the nanoseconds that fn takes.
func Stopwatch(fn func()) float64 {
	start := time.Now()
	fn()
	return float64(time.Since(start))
}

// A Meter makes a sample of something that fn uses up. Timed is one.
type Meter func(fn func() error) Sample

// Timed makes a sample of the nanoseconds that fn takes.
func Timed(fn func() error) Sample {
	return func() (ns float64, err error) {
		ns = Stopwatch(func() { err = fn() })
		return ns, err
	}
}

// Per divides the figure of s among n operations.
func Per(n int, s Sample) Sample {
	return func() (float64, error) {
		v, err := s()
		return v / float64(n), err
	}
}

// Expect checks a result.
func Expect[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("wrong result: got %+v, want %+v", got, want)
	}
	return nil
}

// Infallible adapts a function that cannot fail.
func Infallible(fn func()) func() error {
	return func() error { fn(); return nil }
}

package jobs

import "github.com/magpie/magpie/bench/internal/harness"

// Agreeing returns a check that every result equals the first. Contenders that
// share one check each other, with no extra run to find the right result.
func Agreeing[T comparable]() func(T) error {
	var first *T
	return func(got T) error {
		if first == nil {
			first = &got
		}
		return harness.Expect(got, *first)
	}
}

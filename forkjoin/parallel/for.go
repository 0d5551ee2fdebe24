package parallel

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/forkjoin"
)

// For calls body once for each i from 0 to n-1, in parallel and in no
// particular order. It returns the first error to occur, and starts no more
// iterations after it.
//
// For balances the load however uneven the iterations are, at a few
// nanoseconds each. If an iteration is no dearer than that, use [Range].
func For(ctx context.Context, n int, body func(i int) error) error {
	if err := checkLoop("For", n, body == nil); err != nil {
		return err
	}
	return run(ctx, func(sc scope) { each(sc, n, body) })
}

// Range calls body, in parallel, on non-empty ranges [lo, hi) that together
// cover [0, n) exactly once. It returns the first error to occur, and starts no
// more ranges after it.
//
// The ranges differ from call to call. There are a few dozen or more for each
// worker, and one that has started is neither divided nor interrupted, so [For]
// is better when a few neighbouring iterations may hold most of the cost.
func Range(ctx context.Context, n int, body func(lo, hi int) error) error {
	if err := checkLoop("Range", n, body == nil); err != nil {
		return err
	}
	l := loop{advance: func(t *forkjoin.Task, lo, hi int) int {
		t.Fail(body(lo, hi))
		return hi
	}}
	return run(ctx, func(sc scope) { l.run(sc, n) })
}

func checkLoop(caller string, n int, nilBody bool) error {
	if n < 0 {
		return fmt.Errorf("parallel.%s: n is negative (%d)", caller, n)
	}
	if nilBody {
		return nilFunc(caller, "body")
	}
	return nil
}

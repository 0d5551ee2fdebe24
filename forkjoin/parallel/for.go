package parallel

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// For calls body once for each i from 0 to n-1, in parallel and in no
// particular order. It returns the first error to occur, and starts no more
// iterations after it.
//
// Short of a limit, no iteration waits behind a running one while a worker is
// idle. That costs an atomic operation for each. If an iteration is no dearer
// than that, use [Range].
//
// A declared wait in body, such as [forkjoin.Blocking], lets a spare start another
// iteration. [WithLimit] bounds how many are in flight.
func For(ctx context.Context, n int, body func(i int) error) error {
	if err := checkLoop("For", n, "body", body == nil); err != nil {
		return err
	}
	return new(control.Loop).Run(ctx, body, n, control.Singly(body))
}

// ForEach is [For] over a slice, with a context that ends at the first error, or
// when ForEach returns. Calls made with that context stop too. It does not carry
// the limit of ctx, if there is one.
func ForEach[E any](ctx context.Context, s []E, fn func(ctx context.Context, e E) error) error {
	if fn == nil {
		return nilFunc("ForEach", "fn")
	}
	return control.RunSized(ctx, fn, len(s), func(sc control.Scope) {
		ctx := control.Unlimited(sc.Task.Context())
		control.Each(sc, len(s), func(i int) error { return fn(ctx, s[i]) })
	})
}

// Range calls body, in parallel, on non-empty ranges [lo, hi) that together
// cover [0, n) exactly once. It returns the first error to occur, and starts no
// more ranges after it.
//
// The ranges differ from call to call. There are about ten for each worker that
// joins, more in an uneven or very long loop, and four in a very short one.
// One that has started is neither divided nor interrupted, so [For] is better when a
// few neighbouring iterations may hold most of the cost.
func Range(ctx context.Context, n int, body func(lo, hi int) error) error {
	if err := checkLoop("Range", n, "body", body == nil); err != nil {
		return err
	}
	return new(control.Loop).Run(ctx, body, n, control.Ranges(body))
}

func checkLoop(caller string, n int, param string, isNil bool) error {
	if n < 0 {
		return fmt.Errorf("parallel.%s: n is negative (%d)", caller, n)
	}
	if isNil {
		return nilFunc(caller, param)
	}
	return nil
}

func nilFunc(caller, param string) error {
	return fmt.Errorf("parallel.%s: %s is nil", caller, param)
}

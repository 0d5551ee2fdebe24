package parallel

import (
	"context"
	"errors"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Find calls try for each i from 0 to n-1, in parallel, until one reports that
// it has found something. It starts the tries in index order, so put the most
// promising first. Short of a limit, no try waits behind a running one while a
// worker is idle. Only after hundreds of tries in a row that return within
// microseconds does a worker take several at a time, which others may overtake.
//
// The first success or error to occur is the result, whatever its index; for
// the least index, use [IndexFunc]. It cancels the context of the other tries,
// and Find returns once they have. If every try reports false, so does Find.
// A panic that follows a success is logged. Its memory does not grow with n.
//
// A measured run deals out the tries in advance, so there one that blocks until
// it is cancelled may hold up the one that would succeed.
func Find[R any](ctx context.Context, n int, try func(ctx context.Context, i int) (R, bool, error)) (R, bool, error) {
	var zero R
	if err := checkLoop("Find", n, "try", try == nil); err != nil {
		return zero, false, err
	}
	log := new(control.PanicLog) // its address also tells this call from others
	err := control.Run(ctx, try, func(sc control.Scope) {
		*log = sc.PanicLog()
		ctx := control.Unlimited(sc.Task.Context())
		control.EachInOrder(sc, n, func(i int) error {
			r, ok, err := try(ctx, i)
			if ok && err == nil {
				return control.Cancellation(&found[R]{log, r})
			}
			return err
		})
	})
	if f, ok := errors.AsType[*found[R]](err); ok && f.owner == log {
		log.Add(err, control.AliasOf(try))
		return f.result, true, nil
	}
	return zero, false, err
}

// A found is a success dressed as a cancellation. Failing the run with it stops the
// other tries, and settles its race with their errors.
type found[R any] struct {
	owner  *control.PanicLog // a nested Find may meet this as its context's cause
	result R
}

func (*found[R]) Error() string { return "parallel.Find: another try has succeeded" }

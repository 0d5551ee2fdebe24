package parallel

import (
	"context"
	"sync"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// RangeWith is [Range] with scratch space or an accumulator. Each call of body
// has a state to itself until it returns, even if it waits or calls this package.
// A body that is to change its state needs S to be a pointer or a map.
//
// RangeWith calls init only when all the other states are in use, so it makes at
// most one for each worker or spare that joins the loop, and none if n is 0. It
// returns them all, in no particular order, even with an error, so that they can
// be released. Which ranges share a state differs from call to call.
func RangeWith[S any](ctx context.Context, n int, init func() S, body func(s S, lo, hi int) error) ([]S, error) {
	if err := checkLoop("RangeWith", n, "body", body == nil); err != nil {
		return nil, err
	}
	if init == nil {
		return nil, nilFunc("RangeWith", "init")
	}
	var states harvest[S]
	err := control.RunSized(ctx, body, n, func(sc control.Scope) {
		if sc.Observed() {
			// Otherwise every piece would be a member, with a state of its own.
			sc.Limit = control.NewLimit(sc.Width())
		}
		control.Share(sc, n, func(sc control.Scope, c *control.Cursor) {
			var s S
			made := false
			defer func() {
				if made {
					states.add(s)
				}
			}()
			for lo, hi := c.Span(sc.Task); lo < hi; lo, hi = c.Span(sc.Task) {
				if !made {
					s, made = init(), true
				}
				sc.Task.Fail(body(s, lo, hi))
			}
		})
	})
	return states.all, err
}

// A harvest collects what the members of a loop leave behind. Each adds to it as
// its last step, so that the lock puts none of the user's code in order.
type harvest[T any] struct {
	mu  sync.Mutex
	all []T
}

func (h *harvest[T]) add(items ...T) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.all = append(h.all, items...)
}

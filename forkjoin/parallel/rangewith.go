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
	w := &withState[S]{n: n, init: init, body: body}
	err := w.call.Run(ctx, body, n, w)
	return w.states.all, err
}

type withState[S any] struct {
	n      int
	init   func() S
	body   func(s S, lo, hi int) error
	states harvest[S]
	call   control.Call
}

func (w *withState[S]) Compute(sc control.Scope) {
	if sc.Observed() {
		// Otherwise every piece would be a member, with a state of its own.
		sc.Limit = control.NewLimit(sc.Width())
	}
	control.ShareWork(sc, w.n, w)
}

func (w *withState[S]) Serve(sc control.Scope, c *control.Cursor) {
	lo, hi := c.Span(sc.Task)
	if lo == hi {
		return
	}
	s := w.init()
	defer func() { w.states.add(s) }()
	for ; lo < hi; lo, hi = c.Span(sc.Task) {
		if err := w.body(s, lo, hi); err != nil {
			sc.Task.Fail(err)
		}
	}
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

package parallel

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Map returns a new slice that holds fn's result for each element of s, in the
// order of s. If a call of fn fails, Map starts no more, and returns nil and the
// first error to occur. It shares out the elements as [For] does.
func Map[E, R any](ctx context.Context, s []E, fn func(E) (R, error)) ([]R, error) {
	if fn == nil {
		return nil, nilFunc("Map", "fn")
	}
	m := &mapping[E, R]{in: s, out: make([]R, len(s)), fn: fn}
	if err := m.loop.Run(ctx, fn, len(s), m); err != nil {
		return nil, err
	}
	return m.out, nil
}

type mapping[E, R any] struct {
	in   []E
	out  []R
	fn   func(E) (R, error)
	loop control.Loop
}

// Serve is control.Singly, written out to save a call for every element.
func (m *mapping[E, R]) Serve(sc control.Scope, c *control.Cursor) {
	in, out, fn := m.in, m.out, m.fn
	for t := sc.Task; t.Err() == nil; {
		i, ok := c.One()
		if !ok {
			if i, ok = c.Retry(t, i); !ok {
				return
			}
		}
		var err error
		if out[i], err = fn(in[i]); err != nil {
			t.Fail(err)
		}
	}
}

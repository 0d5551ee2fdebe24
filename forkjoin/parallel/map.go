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
	out := make([]R, len(s))
	err := control.RunLoop(ctx, fn, len(s), func(sc control.Scope, c *control.Cursor) {
		// This is cursor.each, written out to save a call for every element.
		for sc.Task.Err() == nil {
			if i, ok := c.One(); ok {
				var err error
				if out[i], err = fn(s[i]); err != nil {
					sc.Task.Fail(err)
				}
			} else if !c.Refill(i) {
				return
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

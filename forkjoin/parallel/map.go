package parallel

import "context"

// Map returns a new slice that holds fn's result for each element of s, in the
// order of s. If a call of fn fails, Map starts no more, and returns nil and the
// first error to occur. It shares out the elements as [For] does.
func Map[E, R any](ctx context.Context, s []E, fn func(E) (R, error)) ([]R, error) {
	if fn == nil {
		return nil, nilFunc("Map", "fn")
	}
	out := make([]R, len(s))
	err := run(ctx, fn, func(sc scope) {
		share(sc, len(s), func(sc scope, c *cursor) {
			for i := range c.indexes(sc.t) {
				r, err := fn(s[i])
				if err != nil {
					sc.t.Fail(err)
					return
				}
				out[i] = r
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

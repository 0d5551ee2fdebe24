package parallel

import "context"

// Map returns a new slice that holds fn's result for each element of s, in the
// order of s. If a call of fn fails, Map starts no more, and returns nil and the
// first error to occur.
func Map[E, R any](ctx context.Context, s []E, fn func(E) (R, error)) ([]R, error) {
	if fn == nil {
		return nil, nilFunc("Map", "fn")
	}
	out := make([]R, len(s))
	err := For(ctx, len(s), func(i int) (err error) {
		out[i], err = fn(s[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

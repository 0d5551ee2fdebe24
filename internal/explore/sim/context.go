package sim

import "context"

// Contexts stay real, so a cancellation reaches all that it ever will in one step.

// A cancellable is a context whose error is read as a shared variable is.
type cancellable struct{ context.Context }

func (c cancellable) Err() error {
	await(nil)
	err := c.Context.Err()
	if current != nil && err != nil {
		current.record(1)
	}
	return err
}

// WithCancelCause stands in for context.WithCancelCause.
func WithCancelCause(parent context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	return cancellable{ctx}, func(cause error) {
		await(nil)
		cancel(cause)
		channel(ctx.Done()).write()
	}
}

// WithCancel stands in for context.WithCancel.
func WithCancel(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := WithCancelCause(parent)
	return ctx, func() { cancel(nil) }
}

// AfterContext stands in for context.AfterFunc.
func AfterContext(ctx context.Context, fn func()) (stop func() bool) {
	var taken Bool
	done := Receiving(ctx.Done())
	g := start(func() {
		if done.channel.read(); !taken.Swap(true) {
			fn()
		}
	})
	g.latent, g.ready = true, func() bool { return !taken.v && done.ready() }
	return func() bool { return !taken.Swap(true) }
}

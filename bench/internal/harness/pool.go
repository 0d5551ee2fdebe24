package harness

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
)

// OnContext is a contender whose sample is made for a context with a pool.
func OnContext(prepare func(context.Context) Sample) Contender {
	return OnPool("magpie", func(p *forkjoin.Pool) Sample {
		return prepare(forkjoin.WithPool(context.Background(), p))
	})
}

// Pool starts a pool of e.Workers workers, which lasts until the last sample.
func (e *Env) Pool() (*forkjoin.Pool, error) {
	p, err := forkjoin.New(forkjoin.Config{Name: "bench", Workers: e.Workers})
	if err == nil {
		e.Cleanup(p.Close)
	}
	return p, err
}

// OnPool is a contender whose sample is made for a pool of e.Workers workers.
func OnPool(name string, prepare func(p *forkjoin.Pool) Sample) Contender {
	return Contender{Name: name, Start: func(e *Env) (Sample, error) {
		p, err := e.Pool()
		if err != nil {
			return nil, err
		}
		return prepare(p), nil
	}}
}

// CheckedRun returns a function that runs root on p and checks its result.
func CheckedRun[T comparable](p *forkjoin.Pool, want T, root func(*forkjoin.Task) (T, error)) func() error {
	return func() error { return RunExpecting(context.Background(), p, want, root) }
}

// RunExpecting runs root on p and checks its result.
func RunExpecting[T comparable](ctx context.Context, p *forkjoin.Pool, want T, root func(*forkjoin.Task) (T, error)) error {
	got, err := forkjoin.Run(ctx, p, root)
	if err != nil {
		return err
	}
	return Expect(got, want)
}

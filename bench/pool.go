package main

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
)

// pool starts a pool of e.workers workers, which lasts until the last sample.
func (e *env) pool() (*forkjoin.Pool, error) {
	p, err := forkjoin.New(forkjoin.Config{Name: "bench", Workers: e.workers})
	if err == nil {
		e.cleanup(p.Close)
	}
	return p, err
}

// onPool is a contender whose sample is made for a pool of e.workers workers.
func onPool(name string, prepare func(p *forkjoin.Pool) sample) contender {
	return contender{name: name, start: func(e *env) (sample, error) {
		p, err := e.pool()
		if err != nil {
			return nil, err
		}
		return prepare(p), nil
	}}
}

// checkedRun returns a function that runs root on p and checks its result.
func checkedRun[T comparable](p *forkjoin.Pool, want T, root func(*forkjoin.Task) (T, error)) func() error {
	return func() error {
		got, err := forkjoin.Run(context.Background(), p, root)
		if err != nil {
			return err
		}
		return expect(got, want)
	}
}

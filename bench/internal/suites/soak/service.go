package soak

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/parallel"
)

const clients = 8

// A service is what a long-running process keeps for life.
type service struct {
	ctx  context.Context // carries its pool
	exec *executor.Executor
}

func newService(e *harness.Env) (*service, error) {
	p, poolErr := e.Pool()
	x, err := taskpool.Fixed.Start(e)
	if err = errors.Join(poolErr, err); err != nil {
		return nil, err
	}
	s := &service{forkjoin.WithPool(forms.Cancellable.New(e), p), x}
	_, err = x.AtFixedRate(s.ctx, 0, time.Millisecond, func(context.Context) error { return nil })
	return s, err
}

// serve has each client make every kind of request, n times.
func (s *service) serve(n int) error {
	kinds := []func(context.Context) error{loop, recursion, chain, s.submit, s.timers, s.ownPools}
	var g errgroup.Group
	for range clients {
		g.Go(harness.Repeat(n, func() (err error) {
			for _, kind := range kinds {
				err = errors.Join(err, s.request(kind))
			}
			return err
		}))
	}
	return g.Wait()
}

type payload struct{}

// request gives fn a context of its own, which is heavy enough to show if it is kept.
func (s *service) request(fn func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(s.ctx, time.Minute)
	defer cancel()
	return fn(context.WithValue(ctx, payload{}, make([]byte, 4096)))
}

func loop(ctx context.Context) error {
	sum, err := parallel.ReduceRange(ctx, 1000, func(lo, hi int) int { return hi - lo }, func(a, b int) int { return a + b })
	return cmp.Or(err, harness.Expect(sum, 1000))
}

func recursion(ctx context.Context) error {
	return harness.RunExpecting(ctx, nil, jobs.Fibonacci(10), jobs.FibTask(10))
}

func chain(ctx context.Context) error { return jobs.ThenChain(ctx, 20) }

func (s *service) submit(ctx context.Context) error { return taskpool.SubmitAndGet(ctx, s.exec) }

// timers sets one that fires, and one that is left for the request's end to cancel.
func (s *service) timers(ctx context.Context) error {
	nothing := func(context.Context) (struct{}, error) { return struct{}{}, nil }
	if _, err := executor.After(ctx, s.exec, time.Hour, nothing); err != nil {
		return err
	}
	f, err := executor.After(ctx, s.exec, 100*time.Microsecond, nothing)
	if err == nil {
		_, err = f.Get(ctx)
	}
	return err
}

// ownPools makes, uses and closes a pool and an executor, under the context that
// outlives them.
func (s *service) ownPools(ctx context.Context) error {
	e := &harness.Env{Workers: 2}
	p, poolErr := e.Pool()
	x, err := taskpool.Fixed.Start(e)
	if err = errors.Join(poolErr, err); err == nil {
		err = errors.Join(chain(forkjoin.WithPool(ctx, p)), taskpool.SubmitAndGet(s.ctx, x))
	}
	return errors.Join(err, e.Close())
}

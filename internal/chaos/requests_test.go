package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

// requests are what the mixed service serves. Each checks its own result.
var requests = map[string]func(context.Context, *service) error{
	"loops": loops,
	"loops on the default pool": func(ctx context.Context, s *service) error {
		return loops(forkjoin.WithPool(ctx, nil), s)
	},
	"recursion": func(ctx context.Context, _ *service) error { return gives(64)(forkjoin.Run(ctx, nil, leaves(64))) },
	"chain": func(ctx context.Context, s *service) error {
		f := forkjoin.Async(ctx, nil, leaves(4))
		for range 5 {
			f = forkjoin.Then(ctx, f, increment)
		}
		_, never := forkjoin.NewPromise[int]()
		return gives(10)(forkjoin.Any(never, executor.Then(ctx, s.fixed, f, increment)).Get(ctx))
	},
	"blocking tasks": func(ctx context.Context, s *service) error {
		f, err := executor.Submit(ctx, s.cached, func(ctx context.Context) (int, error) {
			return forkjoin.Run(ctx, nil, func(t *forkjoin.Task) (int, error) {
				forkjoin.Blocking(func() { time.Sleep(100 * time.Microsecond) })
				return leaves(4)(t)
			})
		})
		if err != nil {
			return err
		}
		return gives(4)(f.Get(ctx))
	},
	"timers": func(ctx context.Context, s *service) error {
		one := func(ctx context.Context) (int, error) { return increment(ctx, 0) }
		soon, errSoon := executor.After(ctx, s.fixed, 50*time.Microsecond, one)
		timeout, errTimeout := executor.After(ctx, s.fixed, time.Hour, one)
		if err := errors.Join(errSoon, errTimeout); err != nil {
			return err
		}
		defer timeout.Cancel()
		return gives(1)(soon.Get(ctx))
	},
	"abandoned": func(ctx context.Context, _ *service) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		_, never := forkjoin.NewPromise[int]()
		stage := forkjoin.Then(ctx, never, increment)
		_, err := forkjoin.Run(ctx, nil, func(t *forkjoin.Task) (int, error) {
			forkjoin.Fork(t, stage.Join)
			cancel()
			return leaves(16)(t)
		})
		return failsWith(context.Canceled, err)
	},
	"panic": func(ctx context.Context, _ *service) error {
		return failsWith(errInjected, parallel.For(ctx, 8, func(int) error { panic(errInjected) }))
	},
	"a pool of its own": func(ctx context.Context, s *service) error {
		p, err := forkjoin.New(forkjoin.Config{Workers: 2})
		if err != nil {
			return err
		}
		return errors.Join(loops(forkjoin.WithPool(ctx, p), s), p.Close())
	},
	"an executor of its own": func(ctx context.Context, _ *service) error {
		e, err := executor.New(executor.Single())
		if err != nil {
			return err
		}
		f := executor.Then(ctx, e, forkjoin.Async(ctx, nil, leaves(2)), increment)
		return errors.Join(gives(3)(f.Get(ctx)), e.Close())
	},
}

func loops(ctx context.Context, _ *service) error {
	const n = 200
	s, err := parallel.Map(ctx, testenv.UpTo(n), func(i int) (int, error) { return i * 7 % n, nil })
	if err = errors.Join(err, parallel.Sort(ctx, s)); err == nil && !slices.Equal(s, testenv.UpTo(n)) {
		return fmt.Errorf("mapped and sorted to %v", s)
	}
	return err
}

// leaves returns a task that counts to n, a power of two, by forking.
func leaves(n int) func(*forkjoin.Task) (int, error) {
	return func(t *forkjoin.Task) (int, error) {
		if n == 1 {
			return 1, nil
		}
		f := forkjoin.Fork(t, leaves(n/2))
		a, errA := leaves(n / 2)(t)
		b, errB := f.Join(t)
		return a + b, errors.Join(errA, errB)
	}
}

func increment(_ context.Context, v int) (int, error) { return v + 1, nil }

// gives returns a check of a call's two results.
func gives(want int) func(int, error) error {
	return func(got int, err error) error {
		if err == nil && got != want {
			return fmt.Errorf("got %d, want %d", got, want)
		}
		return err
	}
}

func failsWith(want, err error) error {
	if errors.Is(err, want) {
		return nil
	}
	return fmt.Errorf("got the error %v, want %v", err, want)
}

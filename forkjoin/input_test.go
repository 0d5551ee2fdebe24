package forkjoin_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/osthread"
	"github.com/magpie/magpie/internal/testenv"
)

// starters are the ways to start a function from outside a pool. Each returns
// the error that its user would see.
var starters = map[string]func(context.Context, *forkjoin.Pool, func(*task) (int, error)) error{
	"Run": func(ctx context.Context, p *forkjoin.Pool, fn func(*task) (int, error)) error {
		return testenv.ErrOf(forkjoin.Run(ctx, p, fn))
	},
	"Do": func(ctx context.Context, p *forkjoin.Pool, fn func(*task) (int, error)) error {
		return p.Do(ctx, func(w *task) error { return testenv.ErrOf(fn(w)) })
	},
	"Async": func(ctx context.Context, p *forkjoin.Pool, fn func(*task) (int, error)) error {
		return testenv.ErrOf(forkjoin.Async(ctx, p, fn).Get(bg))
	},
}

func TestNewRefusesSettingsThatCannotWork(t *testing.T) {
	for want, cfg := range map[string]forkjoin.Config{
		"negative Workers": {Workers: -1},
		"thread budget":    {Workers: 1 << 20},
		"Pin":              {Threads: forkjoin.Threads{Pin: true, Unlocked: true}},
	} {
		if want == "thread budget" && !osthread.CanLock {
			continue
		}
		p, err := forkjoin.New(cfg)
		assert.ErrorContains(t, err, want)
		assert.Nil(t, p)
	}
}

func TestNilFunctionIsAnError(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 2})
	ctx := forkjoin.WithPool(bg, p)
	inRun := func(fn func(*task)) error {
		return p.Do(bg, func(w *task) error { fn(w); return nil })
	}
	other := func(w *task) int { mustNotRun(t)(w); return 0 }
	for name, err := range map[string]error{
		"Run":         testenv.ErrOf(forkjoin.Run[int](bg, p, nil)),
		"Pool.Do":     p.Do(bg, nil),
		"Async":       testenv.ErrOf(forkjoin.Async[int](bg, p, nil).Get(bg)),
		"Then":        testenv.ErrOf(forkjoin.Then[int, int](ctx, resolved(1), nil).Get(bg)),
		"Catch":       testenv.ErrOf(forkjoin.Catch(ctx, resolved(1), nil).Get(bg)),
		"Fork":        inRun(func(w *task) { forkjoin.Fork[int](w, nil) }),
		"Go":          inRun(func(w *task) { w.Go(nil) }),
		"Split":       inRun(func(w *task) { fib(w, 3); forkjoin.Split[int, int](w, nil, 1, 2) }),
		"SplitDo":     inRun(func(w *task) { forkjoin.SplitDo(w, nil, 1, 2) }),
		"Both first":  inRun(func(w *task) { forkjoin.Both[int](w, nil, other) }),
		"Both second": inRun(func(w *task) { forkjoin.Both[int, int](w, other, nil) }),
		"Do":          inRun(func(w *task) { forkjoin.Do(w, func(w *task) { other(w) }, nil) }),
		"Blocking":    inRun(func(*task) { forkjoin.Blocking(nil) }),
	} {
		assert.ErrorContains(t, err, "nil function", name)
	}
	assertUsable(t, p)
}

func TestNilOrZeroFutureIsAnError(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	ctx := forkjoin.WithPool(bg, p)
	for _, f := range []*future{nil, new(future)} {
		for name, err := range map[string]error{
			"Get":   testenv.ErrOf(f.Get(bg)),
			"Join":  testenv.ErrOf(forkjoin.Run(bg, p, f.Join)),
			"Then":  testenv.ErrOf(forkjoin.Then(ctx, f, increment).Get(bg)),
			"Catch": testenv.ErrOf(forkjoin.Catch(ctx, f, func(context.Context, error) (int, error) { return 1, nil }).Get(bg)),
			"All":   testenv.ErrOf(forkjoin.All(resolved(1), f).Get(bg)),
			"Any":   testenv.ErrOf(forkjoin.Any(resolved(1), f).Get(bg)),
		} {
			assert.ErrorContains(t, err, "nil future", name)
		}
		assert.True(t, testenv.Settled(f))
		assert.False(t, f.Cancel())
	}
}

func TestNilContextIsAnError(t *testing.T) {
	var ctx context.Context
	p := newPool(t, forkjoin.Config{Workers: 1})
	for name, start := range starters {
		assert.ErrorContains(t, start(ctx, p, mustNotRun(t)), "nil context", name)
		assert.ErrorContains(t, start(ctx, nil, mustNotRun(t)), "nil context", name)
	}
	assert.ErrorContains(t, testenv.ErrOf(resolved(1).Get(ctx)), "nil context")
	assert.ErrorContains(t, testenv.ErrOf(forkjoin.Then(ctx, resolved(1), increment).Get(bg)), "nil context")
}

func TestEndedContextRunsNothing(t *testing.T) {
	cancelled, cancel := context.WithCancelCause(bg)
	cancel(errBoom)
	expired, stop := context.WithDeadline(bg, time.Unix(0, 0))
	defer stop()
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for name, start := range starters {
			err := start(cancelled, p, mustNotRun(t))
			assert.ErrorIs(t, err, context.Canceled, name)
			assert.ErrorIs(t, err, errBoom, name)
			assert.ErrorIs(t, start(expired, p, mustNotRun(t)), context.DeadlineExceeded, name)
			assert.NoError(t, p.Do(bg, func(*task) error {
				assert.ErrorIs(t, start(cancelled, p, mustNotRun(t)), context.Canceled, "nested "+name)
				return nil
			}))
		}
	}, 1)
}

func TestClosedPoolRunsNothing(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		require.NoError(t, p.Close())
		for name, start := range starters {
			assert.ErrorIs(t, start(bg, p, mustNotRun(t)), forkjoin.ErrClosed, name)
			assert.ErrorIs(t, start(forkjoin.WithPool(bg, p), nil, mustNotRun(t)), forkjoin.ErrClosed, name)
		}
		stage := forkjoin.Then(forkjoin.WithPool(bg, p), resolved(1), increment)
		assert.ErrorIs(t, testenv.ErrOf(stage.Get(bg)), forkjoin.ErrClosed)
	}, 2)
}

func TestRefusedCombinatorLosesNoError(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	for name, refuse := range map[string]func(*task, *future){
		"All":  func(_ *task, f *future) { forkjoin.All(f, nil) },
		"Any":  func(_ *task, f *future) { forkjoin.Any(f, nil) },
		"Then": func(w *task, f *future) { forkjoin.Then[int, int](w.Context(), f, nil) },
	} {
		err := p.Do(bg, func(w *task) error {
			refuse(w, forkjoin.Fork(w, fails(errBoom)))
			return nil
		})
		assert.ErrorIs(t, err, errBoom, name)
	}
}

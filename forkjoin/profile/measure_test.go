package profile_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/profile"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARunThatCannotStartHasNoReport(t *testing.T) {
	p, closed := testenv.Start(t, forkjoin.New, forkjoin.Config{}), testenv.Start(t, forkjoin.New, forkjoin.Config{})
	require.NoError(t, closed.Close())
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx  context.Context
		pool *forkjoin.Pool
		fn   func(*forkjoin.Task) error
		want string
	}{
		{nil, p, job, "nil context"},
		{t.Context(), p, nil, "nil function"},
		{t.Context(), closed, job, "pool is closed"},
		{forkjoin.WithPool(t.Context(), closed), nil, job, "pool is closed"},
		{cancelled, p, job, "context canceled"},
	} {
		r, err := profile.Measure(c.ctx, c.pool, c.fn)
		assert.ErrorContains(t, err, c.want)
		assert.Nil(t, r)
	}
}

func TestAFailedRunIsStillReported(t *testing.T) {
	errLost := errors.New("lost")
	for want, fail := range map[string]func(*forkjoin.Task){
		"lost":        func(t *forkjoin.Task) { t.Fail(errLost) },
		"panic: lost": func(*forkjoin.Task) { panic(errLost) },
		"Goexit":      func(*forkjoin.Task) { runtime.Goexit() },
	} {
		synctest.Test(t, func(t *testing.T) {
			// With a hook, the caller is never the goroutine that exits.
			p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 2, Threads: forkjoin.Threads{OnStart: func(int) {}}})
			r, err := profile.Measure(t.Context(), p, func(t *forkjoin.Task) error {
				tree(t, 2)
				forkjoin.Do(t, func(t *forkjoin.Task) { spend(2); fail(t) })
				return nil
			})
			assert.ErrorContains(t, err, want)
			assert.Equal(t, 6*unit, r.Work)
			assert.Equal(t, 3*unit, r.Span)
		})
	}
}

func TestStealsAreThoseOfTheMeasuredRun(t *testing.T) {
	p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 2})
	for range 2 {
		r, err := profile.Measure(t.Context(), p, func(t *forkjoin.Task) error {
			stolen(t, func(*forkjoin.Task) {})
			return nil
		})
		require.NoError(t, err)
		assert.Equal(t, int64(1), r.Steals)
	}
}

func TestRunsThatShareAPoolAreMeasuredApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 3})
		var wg sync.WaitGroup
		for depth := range 6 {
			fn := func(t *forkjoin.Task) error { tree(t, depth); return nil }
			wg.Go(func() { assert.NoError(t, p.Do(t.Context(), fn)) })
			wg.Go(func() {
				r, err := profile.Measure(t.Context(), p, fn)
				assert.NoError(t, err)
				assert.Equal(t, unit<<depth, r.Work)
				assert.Equal(t, unit, r.Span)
			})
		}
		wg.Wait()
	})
}

func TestAnotherMeasurementIsLeftOut(t *testing.T) {
	var inner *profile.Report
	outer := exactly(t, 2, func(t *forkjoin.Task) (err error) {
		var f *future
		inner, err = profile.Measure(t.Context(), nil, func(t *forkjoin.Task) error {
			f = forkjoin.Fork(t, after(5))
			return nil
		})
		after(1, f)(t)
		return err
	})
	assert.Equal(t, 5*unit, inner.Span)
	assert.Equal(t, unit, outer.Work)
	assert.Equal(t, unit, outer.Span)
}

func TestDetachedWorkCountsOnceItHasFinished(t *testing.T) {
	r := exactly(t, 4, func(t *forkjoin.Task) error {
		forkjoin.Async(t.Context(), nil, after(100))
		short := forkjoin.Async(t.Context(), nil, after(3))
		promise, ended := forkjoin.NewPromise[int]()
		go func() { <-short.Done(); promise.Resolve(0) }()
		_, err := after(1, ended)(t)
		return err
	})
	assert.Equal(t, 4*unit, r.Work)
	assert.Equal(t, 3*unit, r.Span)
}

func TestMemoryDoesNotGrowWithForks(t *testing.T) {
	const rounds = 20_000
	var before, after int64
	r, err := profile.Measure(t.Context(), testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 2}), func(t *forkjoin.Task) error {
		before = testenv.LiveHeap()
		for range rounds { // each lengthens the critical path, on alternating paths
			forkjoin.Do(t, func(*forkjoin.Task) {}, func(*forkjoin.Task) {})
			t.Go(func(*forkjoin.Task) error { return nil })
			t.Wait()
		}
		after = testenv.LiveHeap()
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, int64(2*rounds), r.Forks)
	assert.Len(t, written(t, r).Sample, 4)
	assert.Less(t, after-before, r.Forks*4, "bytes kept")
}

package parallel_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

var errLate = errors.New("late")

// logged runs test in a bubble, with a context whose pool of two workers logs to log.
func logged(t *testing.T, name string, test func(t *testing.T, ctx context.Context, log *testenv.Log)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			log := new(testenv.Log)
			test(t, poolContext(t, forkjoin.Config{Workers: 2, Logger: log.Logger()}), log)
		})
	})
}

// pairs are calls that give 0 and 1 to a function.
var pairs = map[string]func(context.Context, func(int) error) error{
	"For": func(ctx context.Context, fn func(int) error) error { return parallel.For(ctx, 2, fn) },
	"Find": func(ctx context.Context, fn func(int) error) error {
		return findErr(parallel.Find(ctx, 2, func(_ context.Context, i int) (int, bool, error) { return 0, false, fn(i) }))
	},
	"MapSeq": func(ctx context.Context, fn func(int) error) error {
		return testenv.ErrOf(collect(parallel.MapSeq(ctx, slices.Values([]int{0, 1}), func(i int) (int, error) { return 0, fn(i) })))
	},
	"Pipe": func(ctx context.Context, fn func(int) error) error {
		return parallel.Pipe(ctx, source([]int{0, 1}), func(_ context.Context, i int) (int, error) { return 0, fn(i) }, discard)
	},
}

func TestAFirstErrorHidesOnlyWhatAddsNothing(t *testing.T) {
	for call, pair := range pairs {
		for name, c := range map[string]struct {
			first error
			late  func() error
			both  bool
		}{
			"error, panic":         {errBoom, func() error { panic(errLate) }, true},
			"cancellation, panic":  {context.Canceled, func() error { panic(errLate) }, true},
			"cancellation, error":  {context.Canceled, func() error { return errLate }, true},
			"error, error":         {errBoom, func() error { return errLate }, false},
			"error, cancellation":  {errBoom, func() error { return context.Canceled }, false},
			"nested cancellations": {context.Canceled, func() error { return errors.Join(context.Canceled, errLate) }, true},
		} {
			logged(t, call+": "+name, func(t *testing.T, ctx context.Context, log *testenv.Log) {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				err := pair(ctx, func(i int) error {
					if time.Sleep(time.Duration(1+i) * time.Second); i == 1 {
						return c.late()
					}
					if c.first == context.Canceled {
						cancel()
						return nil
					}
					return c.first
				})
				if c.both {
					assert.ErrorIs(t, err, c.first)
					assert.ErrorIs(t, err, errLate)
				} else {
					assert.Same(t, c.first, err)
				}
				assert.Zero(t, log.Count("late"))
			})
		}
	}
}

func TestABodyThatCancelsItsLoopKeepsItsError(t *testing.T) {
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		err := parallel.For(ctx, 10_000, func(i int) error {
			if i != 10 {
				return nil
			}
			cancel()
			time.Sleep(100 * time.Microsecond)
			return errBoom
		})
		assert.ErrorIs(t, err, context.Canceled)
		assert.ErrorIs(t, err, errBoom)
	})
}

func TestASmallSortsPanicHidesNoCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := parallel.SortFunc(ctx, []int{2, 1}, func(int, int) int { cancel(); panic(errBoom) })
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorIs(t, err, errBoom)
}

func TestAPanicThatNoCallReturnsIsLogged(t *testing.T) {
	secondPanics := func(i int) (int, error) {
		if time.Sleep(time.Duration(1+i) * time.Second); i == 1 {
			panic(errLate)
		}
		return 7, nil
	}
	logged(t, "a loser of Find", func(t *testing.T, ctx context.Context, log *testenv.Log) {
		v, ok, err := parallel.Find(ctx, 2, func(_ context.Context, i int) (int, bool, error) {
			v, err := secondPanics(i)
			return v, true, err
		})
		assert.Equal(t, []any{7, true, nil}, []any{v, ok, err})
		assert.Equal(t, 1, log.Count("panic: late"))
	})
	logged(t, "read-ahead before a break", func(t *testing.T, ctx context.Context, log *testenv.Log) {
		for _, err := range parallel.MapSeq(ctx, slices.Values([]int{0, 1}), secondPanics) {
			assert.NoError(t, err)
			break
		}
		assert.Equal(t, 1, log.Count("panic: late"))
	})
}

func TestPipeKeepsAPanicOfItsSourceThatTheSinkNeverReaches(t *testing.T) {
	logged(t, "", func(t *testing.T, ctx context.Context, _ *testenv.Log) {
		err := parallel.Pipe(ctx, func(yield func(int, error) bool) { yield(0, nil); panic(errLate) }, relay,
			func(int) error { time.Sleep(time.Second); return errBoom })
		assert.ErrorIs(t, err, errBoom)
		assert.ErrorIs(t, err, errLate)
	})
}

func TestEarlierResultsComeBeforeAGoexit(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for at := 0; at < 300; at += 59 {
			var calls [1 << 12]atomic.Int32
			got, err := collect(parallel.MapSeq(ctx, naturals(new(int)), func(x int) (int, error) {
				assert.EqualValues(t, 1, calls[x].Add(1))
				if x == at {
					runtime.Goexit()
				}
				return x, nil
			}))
			require.ErrorContains(t, err, "Goexit")
			require.True(t, slices.Equal(testenv.UpTo(at), got), "Goexit at %d, after %d results", at, len(got))
		}
	})
}

package parallel_test

import (
	"context"
	"errors"
	"iter"
	"log/slog"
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
	"github.com/magpie/magpie/forkjoin/profile"
	"github.com/magpie/magpie/internal/testenv"
)

// infallible gives seq a nil error for each element.
func infallible[E any](seq iter.Seq[E]) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) { seq(func(x E) bool { return yield(x, nil) }) }
}

func source(s []int) iter.Seq2[int, error] { return infallible(slices.Values(s)) }

func relay(_ context.Context, x int) (int, error) { return x, nil }

func discard(int) error { return nil }

// into returns a sink that appends to *s, with no lock: the race detector would
// see a call from any goroutine but the caller's.
func into(s *[]int) func(int) error {
	return func(x int) error {
		*s = append(*s, x)
		return nil
	}
}

func TestPipeAgreesWithASerialLoop(t *testing.T) {
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		for _, n := range []int{0, 1, 2, 17, 1000} {
			in := seeded(n).Perm(n)
			var want, got []int
			for _, x := range in {
				want = append(want, 3*x)
			}
			assert.NoError(t, parallel.Pipe(ctx, source(in), func(_ context.Context, x int) (int, error) { return 3 * x, nil }, into(&got)))
			assert.Equal(t, want, got)
		}
	})
}

func TestPipeReadsComputesAndWritesAtOnce(t *testing.T) {
	arrive := meet(4) // the sink of 0, fn of 1 and 2, and src before 3
	at := func(here bool) error {
		if here {
			return arrive()
		}
		return nil
	}
	require.NoError(t, parallel.Pipe(poolContext(t, forkjoin.Config{Workers: 2}),
		func(yield func(int, error) bool) {
			for i := 0; i < 5 && yield(i, at(i == 3)); i++ {
			}
		},
		func(_ context.Context, x int) (int, error) { return x, at(x == 1 || x == 2) },
		func(x int) error { return at(x == 0) }))
}

// converse runs a Pipe whose source waits for the answer to each element.
func converse(ctx context.Context) error {
	answered := make(chan struct{}, 1)
	return parallel.Pipe(ctx,
		func(yield func(int, error) bool) {
			for i, err := 0, error(nil); i < 200 && yield(i, err); i++ {
				err = pass(answered)
			}
		},
		relay, func(int) error { answered <- struct{}{}; return nil })
}

func TestAResultReachesTheSinkWhileTheSourceWaits(t *testing.T) {
	onEveryPath(t, func(t *testing.T, ctx context.Context) { assert.NoError(t, converse(ctx)) })
}

func TestPipeNeedsNoSecondWorker(t *testing.T) {
	for _, limit := range []int{0, 2} {
		cfg := forkjoin.Config{Workers: 1, MaxSpares: -1, Logger: slog.New(slog.DiscardHandler)}
		ctx := parallel.WithLimit(poolContext(t, cfg), limit)
		var got []int
		require.NoError(t, parallel.For(ctx, 1, func(int) error {
			return errors.Join(converse(ctx), parallel.Pipe(ctx, source(testenv.UpTo(300)), relay, into(&got)))
		}))
		assert.Equal(t, testenv.UpTo(300), got)
	}
}

func TestPipeHoldsSixteenElementsAWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var read atomic.Int64
		endless := func(yield func(int) bool) {
			for yield(int(read.Add(1) - 1)) {
			}
		}
		assert.Equal(t, errBoom, parallel.Pipe(poolContext(t, forkjoin.Config{Workers: 2}), infallible(endless), relay, func(x int) error {
			time.Sleep(time.Second)
			if assert.EqualValues(t, x+2*16, read.Load()); x == 100 {
				return errBoom
			}
			return nil
		}))
	})
}

func TestPipeHoldsMoreOnlyWhileElementsPassQuickly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var read atomic.Int64
		counted := func(yield func(int) bool) {
			for read.Load() < 4000 && yield(int(read.Add(1)-1)) {
			}
		}
		var held []int
		require.NoError(t, parallel.Pipe(poolContext(t, forkjoin.Config{Workers: 2}), infallible(counted), relay, func(x int) error {
			if x >= 2000 {
				time.Sleep(time.Second)
				held = append(held, int(read.Load())-x)
			}
			return nil
		}))
		assert.Equal(t, 2*128, slices.Max(held))
		assert.Equal(t, 2*16, held[1000])
	})
}

func TestAFailureInAnyStageFollowsTheEarlierResults(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for _, fail := range []func() error{func() error { return errBoom }, func() error { panic(errBoom) }} {
			for _, stage := range []string{"src", "fn", "sink"} {
				for _, at := range []int{0, 1, 150} {
					failIn := func(here string, x int) error {
						if here == stage && x == at {
							return fail()
						}
						return nil
					}
					got := []int{}
					err := parallel.Pipe(ctx,
						func(yield func(int, error) bool) {
							for i := 0; yield(i, failIn("src", i)); i++ {
							}
						},
						func(ctx context.Context, x int) (int, error) {
							if x > at {
								return x, errors.Join(pass(ctx.Done()), errors.New("a later failure"))
							}
							return x, failIn("fn", x)
						},
						func(x int) error {
							if err := failIn("sink", x); err != nil {
								return err
							}
							return into(&got)(x)
						})
					require.ErrorIs(t, err, errBoom, stage)
					require.Equal(t, testenv.UpTo(at), got, stage)
				}
			}
		}
	})
}

func TestPipeLogsAPanicThatComesTooLateToReturn(t *testing.T) {
	testenv.Alone(t, func() {
		var log testenv.Log
		slog.SetDefault(log.Logger())
		returned := testenv.GateFor(t)
		assert.ErrorIs(t, parallel.Pipe(t.Context(),
			func(yield func(int, error) bool) {
				yield(1, nil)
				returned.Wait()
				panic("a late one")
			},
			func(_ context.Context, x int) (int, error) { return x, nil },
			func(int) error { return errBoom }), errBoom)
		returned.Open()
		testenv.Eventually(t, "the panic is logged", func() bool { return log.Count("a late one") == 1 })
	})
}

func TestPipeLogsAPanicThatFollowsAFailureOfFn(t *testing.T) {
	testenv.Alone(t, func() {
		var log testenv.Log
		slog.SetDefault(log.Logger())
		synctest.Test(t, func(t *testing.T) {
			assert.ErrorIs(t, parallel.Pipe(t.Context(),
				func(yield func(int, error) bool) {
					for i := 0; yield(i, nil); i++ {
						time.Sleep(time.Second)
					}
					panic("a late one")
				},
				func(_ context.Context, x int) (int, error) {
					if x > 0 {
						return 0, errBoom
					}
					return x, nil
				},
				func(int) error {
					time.Sleep(time.Hour) // so src ends before Pipe does
					return nil
				}), errBoom)
		})
		assert.Equal(t, 1, log.Count("a late one"))
	})
}

func TestPipeWaitsForFnButNotForABlockedSource(t *testing.T) {
	for name, leave := range map[string]func(cancel func()) error{
		"error":  func(func()) error { return errBoom },
		"cancel": func(cancel func()) error { cancel(); return nil },
		"Goexit": func(func()) error { runtime.Goexit(); return nil },
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(poolContext(t, forkjoin.Config{Workers: 2}))
			defer cancel()
			blocked, left, wanted := testenv.GateFor(t), testenv.NewGate(), make(chan bool)
			var g gauge
			go func() {
				defer left.Open()
				assert.Error(t, parallel.Pipe(ctx,
					func(yield func(int, error) bool) {
						_ = yield(1, nil) && yield(2, nil)
						blocked.Wait()
						wanted <- yield(3, nil)
					},
					func(_ context.Context, x int) (int, error) {
						g.during(func() { time.Sleep(time.Duration(x) * time.Hour) })
						return x, nil
					},
					func(int) error { return leave(cancel) }), name)
			}()
			left.Wait()
			assert.EqualValues(t, 2, g.peak.Load(), name)
			assert.Zero(t, g.now.Load(), name)
			blocked.Open()
			assert.False(t, <-wanted, name)
		})
	}
}

func TestPipeNoticesItsContextWhileTheSourceIsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(poolContext(t, forkjoin.Config{Workers: 1}), time.Second)
		defer cancel()
		blocked := testenv.GateFor(t)
		err := parallel.Pipe(ctx, func(func(int, error) bool) { blocked.Wait() }, relay, discard)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestAMeasuredRunCountsThePipesTasks(t *testing.T) {
	report, err := profile.Measure(t.Context(), nil, func(task *forkjoin.Task) error {
		return parallel.Pipe(task.Context(), source(testenv.UpTo(50)), relay, discard)
	})
	require.NoError(t, err)
	assert.EqualValues(t, 50, report.Forks)
}

func TestPipeReportsGoexitInItsSource(t *testing.T) {
	var got []int
	err := parallel.Pipe(t.Context(), func(yield func(int, error) bool) {
		yield(7, nil)
		runtime.Goexit()
	}, relay, into(&got))
	assert.ErrorAs(t, err, new(*forkjoin.PanicError))
	assert.Equal(t, []int{7}, got)
}

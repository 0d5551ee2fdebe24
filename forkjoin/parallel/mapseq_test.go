package parallel_test

import (
	"context"
	"errors"
	"iter"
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

func identity(x int) (int, error) { return x, nil }

// naturals is an endless source that counts in *read, with no lock: the race
// detector would see a read from any goroutine but the consumer's.
func naturals(read *int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for {
			if *read++; !yield(*read - 1) {
				return
			}
		}
	}
}

func TestMapSeqKeepsOrderAndCanBeRangedAgain(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for _, n := range []int{1, 2, 17, 3000} {
			in := seeded(n).Perm(n)
			seq := parallel.MapSeq(ctx, slices.Values(in), identity)
			for range 2 {
				got, err := collect(seq)
				require.NoError(t, err)
				require.Equal(t, in, got)
			}
		}
	})
}

func TestMapSeqRunsCallsInParallel(t *testing.T) {
	arrive := meet(8)
	got, err := collect(parallel.MapSeq(poolContext(t, forkjoin.Config{Workers: 8}), slices.Values(testenv.UpTo(8)),
		func(x int) (int, error) { return x, arrive() }))
	require.NoError(t, err)
	assert.Equal(t, testenv.UpTo(8), got)
}

func TestMapSeqReadsOnlySoFarAheadAndLeavesNothingRunning(t *testing.T) {
	const workers = 2
	ctx := poolContext(t, forkjoin.Config{Workers: workers})
	for _, take := range []int{1, 10, 3000} {
		var read int
		var over atomic.Bool
		for x, err := range parallel.MapSeq(ctx, naturals(&read), func(x int) (int, error) {
			assert.False(t, over.Load(), "fn ran after the loop had ended")
			return x, nil
		}) {
			require.NoError(t, err)
			require.LessOrEqual(t, read-x, min(64*workers, 2*workers+x))
			if x == take-1 {
				break
			}
		}
		over.Store(true)
	}
}

func TestMapSeqWaitsForRunningCallsHoweverTheLoopEnds(t *testing.T) {
	for name, leave := range map[string]func(){"break": func() {}, "panic": func() { panic(errBoom) }} {
		synctest.Test(t, func(t *testing.T) {
			ctx := poolContext(t, forkjoin.Config{Workers: 4})
			var running, peak atomic.Int64
			func() {
				defer func() { assert.Equal(t, name == "panic", recover() != nil) }()
				for range parallel.MapSeq(ctx, naturals(new(int)), func(x int) (int, error) {
					running.Add(1)
					defer running.Add(-1)
					time.Sleep(time.Duration(x+1) * time.Second)
					return x, nil
				}) {
					peak.Store(running.Load())
					leave()
					break
				}
			}()
			assert.Positive(t, peak.Load())
			assert.Zero(t, running.Load())
		})
	}
}

func TestMapSeqKeepsUpWithASlowSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := poolContext(t, forkjoin.Config{Workers: 2})
		var read int
		var done atomic.Int64
		bursts := func(yield func(int) bool) {
			for x := range naturals(&read) {
				if x%50 == 0 {
					time.Sleep(time.Second)
					assert.EqualValues(t, x, done.Load(), "an element was held back during a pause")
				}
				if x == 500 || !yield(x) {
					return
				}
			}
		}
		got, err := collect(parallel.MapSeq(ctx, bursts, func(x int) (int, error) {
			done.Add(1)
			return x, nil
		}))
		require.NoError(t, err)
		assert.Equal(t, testenv.UpTo(500), got)
	})
}

func TestMapSeqGivesEveryResultBeforeTheEarliestFailure(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for _, at := range []int{0, 1, 7, 500} {
			for _, fail := range []func() error{func() error { return errBoom }, func() error { panic(errBoom) }} {
				got, err := collect(parallel.MapSeq(ctx, naturals(new(int)), func(x int) (int, error) {
					if x == at {
						return x, fail()
					} else if x > at {
						return x, errors.New("a later failure")
					}
					return x, nil
				}))
				require.ErrorIs(t, err, errBoom)
				require.True(t, slices.Equal(testenv.UpTo(at), got))
			}
		}
	})
}

func TestMapSeqReportsGoexit(t *testing.T) {
	_, err := collect(parallel.MapSeq(poolContext(t, forkjoin.Config{Workers: 2}), naturals(new(int)),
		func(x int) (int, error) {
			if x == 100 {
				runtime.Goexit()
			}
			return x, nil
		}))
	assert.ErrorAs(t, err, new(*forkjoin.PanicError))
}

func TestMapSeqReportsASourceThatEndedWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := collect(parallel.MapSeq(ctx, func(func(int) bool) { cancel() }, identity))
	assert.ErrorIs(t, err, context.Canceled)
}

func TestMapSeqWorksWithPullOnBothSides(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		read, stopSource := iter.Pull(naturals(new(int)))
		defer stopSource()
		next, stop := iter.Pull2(parallel.MapSeq(ctx, func(yield func(int) bool) {
			for x, _ := read(); yield(x); x, _ = read() {
			}
		}, identity))
		defer stop()
		for want := range 1000 {
			got, err, ok := next()
			require.True(t, ok)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	})
}

func TestMapSeqNeedsNoSecondThread(t *testing.T) {
	ctx := poolContext(t, forkjoin.Config{Workers: 1, MaxSpares: -1})
	var got []int
	require.NoError(t, parallel.For(ctx, 1, func(int) error {
		inner := func(yield func(int) bool) {
			for x, err := range parallel.MapSeq(ctx, naturals(new(int)), identity) {
				if !assert.NoError(t, err) || x == 1000 || !yield(x) {
					return
				}
			}
		}
		var err error
		got, err = collect(parallel.MapSeq(ctx, inner, identity))
		return err
	}))
	assert.Equal(t, testenv.UpTo(1000), got)
}

func TestMapSeqMayBePulledInsideBlockingOnUnlockedWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := poolContext(t, forkjoin.Config{Workers: 2, Threads: forkjoin.Threads{Unlocked: true}})
		got, err := parallel.Map(ctx, testenv.UpTo(20), func(x int) (v int, err error) {
			forkjoin.Blocking(func() {
				next, stop := iter.Pull2(parallel.MapSeq(ctx, slices.Values([]int{x, 0}), identity))
				defer stop()
				v, err, _ = next()
			})
			return v, err
		})
		require.NoError(t, err)
		assert.Equal(t, testenv.UpTo(20), got)
	})
}

func TestMapSeqEndsWithAnErrorIfItsPoolCloses(t *testing.T) {
	p, err := forkjoin.New(forkjoin.Config{Workers: 2})
	require.NoError(t, err)
	for _, err = range parallel.MapSeq(forkjoin.WithPool(t.Context(), p), naturals(new(int)), identity) {
		require.NoError(t, p.Close())
	}
	assert.ErrorIs(t, err, forkjoin.ErrClosed)
}

func TestMapSeqOutlastsItsCallsThoughItsLastWaitMeetsGoexit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := poolContext(t, forkjoin.Config{Workers: 3, MaxSpares: -1})
		paced := func(yield func(int) bool) {
			for i := 0; yield(i); i++ {
				time.Sleep(time.Second)
			}
		}
		var running atomic.Int32
		fn := func(x int) (int, error) {
			running.Add(1)
			defer running.Add(-1)
			if x == 0 {
				time.Sleep(1500 * time.Millisecond)
				return x, nil
			}
			time.Sleep(time.Minute) // until only the consumer is free to take the fork
			return forkjoin.Run(ctx, nil, func(t *forkjoin.Task) (int, error) {
				if x == 1 {
					t.Go(func(*forkjoin.Task) error { runtime.Goexit(); return nil })
				}
				time.Sleep(time.Hour)
				return x, nil
			})
		}
		_, err := forkjoin.Async(ctx, nil, func(*forkjoin.Task) (int, error) {
			for range parallel.MapSeq(ctx, paced, fn) {
				time.Sleep(time.Second) // for the third call to start
				break
			}
			return 0, nil
		}).Get(ctx)
		assert.ErrorAs(t, err, new(*forkjoin.PanicError))
		assert.Zero(t, running.Load())
	})
}

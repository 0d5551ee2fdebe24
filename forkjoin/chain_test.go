package forkjoin_test

import (
	"context"
	"runtime/debug"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPromiseSettlesOnce(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		for range 200 {
			promise, f := forkjoin.NewPromise[int]()
			assert.False(t, f.Cancel())
			var won [4]bool
			var wg sync.WaitGroup
			for i := range 3 {
				wg.Go(func() { won[i] = promise.Resolve(i) })
				wg.Go(func() { <-f.Done() })
			}
			wg.Go(func() { won[3] = promise.Reject(errBoom) })
			v, err := f.Get(bg)
			wg.Wait()

			var want [4]bool
			want[v], want[3] = err == nil, err != nil
			require.Equal(t, want, won)
			again, errAgain := f.Get(bg)
			require.Equal(t, v, again)
			require.Equal(t, err, errAgain)
		}
	})
}

func TestRejectingWithNilStillFails(t *testing.T) {
	assert.ErrorContains(t, testenv.ErrOf(rejected(nil).Get(bg)), "nil error")
}

func TestThenTakesValuesAndCatchTakesErrors(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		ctx := forkjoin.WithPool(bg, p)
		format := func(_ context.Context, v int) (string, error) { return strconv.Itoa(v), nil }
		measure := func(_ context.Context, err error) (int, error) { return len(err.Error()), nil }
		assertValue(t, "7", forkjoin.Then(ctx, resolved(7), format))
		assert.Equal(t, errBoom, testenv.ErrOf(forkjoin.Then(ctx, rejected(errBoom), format).Get(bg)))
		assertValue(t, 7, forkjoin.Catch(ctx, resolved(7), measure))
		assertValue(t, 4, forkjoin.Catch(ctx, forkjoin.Then(ctx, rejected(errBoom), increment), measure))

		panicked := forkjoin.Then(ctx, resolved(1), func(context.Context, int) (int, error) { panic(errBoom) })
		replaced := forkjoin.Catch(ctx, panicked, func(_ context.Context, err error) (int, error) {
			var pe *forkjoin.PanicError
			assert.ErrorAs(t, err, &pe)
			return 0, errOther
		})
		assert.Equal(t, errOther, testenv.ErrOf(replaced.Get(bg)))
	}, 1, 2)
}

func TestStageNeverRunsInsideResolveOrThen(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		attach := func(*task) error {
			g := testenv.NewGate()
			gated := func(_ context.Context, v int) (int, error) { g.Wait(); return v, nil }
			promise, f := forkjoin.NewPromise[int]()
			before := forkjoin.Then(forkjoin.WithPool(bg, p), f, gated)
			promise.Resolve(2)
			after := forkjoin.Then(forkjoin.WithPool(bg, p), f, gated)
			g.Open()
			assertValue(t, []int{2, 2}, forkjoin.All(before, after))
			return nil
		}
		attach(nil)
		assert.NoError(t, p.Do(bg, attach))
	}, 1, 2)
}

func TestStageFailsWithItsContextAndCancelsNothingUpstream(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		ctx, cancel := context.WithTimeout(forkjoin.WithPool(bg, p), time.Second)
		defer cancel()
		start := time.Now()
		input := forkjoin.Async(bg, p, func(w *task) (int, error) { time.Sleep(time.Hour); return 1, w.Err() })
		caught := forkjoin.Catch(ctx, input, func(context.Context, error) (int, error) { return mustNotRun(t)(nil) })
		withdrawn := forkjoin.Then(ctx, input, increment)
		assert.True(t, withdrawn.Cancel())
		assert.ErrorIs(t, testenv.ErrOf(forkjoin.Then(ctx, input, increment).Get(bg)), context.DeadlineExceeded)
		assert.ErrorIs(t, testenv.ErrOf(caught.Get(bg)), context.DeadlineExceeded)
		assert.ErrorIs(t, testenv.ErrOf(forkjoin.Then(ctx, resolved(1), increment).Get(bg)), context.DeadlineExceeded)
		assert.Equal(t, time.Second, time.Since(start))
		assert.False(t, forkjoin.All(input).Cancel())
		assert.False(t, forkjoin.Any(input).Cancel())
		assertValue(t, 1, input)
	}, 1, 2)
}

func TestStageSettlesWhenItsInputRacesItsContext(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
			defer occupy(p, 1).Open() // so only the context can settle a stage
			for range testenv.Scaled(1000) {
				ctx, cancel := context.WithCancel(forkjoin.WithPool(bg, p))
				promise, f := forkjoin.NewPromise[int]()
				go promise.Resolve(1)
				go cancel()
				require.ErrorIs(t, watched(forkjoin.Then(ctx, f, increment)), context.Canceled)
			}
		}, 1)
	})
}

func TestAllWaitsForEveryInputAndKeepsArgumentOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, a := forkjoin.NewPromise[int]()
		last, b := forkjoin.NewPromise[int]()
		inputs := []*future{b, resolved(2), b}
		values, failure := forkjoin.All(inputs...), forkjoin.All(a, rejected(errOther), b)
		clear(inputs)
		first.Reject(errBoom)
		synctest.Wait()
		assert.False(t, testenv.Settled(failure))
		last.Resolve(1)
		assertValue(t, []int{1, 2, 1}, values)
		assert.Equal(t, errBoom, testenv.ErrOf(failure.Get(bg)))
		assertValue(t, []int{}, forkjoin.All[int]())
	})
}

func TestAnyOfCombinationsKeepsTheirOrderAfterAWaitHasGivenUp(t *testing.T) {
	over, cancel := context.WithCancel(t.Context())
	cancel()
	for want, order := range map[int][]int{0: {1, 0, 4, 2}, 2: {0, 2, 1, 4}, 3: {3, 2, 0, 1}, 4: {0, 4, 1, 2}} {
		var ps [5]*forkjoin.Promise[[]int]
		var fs [5]*forkjoin.Future[[]int]
		for i := range ps {
			ps[i], fs[i] = forkjoin.NewPromise[[]int]()
		}
		p0, f0 := forkjoin.NewPromise[int]()
		p1, f1 := forkjoin.NewPromise[int]()
		first := forkjoin.Any(fs[4], forkjoin.All(f0, f1), forkjoin.Any(fs[2], fs[3]))
		_, err := first.Get(over)
		require.ErrorIs(t, err, context.Canceled)
		for _, i := range order {
			if i < 2 {
				[]*forkjoin.Promise[int]{p0, p1}[i].Resolve(i)
			} else {
				ps[i].Resolve([]int{i})
			}
		}
		got, err := first.Get(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, got[0], "order %v", order)
	}
}

func TestAnyGivesTheFirstSuccessElseEveryError(t *testing.T) {
	slow, a := forkjoin.NewPromise[int]()
	quick, b := forkjoin.NewPromise[int]()
	first := forkjoin.Any(rejected(errBoom), a, b)
	assert.False(t, testenv.Settled(first))
	quick.Resolve(2)
	assert.True(t, slow.Resolve(1))
	assertValue(t, 2, first)

	err := testenv.ErrOf(forkjoin.Any(rejected(errBoom), rejected(errOther)).Get(bg))
	assert.ErrorIs(t, err, errBoom)
	assert.ErrorIs(t, err, errOther)
	assert.ErrorContains(t, testenv.ErrOf(forkjoin.Any[int]().Get(bg)), "no futures")
}

func TestCombinatorsRaceTheirInputs(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 4})
		for round := range testenv.Scaled(1000) {
			fs := make([]*future, 4)
			for i := range fs {
				if fs[i] = forkjoin.Async(bg, p, returns(i)); round>>i&1 == 1 {
					fs[i] = forkjoin.Async(bg, p, fails(errBoom))
				}
			}
			all := forkjoin.All(fs...)
			winner, err := forkjoin.Any(fs...).Get(bg)
			require.Equal(t, round%16 == 15, err != nil)
			require.True(t, err != nil || round>>winner&1 == 0)
			require.Equal(t, round%16 == 0, testenv.ErrOf(all.Get(bg)) == nil)
		}
	})
}

func TestJoinOfAChainRunsItsUnstartedTasks(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		assertValue(t, []int{2, 5, 3}, forkjoin.Async(bg, p, func(w *task) ([]int, error) {
			ctx := w.Context()
			shared := forkjoin.Then(ctx, forkjoin.Fork(w, returns(1)), increment)
			caught := forkjoin.Catch(ctx, forkjoin.Async(ctx, nil, fails(errBoom)),
				func(context.Context, error) (int, error) { return 5, nil })
			return forkjoin.All(shared, caught, forkjoin.Then(ctx, shared, increment)).Join(w)
		}))
	})
}

// A walk that visited each path, not each future, would never end.
func TestLadderOfDiamondsFinishes(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		assertValue(t, 100, forkjoin.Async(bg, p, func(w *task) (int, error) {
			f := forkjoin.Fork(w, returns(0))
			for range 100 {
				both := forkjoin.All(f, forkjoin.Then(w.Context(), f, increment))
				f = forkjoin.Then(w.Context(), both, func(_ context.Context, vs []int) (int, error) { return vs[1], nil })
			}
			return f.Join(w)
		}))
	}, 1, 2)
}

// The chains are long enough that quadratic time would not finish.
func TestLongChainsNeedNoDeepStack(t *testing.T) {
	long := 200_000
	if testenv.Full() {
		long = 1_000_000
	}
	for _, c := range []struct {
		name   string
		stages int
		err    error
		inTask bool
	}{
		{"succeeding", long, nil, false},
		{"failing", long, errBoom, false},
		{"succeeding under a join", 100_000, nil, true},
		{"failing under a join", 100_000, errBoom, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newPool(t, forkjoin.Config{Workers: 1})
			ctx, n := forkjoin.WithPool(bg, p), testenv.Scaled(c.stages)
			// Far less stack than a frame for each stage would take.
			defer debug.SetMaxStack(debug.SetMaxStack(256 << 10))
			build := func(f *future) *future {
				for range n {
					f = forkjoin.Then(ctx, f, increment)
				}
				return f
			}
			var f *future
			if c.inTask {
				f = forkjoin.Async(bg, p, func(w *task) (int, error) { return build(forkjoin.Fork(w, fails(c.err))).Join(w) })
			} else {
				g := testenv.NewGate()
				f = build(spawn(p, func(*task) error { g.Wait(); return c.err }))
				g.Open()
			}
			v, err := f.Get(bg)
			assert.Equal(t, c.err, err)
			assert.True(t, err != nil || v == n)
		})
	}
}

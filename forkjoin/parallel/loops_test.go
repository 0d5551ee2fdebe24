package parallel_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

// lengths lie on both sides of the sizes at which pieces and blocks change.
var lengths = []int{0, 1, 2, 3, 4, 8, 9, 63, 65, 255, 256, 257, 1000, 4096, 4097, 30_011}

func TestForAndRangeVisitEveryIndexOnce(t *testing.T) {
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		for _, n := range lengths {
			visits := make([]int, n)
			require.NoError(t, parallel.For(ctx, n, func(i int) error {
				visits[i]++
				return nil
			}))
			require.NoError(t, parallel.Range(ctx, n, func(lo, hi int) error {
				if lo >= hi {
					return fmt.Errorf("empty range [%d, %d)", lo, hi)
				}
				for i := lo; i < hi; i++ {
					visits[i] += 10
				}
				return nil
			}))
			require.Equal(t, slices.Repeat([]int{11}, n), visits)
		}
	})
}

func TestMapAndFilterAgreeWithSerialLoops(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for _, n := range lengths {
			in := seeded(n).Perm(n)
			want := make([]string, n)
			for i, x := range in {
				want[i] = fmt.Sprint(x)
			}
			got, err := parallel.Map(ctx, in, func(x int) (string, error) { return fmt.Sprint(x), nil })
			require.NoError(t, err)
			require.Equal(t, want, got)

			for _, below := range []int{0, 1, n / 2, n} {
				var calls atomic.Int64
				kept, err := parallel.Filter(ctx, in, func(x int) bool {
					calls.Add(1)
					return x < below
				})
				require.NoError(t, err)
				require.Equal(t, slices.DeleteFunc(slices.Clone(in), func(x int) bool { return x >= below }), kept)
				require.EqualValues(t, n, calls.Load())
			}
		}
	})
}

// An affine is the function ax+b. Composing them is associative, and does not commute.
type affine struct{ a, b uint64 }

func compose(f, g affine) affine { return affine{g.a * f.a, g.a*f.b + g.b} }

func composeAll(s []affine) affine {
	total := affine{1, 0}
	for _, f := range s {
		total = compose(total, f)
	}
	return total
}

func TestReduceAndScanKeepOrder(t *testing.T) {
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		for _, n := range append(testenv.UpTo(40), lengths...) {
			s := generate(random, n, func(v uint64, i int) affine { return affine{v | 1, uint64(i)} })
			total, err := parallel.Reduce(ctx, s, composeAll, compose)
			require.NoError(t, err)
			require.Equal(t, composeAll(s), total)

			want := slices.Clone(s)
			for i := 1; i < n; i++ {
				want[i] = compose(want[i-1], want[i])
			}
			require.NoError(t, parallel.Scan(ctx, s, compose))
			require.True(t, slices.Equal(want, s), "%d elements", n)
		}
	})
}

func add[E int | float64](a, b E) E { return a + b }

func sum[E int | float64](s []E) (total E) {
	for _, x := range s {
		total += x
	}
	return total
}

func TestReduceAndScanRoundAlikeOnAnyPool(t *testing.T) {
	in := generate(random, 50_000, func(v uint64, _ int) float64 { return math.Ldexp(float64(int64(v)), int(v%40)) })
	var first []float64
	onPools(t, func(t *testing.T, ctx context.Context) {
		for range 5 {
			total, err := parallel.Reduce(ctx, in, sum, add)
			require.NoError(t, err)
			require.NotEqual(t, sum(in), total, "the input is too tame to show a change of grouping")
			s := slices.Clone(in)
			require.NoError(t, parallel.Scan(ctx, s, add))
			if s = append(s, total); first == nil {
				first = s
			}
			require.True(t, slices.Equal(first, s))
		}
	})
}

func TestAReduceLeafMayAppendToItsPiece(t *testing.T) {
	got, err := parallel.Reduce(t.Context(), testenv.UpTo(5000),
		func(s []int) int { return sum(append(s, 0)) }, add)
	require.NoError(t, err)
	assert.Equal(t, sum(testenv.UpTo(5000)), got)
}

func TestIndexFuncFindsTheFirstMatchWithoutGoingFarPastIt(t *testing.T) {
	onPools(t, func(t *testing.T, ctx context.Context) {
		for _, n := range lengths {
			s, r := testenv.UpTo(n), seeded(n)
			for _, from := range []int{0, r.IntN(n + 1), r.IntN(n/8 + 1), max(n-1, 0), n} {
				var calls atomic.Int64
				match := func(x int) bool { return x >= from }
				got, err := parallel.IndexFunc(ctx, s, func(x int) bool {
					calls.Add(1)
					return match(x)
				})
				require.NoError(t, err)
				require.Equal(t, slices.IndexFunc(s, match), got)
				require.LessOrEqual(t, calls.Load(), int64(2*from+8*32))
			}
		}
	})
}

// meet returns a function that returns once n goroutines are in it.
func meet(n int) func() error {
	var arrived atomic.Int64
	all := make(chan struct{})
	return func() error {
		if arrived.Add(1) == int64(n) {
			close(all)
		}
		return pass(all)
	}
}

func TestAFewLongIterationsEachGetAWorker(t *testing.T) {
	for _, n := range []int{2, 3, 8} {
		ctx := poolContext(t, forkjoin.Config{Workers: n})
		arrive := meet(n)
		require.NoError(t, parallel.For(ctx, n, func(int) error { return arrive() }))
	}
}

func TestLongIterationsAtTheStartOfALoopAreShared(t *testing.T) {
	ctx := poolContext(t, forkjoin.Config{Workers: 2})
	arrive := meet(2)
	require.NoError(t, parallel.For(ctx, 100_000, func(i int) error {
		if i < 2 {
			return arrive()
		}
		return nil
	}))
}

func TestNoIterationWaitsBehindARunningOne(t *testing.T) {
	const n = 1002
	loops := map[string]func(context.Context, func(int) error) error{
		"For": func(ctx context.Context, body func(int) error) error { return parallel.For(ctx, n, body) },
		"Map": func(ctx context.Context, body func(int) error) error {
			return testenv.ErrOf(parallel.Map(ctx, testenv.UpTo(n), func(i int) (int, error) { return i, body(i) }))
		},
		"Find": func(ctx context.Context, body func(int) error) error {
			return findErr(parallel.Find(ctx, n, func(_ context.Context, i int) (int, bool, error) { return i, false, body(i) }))
		},
	}
	for name, loop := range loops {
		for _, c := range []struct{ workers, limit, long int }{{2, 0, 1}, {4, 0, 3}, {8, 3, 2}} {
			ctx := parallel.WithLimit(poolContext(t, forkjoin.Config{Workers: c.workers, MaxSpares: -1}), c.limit)
			for at := 0; at+c.long <= n; at += 41 {
				// Adjacent iterations hold all the workers but one until the rest are done.
				var done atomic.Int64
				rest := testenv.NewGate()
				require.NoError(t, loop(ctx, func(i int) error {
					if done.Add(1) == n {
						rest.Open()
					}
					if at <= i && i < at+c.long {
						return pass(rest.Done())
					}
					return nil
				}), "%s, %+v, at %d", name, c, at)
			}
		}
	}
}

func TestADeclaredWaitLetsASpareStartAnotherIteration(t *testing.T) {
	const n = 40
	arrive := meet(n)
	require.NoError(t, parallel.For(poolContext(t, forkjoin.Config{Workers: 2}), n, func(int) (err error) {
		forkjoin.Blocking(func() { err = arrive() })
		return err
	}))
}

func TestThievesAndOwnersNeverShareAnIteration(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		ctx := poolContext(t, forkjoin.Config{Workers: 4, Threads: forkjoin.Threads{Unlocked: true}})
		r := seeded(1)
		for range testenv.Scaled(2000) {
			visits := make([]int, 2+r.IntN(300))
			every := 1 + r.IntN(30)
			visit := func(i int) error {
				if visits[i]++; i%every == 0 {
					runtime.Gosched()
				}
				return nil
			}
			require.NoError(t, parallel.For(ctx, len(visits), visit))
			require.NoError(t, parallel.Range(ctx, len(visits), func(lo, hi int) error {
				for i := lo; i < hi; i++ {
					visit(i)
				}
				return nil
			}))
			require.Equal(t, slices.Repeat([]int{2}, len(visits)), visits)
		}
	})
}

// bracket shows the grouping of a reduction.
func bracket(a, b string) string { return "(" + a + " " + b + ")" }

func TestReduceAndReduceRangeHalveAListOfEvenLeaves(t *testing.T) {
	leaf := func(lo, hi int) string { return fmt.Sprint(lo, "+", hi-lo) }
	var model func(leaves []string) string
	model = func(leaves []string) string {
		if mid := len(leaves) / 2; mid > 0 {
			return bracket(model(leaves[:mid]), model(leaves[mid:]))
		}
		return leaves[0]
	}
	onEveryPath(t, func(t *testing.T, ctx context.Context) {
		for n, count := range map[int]int{0: 1, 1: 1, 3: 3, 63: 63, 65: 64, 1535: 64, 1536: 192, 30_011: 192, 1<<16 + 1: 384} {
			var leaves []string
			for lo := 0; len(leaves) < count; {
				left := count - len(leaves)
				hi := lo + (n-lo+left-1)/left
				leaves, lo = append(leaves, leaf(lo, hi)), hi
			}
			want := model(leaves)
			got, err := parallel.ReduceRange(ctx, n, leaf, bracket)
			assert.NoError(t, err)
			assert.Equal(t, want, got)
			if n > 0 {
				got, err = parallel.Reduce(ctx, testenv.UpTo(n), func(s []int) string { return leaf(s[0], s[0]+len(s)) }, bracket)
				assert.NoError(t, err)
				assert.Equal(t, want, got)
			}
		}
	})
}

func TestEndlessLoopsStopAtAFailure(t *testing.T) {
	failures := map[string]func(context.CancelFunc) error{
		"error":  func(context.CancelFunc) error { return errBoom },
		"panic":  func(context.CancelFunc) error { panic(errBoom) },
		"Goexit": func(context.CancelFunc) error { runtime.Goexit(); return nil },
		"cancel": func(cancel context.CancelFunc) error { cancel(); return nil },
	}
	// A hook keeps the caller from working, so that it outlives a Goexit.
	ctx := poolContext(t, forkjoin.Config{Workers: 2, Threads: forkjoin.Threads{OnStart: func(int) {}}})
	for name, fail := range failures {
		for _, loop := range []func(context.Context, func() error) error{
			func(ctx context.Context, body func() error) error {
				return parallel.For(ctx, math.MaxInt, func(int) error { return body() })
			},
			func(ctx context.Context, body func() error) error {
				return parallel.Range(ctx, math.MaxInt, func(_, _ int) error { return body() })
			},
		} {
			ctx, cancel := context.WithTimeout(ctx, testenv.Patience)
			var calls, running atomic.Int64
			err := loop(ctx, func() error {
				running.Add(1)
				defer running.Add(-1)
				if calls.Add(1) == 5000 {
					return fail(cancel)
				}
				return nil
			})
			assert.Zero(t, running.Load())
			assert.NotErrorIs(t, ctx.Err(), context.DeadlineExceeded, name)
			cancel()
			switch name {
			case "error", "panic":
				assert.ErrorIs(t, err, errBoom)
			case "Goexit":
				assert.ErrorAs(t, err, new(*forkjoin.PanicError))
			case "cancel":
				assert.ErrorIs(t, err, context.Canceled)
			}
		}
	}
}

func TestNoIterationStartsOnAWorkerAfterItsError(t *testing.T) {
	var visited []int
	err := parallel.For(poolContext(t, forkjoin.Config{Workers: 1}), 100_000, func(i int) error {
		if visited = append(visited, i); i == 10 {
			return errBoom
		}
		return nil
	})
	assert.Equal(t, errBoom, err)
	assert.Equal(t, testenv.UpTo(11), visited)
}

func TestCallsNestOnTheOuterContext(t *testing.T) {
	for _, workers := range []int{1, 2, 8} {
		ctx := poolContext(t, forkjoin.Config{Workers: workers, MaxSpares: -1})
		sums, err := parallel.Map(ctx, testenv.UpTo(40), func(n int) (int, error) {
			s := seeded(n).Perm(n * 150)
			if err := parallel.SortFunc(ctx, s, func(a, b int) int { return a - b }); err != nil {
				return 0, err
			}
			return parallel.Reduce(ctx, s[:n], sum, add)
		})
		require.NoError(t, err)
		for n, got := range sums {
			require.Equal(t, sum(testenv.UpTo(n)), got)
		}
	}
}

func TestCancellingNestedLoopsNeverLooksLikeSuccess(t *testing.T) {
	const n = 30
	onPools(t, func(t *testing.T, ctx context.Context) {
		for at := int64(1); at <= n*n; at += 29 {
			ctx, cancel := context.WithCancel(ctx)
			var calls atomic.Int64
			err := parallel.For(ctx, n, func(int) error {
				row, err := parallel.Map(ctx, testenv.UpTo(n), func(x int) (int, error) {
					if calls.Add(1) == at {
						cancel()
					}
					return x, nil
				})
				if err == nil {
					assert.Equal(t, testenv.UpTo(n), row)
				}
				return nil // even an outer body that drops the error
			})
			cancel()
			require.ErrorIs(t, err, context.Canceled)
		}
	})
}

func TestManyGoroutinesShareOnePool(t *testing.T) {
	ctx := poolContext(t, forkjoin.Config{Workers: 2})
	var wg sync.WaitGroup
	for g := range 8 {
		wg.Go(func() {
			s := seeded(g).Perm(40_000)
			assert.NoError(t, parallel.Sort(ctx, s))
			assert.True(t, slices.Equal(testenv.UpTo(len(s)), s))
		})
	}
	wg.Wait()
}

package forkjointest_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestContextLeavesNothingBehind(t *testing.T) {
	var ctx context.Context
	t.Run("user", func(t *testing.T) {
		ctx = forkjointest.Context(t)
		assert.NoError(t, run(ctx, func(root *task) { fib(root, 20) }))
	})
	assert.Error(t, ctx.Err())
	assert.ErrorIs(t, run(context.WithoutCancel(ctx), nothing), forkjoin.ErrClosed)
	goleak.VerifyNone(t, goleak.IgnoreAnyFunction("testing.(*T).Parallel"))
}

func TestContextWorksInABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.NoError(t, run(forkjointest.Context(t), func(root *task) { assert.Equal(t, 55, fib(root, 10)) }))
	})
}

func TestCheckRunsTwentySeedsAndClosesEachPool(t *testing.T) {
	var contexts []context.Context
	ended := 0
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		assert.True(t, strings.HasSuffix(t.Name(), fmt.Sprint("/seed=", len(contexts))), t.Name())
		contexts = append(contexts, ctx)
		started := make(chan struct{})
		forkjoin.Async(ctx, nil, func(*task) (int, error) {
			close(started)
			<-ctx.Done()
			ended++
			return 0, nil
		})
		<-started
	})
	require.Len(t, contexts, 20)
	assert.Equal(t, 20, ended)
	assert.ErrorIs(t, run(context.WithoutCancel(contexts[0]), nothing), forkjoin.ErrClosed)
}

func TestSeedDecidesTheOrder(t *testing.T) {
	orders := func(name string) (all []string) {
		t.Run(name, func(t *testing.T) {
			forkjointest.Check(t, func(t *testing.T, ctx context.Context) { all = append(all, mixedProgram(ctx)) })
		})
		return all
	}
	first := orders("first")
	assert.Equal(t, first, orders("again"))
	slices.Sort(first)
	assert.Len(t, slices.Compact(first), 20)
}

func TestSeedDecidesTheOrderInABusyProcess(t *testing.T) {
	program := func(ctx context.Context) (order []int) {
		var mu sync.Mutex
		parallel.For(ctx, 4, func(i int) error {
			for start := time.Now(); i == 1 && time.Since(start) < 8*time.Millisecond; {
				sink(make([]*int, 1<<14+i)) // so that it waits for the collector too
			}
			mu.Lock()
			defer mu.Unlock()
			order = append(order, i)
			return nil
		})
		return order
	}
	orders := func(name string) (all [][]int) {
		t.Run(name, func(t *testing.T) {
			forkjointest.Check(t, func(t *testing.T, ctx context.Context) { all = append(all, program(ctx)) })
		})
		return all
	}
	alone := orders("alone")
	var stop atomic.Bool
	var neighbour sync.WaitGroup
	defer neighbour.Wait()
	defer stop.Store(true)
	neighbour.Go(func() {
		for !stop.Load() {
			runtime.Gosched()
		}
	})
	assert.Equal(t, alone, orders("busy"))
}

// poolOf returns what stands for the pool that a run with ctx is given.
func poolOf(ctx context.Context) (p any) {
	run(ctx, func(t *task) { p = t.Context().Value(scope.PoolKey{}) })
	return p
}

func TestCallWithNoPoolUsesThatOfItsOwnTest(t *testing.T) {
	none := context.Background()
	usual := poolOf(none)
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
				own := ctx.Value(scope.PoolKey{})
				assert.Same(t, own, poolOf(none))
				assert.NoError(t, parallel.For(none, 2, func(int) error { assert.Same(t, own, poolOf(none)); return nil }))
				f := forkjoin.Async(none, nil, func(*task) (any, error) { return poolOf(none), nil })
				got, err := forkjoin.Then(none, f, func(ctx context.Context, p any) ([]any, error) {
					return []any{p, ctx.Value(scope.PoolKey{})}, nil
				}).Get(none)
				require.NoError(t, err)
				assert.Same(t, own, got[0])
				assert.Same(t, own, got[1])

				assert.Same(t, usual, poolOf(forkjoin.WithPool(none, nil)))
				assert.NoError(t, forkjoin.Default().Do(none, func(*task) error { assert.Same(t, usual, poolOf(none)); return nil }))
				other := make(chan any)
				go func() { other <- poolOf(none) }()
				assert.Same(t, usual, <-other)
			})
			assert.Same(t, usual, poolOf(none))
		})
	}
}

// mixedProgram returns the order in which many kinds of work ran.
func mixedProgram(ctx context.Context) string {
	var mu sync.Mutex
	var order strings.Builder
	note := func(what string, i int) (int, error) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprint(&order, what, i, " ")
		return i, nil
	}
	detached := forkjoin.Async(ctx, nil, func(*task) (int, error) { return note("async", 0) })
	stage := forkjoin.Then(ctx, detached, func(context.Context, int) (int, error) { return note("stage", 0) })
	run(ctx, func(root *task) {
		p, promised := forkjoin.NewPromise[int]()
		for i := range 3 {
			fork(root, func(t *task) {
				promised.Join(t)
				forkjoin.SplitDo(t, func(_ *task, j int) { note("branch", j) }, 2*i, 2*i+1)
			})
		}
		parallel.For(root.Context(), 5, func(i int) error { note("iteration", i); return nil })
		p.Resolve(0)
		for i := range parallel.MapSeq(ctx, slices.Values([]int{0, 1, 2}), func(i int) (int, error) { return note("element", i) }) {
			note("result", i)
		}
		parallel.For(root.Context(), 8, func(i int) error { note("until", i); return map[int]error{3: errStop}[i] })
	})
	stage.Get(ctx)
	return order.String()
}

func TestEveryUseOfAnotherFunctionsTaskPanics(t *testing.T) {
	p, settled := forkjoin.NewPromise[int]()
	p.Resolve(0)
	uses := map[string]func(*task){
		"Split":   func(t *task) { forkjoin.Split(t, fib, 0, 0) },
		"SplitDo": func(t *task) { forkjoin.SplitDo(t, func(*task, int) {}, 0, 0) },
		"Both":    func(t *task) { forkjoin.Both(t, (*task).Err, (*task).Err) },
		"Do":      func(t *task) { forkjoin.Do(t, nothing) },
		"Fork":    func(t *task) { fork(t, nothing) },
		"Go":      func(t *task) { t.Go((*task).Err) },
		"Wait":    func(t *task) { t.Wait() },
		"Join":    func(t *task) { settled.Join(t) },
		"SetName": func(t *task) { t.SetName("") },
		"Worker":  func(t *task) { t.Worker() },
		"Local":   func(t *task) { forkjoin.NewLocal[int](nil).Get(t) },
	}
	if testenv.Race {
		uses["ShouldSplit"] = func(t *task) { t.ShouldSplit() }
	}
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		try := func(other leak, want string) {
			for name, use := range uses {
				func() {
					defer func() { assert.Contains(t, fmt.Sprint(recover()), want, name) }()
					use(other.task())
				}()
			}
		}
		var root, branch, forked leak
		assert.NoError(t, run(ctx, func(t *task) {
			root = leakOf(t)
			fib(t, 2)
			forkjoin.Do(t, func(t *task) { branch = leakOf(t); try(root, wrongTask) }, nothing)
			try(branch, returned)
			forkjoin.Both(t, func(t *task) int { branch = leakOf(t); try(root, wrongTask); return 0 }, (*task).Err)
			try(branch, returned)
			fork(t, func(t *task) { forked = leakOf(t); try(root, wrongTask) }).Join(t)
			try(forked, returned)
			var plain sync.WaitGroup
			plain.Go(func() { try(root, wrongTask) })
			plain.Wait()
		}))
		try(root, returned)
	})
}

package forkjointest_test

import (
	"context"
	"iter"
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("runtime.handleEvent")) // Go's own, on WebAssembly
}

// A program is a test for Check.
type program = func(t *testing.T, ctx context.Context)

type (
	task   = forkjoin.Task
	future = forkjoin.Future[int]
)

// run calls fn as a run on the pool of ctx.
func run(ctx context.Context, fn func(*task)) error {
	_, err := forkjoin.Run(ctx, nil, func(t *task) (int, error) {
		fn(t)
		return 0, nil
	})
	return err
}

// inRun returns a program that is one run, which must succeed.
func inRun(fn func(t *testing.T, root *task)) program {
	return func(t *testing.T, ctx context.Context) {
		require.NoError(t, run(ctx, func(root *task) { fn(t, root) }))
	}
}

// fork is Fork for a function with no result.
func fork(t *task, fn func(*task)) *future {
	return forkjoin.Fork(t, func(t *task) (int, error) {
		fn(t)
		return 0, nil
	})
}

// A leak carries a task to where it must not be used. It is a channel because
// magpievet, which must find nothing in this repository, does not follow those.
type leak chan *task

func leakOf(t *task) leak {
	l := make(leak, 1)
	l <- t
	return l
}

func (l leak) task() *task {
	t := <-l
	l <- t
	return t
}

func nothing(*task) {}

func add(a, b int) int { return a + b }

// source yields the numbers below n, for Pipe.
func source(n int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for i := 0; i < n && yield(i, nil); i++ {
		}
	}
}

func fib(t *task, n int) int {
	if n < 2 {
		return n
	}
	if !t.ShouldSplit() {
		return fib(t, n-1) + fib(t, n-2)
	}
	return add(forkjoin.Split(t, fib, n-1, n-2))
}

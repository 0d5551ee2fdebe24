package forkjoin

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// All returns a future for the values of fs, in order. It waits for every one
// of them, and then fails with the first error in that order, if there is one.
// Later panics are joined to that, and so is the first real error to follow a
// cancellation or a panic.
//
// A Get or Join that gives up leaves nothing behind in fs. But once [Future.Done] has been
// called on the result, or if that is never waited for, each pending future of fs keeps it
// alive: about 600 bytes, for two futures. So a loop that waits with a timeout should call Get
// with a context that ends, or call All once, before the loop.
func All[T any](fs ...*Future[T]) *Future[[]T] {
	out := new(engine.Cell[[]T])
	if len(fs) == 0 {
		p, f := NewPromise[[]T]()
		p.Resolve([]T{})
		return f
	}
	nodes, err := nodesOf(fs)
	if err != nil {
		return failed[[]T](err)
	}
	fs = slices.Clone(fs)
	engine.All(out.Blank(), nodes, func() {
		values := make([]T, len(fs))
		for i, f := range fs {
			values[i], _ = f.cell().Result()
		}
		out.Set(values)
	})
	return (*Future[[]T])(out)
}

// Any returns a future for the first of fs to succeed. If none does, it fails
// with all their errors joined, and if fs is empty it fails at once.
//
// A winner makes the others' errors count as observed, but not their panics.
//
// Until the result settles, fs keep it alive if [Future.Done] has been called on it or it is
// never waited for. So in a loop, use Get with a context that ends, or call Any once: see [All].
//
// A wait for it sees that one of fs is started if none has been, and runs one itself only
// if no other goroutine may. If they all, in the end, wait for the waiter, some wait gets a
// [*DeadlockError] within milliseconds.
func Any[T any](fs ...*Future[T]) *Future[T] {
	if len(fs) == 0 {
		return failed[T](errors.New("forkjoin: Any of no futures"))
	}
	nodes, err := nodesOf(fs)
	if err != nil {
		return failed[T](err)
	}
	fs = slices.Clone(fs)
	out := new(engine.Cell[T])
	engine.Any(out.Blank(), nodes, func(winner int) {
		v, _ := fs[winner].cell().Result()
		out.Set(v)
	})
	return (*Future[T])(out)
}

// Completed yields the index and error of each of fs as it settles, so that its
// value can then be read without waiting. If ctx ends first, it yields -1 and
// that error, and stops; so it does if ctx or a future is nil.
//
// Only an error that was yielded counts as observed. Each step is a wait as for
// [Any], and may yield -1 and a [*DeadlockError].
func Completed[T any](ctx context.Context, fs ...*Future[T]) iter.Seq2[int, error] {
	fs = slices.Clone(fs)
	return func(yield func(int, error) bool) {
		nodes, err := nodesOf(fs)
		if ctx == nil {
			err = scope.ErrNil
		}
		if err != nil {
			yield(-1, err)
			return
		}
		completions := engine.NewCompletions(nodes)
		defer completions.Stop()
		for range fs {
			i, err := completions.Next(ctx)
			if err != nil {
				yield(-1, err)
				return
			}
			if _, err := fs[i].cell().Result(); !yield(i, err) {
				return
			}
		}
	}
}

func nodesOf[T any](fs []*Future[T]) ([]*engine.Node, error) {
	nodes := make([]*engine.Node, len(fs))
	for i, f := range fs {
		if nodes[i] = f.cell().Node(); nodes[i] == nil {
			return nil, fmt.Errorf("%w at index %d", engine.ErrNilFuture, i)
		}
	}
	return nodes, nil
}

package forkjoin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// Then returns a future for fn applied to f's value. If f fails, so does the
// result, and fn is not called.
//
// fn runs as a task on the pool of ctx, never inside [Promise.Resolve]. Until
// it starts, the result fails as soon as ctx ends. Nothing cancels f.
func Then[T, U any](ctx context.Context, f *Future[T], fn func(context.Context, T) (U, error)) *Future[U] {
	s := &thenStage[T, U]{fn: fn}
	return s.start(ctx, f, s, engine.PC(fn))
}

// Catch is [Then] for errors: it returns a future for fn applied to f's error.
// If f succeeds, the result has its value, and fn is not called.
func Catch[T any](ctx context.Context, f *Future[T], fn func(context.Context, error) (T, error)) *Future[T] {
	s := &catchStage[T]{fn: fn}
	return s.start(ctx, f, s, engine.PC(fn))
}

type stage[T, U any] struct {
	engine.Stage
	in  *engine.Cell[T]
	out engine.Cell[U]
}

func (s *stage[T, U]) start(ctx context.Context, f *Future[T], body engine.StageBody, pc uintptr) *Future[U] {
	s.in = f.cell()
	if s.in.Node() == nil {
		return failed[U](engine.ErrNilFuture)
	}
	if pc == 0 {
		return failed[U](engine.ErrNilFunc)
	}
	if err := s.Start(ctx, s.out.Blank(), body, pc, s.in.Node()); err != nil {
		return failed[U](err)
	}
	return (*Future[U])(&s.out)
}

func (s *stage[T, U]) store(v U, err error) error {
	s.out.Set(v)
	return err
}

type thenStage[T, U any] struct {
	stage[T, U]
	fn func(context.Context, T) (U, error)
}

func (s *thenStage[T, U]) Wants(err error) bool { return err == nil }
func (s *thenStage[T, U]) Pass()                {}

func (s *thenStage[T, U]) Call(t *engine.Task) error {
	v, _ := s.in.Result()
	return s.store(s.fn(t.Context(), v))
}

func (s *thenStage[T, U]) Release() {
	s.in, s.fn = nil, nil
	s.Stage.Release()
}

type catchStage[T any] struct {
	stage[T, T]
	fn func(context.Context, error) (T, error)
}

func (s *catchStage[T]) Wants(err error) bool { return err != nil }
func (s *catchStage[T]) Pass()                { s.store(s.in.Result()) }

func (s *catchStage[T]) Call(t *engine.Task) error {
	_, err := s.in.Result()
	return s.store(s.fn(t.Context(), err))
}

func (s *catchStage[T]) Release() {
	s.in, s.fn = nil, nil
	s.Stage.Release()
}

// All returns a future for the values of fs, in order. It waits for every one
// of them, and then fails with the first error in that order, if there is one.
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
// A wait for it runs none of fs itself, and is outside the deadlock detector.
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

func nodesOf[T any](fs []*Future[T]) ([]*engine.Node, error) {
	nodes := make([]*engine.Node, len(fs))
	for i, f := range fs {
		if nodes[i] = f.cell().Node(); nodes[i] == nil {
			return nil, fmt.Errorf("%w at index %d", engine.ErrNilFuture, i)
		}
	}
	return nodes, nil
}

package forkjoin

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/pool"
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
	in  *engine.Cell[T]
	out engine.Cell[U]
}

func (s *stage[T, U]) start(ctx context.Context, f *Future[T], job pool.StageJob, pc uintptr) *Future[U] {
	s.in = f.cell()
	if s.in.Node() == nil {
		return failed[U](engine.ErrNilFuture)
	}
	if pc == 0 {
		return failed[U](engine.ErrNilFunc)
	}
	if err := pool.Follow(ctx, s.out.Blank(), job, pc, s.in.Node()); err != nil {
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

func (s *thenStage[T, U]) Release() { s.in, s.fn = nil, nil }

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

func (s *catchStage[T]) Release() { s.in, s.fn = nil, nil }

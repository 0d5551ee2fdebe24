package scope_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/stretchr/testify/require"
)

// A model is a scope or a Lasting as the package's doc describes it, with nothing
// done to save time or memory.
type model struct {
	ctx     context.Context
	scope   *scope.Scope // nil for a Lasting
	parent  *model       // the scope that it holds while working
	follows *model       // the scope that a Lasting ends with
	working bool
	holds   int
	cause   error
	watch   *counter
	done    <-chan struct{} // nil until asked for
}

func (m *model) within(outer *model) bool {
	return m != nil && (m == outer || m.parent.within(outer))
}

// why returns the cause of m's end, or nil.
func (m *model) why() error {
	switch {
	case m == nil:
		return nil
	case m.scope == nil:
		return m.follows.why()
	case m.cause != nil || m.holds > 0:
		return m.cause
	}
	return context.Canceled
}

// A world is some contexts that come from one base.
type world struct {
	base    context.Context
	watcher scope.Watcher
	stopper [2]*scope.Stopper
	all     []*model
}

func (w *world) open(from *model, isLasting bool) {
	m, ctx := &model{working: true, holds: 1, cause: from.why(), follows: from}, w.base
	if from != nil {
		if ctx = from.ctx; from.scope == nil {
			m.follows = from.follows
		}
	}
	if m.follows != nil && m.follows.holds > 0 {
		m.parent = m.follows
		m.parent.holds++
	}
	if isLasting {
		m.ctx = lasting(ctx, w.stopper[len(w.all)%2])
	} else {
		m.scope = open(ctx)
		m.ctx, m.watch = m.scope, watch(&w.watcher, m.scope)
	}
	w.all = append(w.all, m)
}

func (w *world) close(m *model) {
	if !m.working {
		return
	}
	if m.working = false; m.scope == nil {
		m.ctx.(*scope.Lasting).Release()
	} else {
		w.watcher.Stop(&m.watch.Watch, m.scope)
		m.scope.Close()
	}
	if m.holds--; m.parent != nil {
		m.parent.holds--
	}
}

func (w *world) fail(outer *model, err error) {
	if outer.holds == 0 || outer.scope == nil {
		return
	}
	outer.scope.Fail(err)
	for _, m := range w.all {
		if m.holds > 0 && m.cause == nil && m.within(outer) {
			m.cause = err
		}
	}
}

// check compares m with its context. Err makes a Done channel for one that has
// ended, so some are left alone, to be asked late.
func (m *model) check(t *testing.T, ask bool) {
	want := m.why()
	if m.working && m.scope != nil {
		require.ErrorIs(t, m.scope.Failure(), want)
		require.Equal(t, want != nil, m.watch.calls.Load() > 0)
	}
	if m.done != nil {
		require.Equal(t, want != nil, scope.Closed(m.done))
	}
	if ask {
		require.Equal(t, want != nil, m.ctx.Err() != nil)
		require.Equal(t, want, context.Cause(m.ctx))
	}
}

func TestScopesAgreeWithAModel(t *testing.T) {
	var followed, outlived int // Lastings that ended with a run, and that never did
	for seed := range uint64(150) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := rand.New(rand.NewPCG(seed, 0))
				base, cancel := context.WithCancelCause(context.Background())
				w := &world{base: base, stopper: [2]*scope.Stopper{newStopper(), newStopper()}}
				w.open(nil, r.IntN(2) == 0)
				for range 50 {
					switch m, op := w.all[max(r.IntN(len(w.all)), r.IntN(len(w.all)))], r.IntN(24); {
					case op == 0:
						w.open(nil, r.IntN(2) == 0)
					case op == 1:
						w.fail(m, fmt.Errorf("failure %d", r.Int()))
					case op < 5:
						m.done = m.ctx.Done()
					case op < 13:
						w.open(m, r.IntN(2) == 0)
					default:
						w.close(w.all[r.IntN(len(w.all))])
					}
					synctest.Wait()
					for _, m := range w.all {
						m.check(t, r.IntN(20) == 0)
					}
				}
				for _, m := range w.all {
					m.check(t, true)
					if m.holds == 0 && m.scope == nil && m.cause == nil {
						if m.why() != nil {
							followed++
						} else {
							outlived++
						}
					}
				}
				cancel(errBoom)
				synctest.Wait()
				for _, m := range w.all {
					if m.why() == nil {
						require.Same(t, errBoom, context.Cause(m.ctx))
					}
				}
			})
		})
	}
	require.Positive(t, followed)
	require.Positive(t, outlived)
}

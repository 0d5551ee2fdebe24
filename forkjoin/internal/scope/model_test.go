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

// A model is a scope as the package's doc describes it, with nothing done to
// save time or memory.
type model struct {
	real    *scope.Scope
	lasting bool
	parent  *model // that it holds while working
	follows *model // once closed, if lasting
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
	case m.cause != nil || m.holds > 0:
		return m.cause
	case m.lasting:
		return m.follows.why()
	}
	return context.Canceled
}

func (m *model) release() {
	if m.holds--; m.holds > 0 {
		return
	}
	for m.follows = m.parent; m.follows != nil && (m.follows.lasting || m.follows.holds == 0); {
		m.follows = m.follows.parent
	}
}

// A world is some scopes that come from one base.
type world struct {
	base    context.Context
	watcher scope.Watcher
	all     []*model
}

func (w *world) open(from *model, lasting bool) {
	m, ctx := &model{lasting: lasting, working: true, holds: 1, cause: from.why(), parent: from}, w.base
	if from != nil {
		if ctx = from.real; from.holds == 0 && from.lasting {
			m.parent = from.follows
		}
	}
	if m.parent != nil && m.parent.holds > 0 {
		m.parent.holds++
	} else {
		m.parent = nil
	}
	m.real = open(ctx, lasting)
	m.watch = watch(&w.watcher, m.real)
	w.all = append(w.all, m)
}

func (w *world) close(m *model) {
	if !m.working {
		return
	}
	m.working = false
	w.watcher.Stop(&m.watch.Watch, m.real)
	m.real.Close()
	if m.parent != nil {
		m.parent.release()
	}
	m.release()
}

func (w *world) fail(outer *model, err error) {
	if outer.holds == 0 {
		return
	}
	outer.real.Fail(err)
	for _, m := range w.all {
		if m.holds > 0 && m.cause == nil && m.within(outer) {
			m.cause = err
		}
	}
}

// check compares m with its scope. Err makes a Done channel for one that has
// ended, so some are left alone, to be asked late.
func (m *model) check(t *testing.T, ask bool) {
	want := m.why()
	if m.working {
		require.ErrorIs(t, m.real.Failure(), want)
		require.Equal(t, want != nil, m.watch.calls.Load() > 0)
	}
	if m.done != nil {
		require.Equal(t, want != nil, scope.Closed(m.done))
	}
	if ask {
		require.Equal(t, want != nil, m.real.Err() != nil)
		require.Equal(t, want, context.Cause(m.real))
	}
}

func TestScopesAgreeWithAModel(t *testing.T) {
	var followed, outlived int // lasting scopes that ended with a run, and that never did
	for seed := range uint64(150) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := rand.New(rand.NewPCG(seed, 0))
				base, cancel := context.WithCancelCause(context.Background())
				w := &world{base: base}
				w.open(nil, r.IntN(2) == 0)
				for range 50 {
					switch m, op := w.all[max(r.IntN(len(w.all)), r.IntN(len(w.all)))], r.IntN(24); {
					case op == 0:
						w.open(nil, r.IntN(2) == 0)
					case op == 1:
						w.fail(m, fmt.Errorf("failure %d", r.Int()))
					case op < 5:
						m.done = m.real.Done()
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
					if m.holds == 0 && m.lasting && m.cause == nil {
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
						defer func() { m.cause = errBoom; m.check(t, true) }()
					}
				}
			})
		})
	}
	require.Positive(t, followed)
	require.Positive(t, outlived)
}

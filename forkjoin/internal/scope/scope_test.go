package scope_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/stretchr/testify/assert"
)

var errBoom = errors.New("boom")

type key struct{}

var plain = &scope.Values{Labels: &scope.Labels{Context: context.Background()}}

func open(ctx context.Context) *scope.Scope {
	s := new(scope.Scope)
	s.Open(ctx, plain)
	return s
}

func newStopper() *scope.Stopper { return scope.NewStopper(plain.Labels) }

// lasting returns the context of a task that has not finished.
func lasting(ctx context.Context, st *scope.Stopper) *scope.Lasting {
	return scope.NewLasting(ctx, st, plain.Labels, plain.Labels).Hold()
}

// A counter counts the calls of Expire.
type counter struct {
	scope.Watch
	calls atomic.Int32
}

func (c *counter) Expire() { c.calls.Add(1) }

func watch(ws *scope.Watcher, s *scope.Scope) *counter {
	c := new(counter)
	ws.Start(&c.Watch, s, c)
	return c
}

func TestScopeHasItsBasesValuesAndDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		base, cancel := context.WithTimeoutCause(context.WithValue(t.Context(), key{}, 1), time.Second, errBoom)
		defer cancel()
		s := open(lasting(open(base), newStopper()))
		deadline, _ := s.Deadline()
		assert.Equal(t, time.Second, time.Until(deadline))
		<-s.Done()
		assert.Equal(t, 1, s.Value(key{}))
		assert.Equal(t, context.DeadlineExceeded, s.Err())
		assert.ErrorIs(t, s.Failure(), context.DeadlineExceeded)
		assert.ErrorIs(t, s.Failure(), errBoom)
	})
}

func TestScopeHoldsOpenARunThatItsBaseWraps(t *testing.T) {
	run := open(t.Context())
	inner := open(context.WithValue(run, key{}, 1))
	successor := open(inner)
	run.Close()
	inner.Close()
	assert.NoError(t, successor.Err())
	successor.Close()
	assert.Equal(t, context.Canceled, run.Err())
}

func TestLastingHoldsOpenARunThatItsBaseWraps(t *testing.T) {
	run, st := open(t.Context()), newStopper()
	first := lasting(context.WithValue(run, key{}, 1), st)
	second := lasting(context.WithValue(first, key{}, 2), st)
	run.Close()
	first.Release()
	assert.NoError(t, second.Err())
	second.Release()
	assert.Equal(t, context.Canceled, run.Err())
}

func TestWithoutCancelNeitherHoldsNorFollows(t *testing.T) {
	run := open(t.Context())
	s, l := open(context.WithoutCancel(run)), lasting(context.WithoutCancel(run), newStopper())
	run.Close()
	assert.Error(t, run.Err())
	assert.NoError(t, s.Err())
	assert.NoError(t, l.Err())
}

func TestSuccessorsKeepNoPredecessorButTheFirst(t *testing.T) {
	var refs []weak.Pointer[scope.Scope]
	s, st := open(t.Context()), newStopper()
	for range 100 {
		between := lasting(s, st)
		s.Close()
		s = open(between)
		between.Release()
		refs = append(refs, weak.Make(s))
	}
	runtime.GC()
	for i, ref := range refs[:len(refs)-4] {
		assert.True(t, ref.Value() == nil, "scope %d", i)
	}
	assert.NoError(t, s.Err())
	runtime.KeepAlive(st)
}

func TestContextThatGoesRoundExecutorsEndsWithAnyOfThem(t *testing.T) {
	for stopped := range 3 {
		var refs []weak.Pointer[scope.Lasting]
		stoppers := [...]*scope.Stopper{newStopper(), newStopper(), newStopper()}
		l := lasting(t.Context(), stoppers[2])
		for i := range 100 {
			l = lasting(l, stoppers[i%3])
			l.Done()
			refs = append(refs, weak.Make(l))
		}
		runtime.GC()
		for i, ref := range refs[10 : len(refs)-4] {
			assert.True(t, ref.Value() == nil, "context %d", i)
		}
		run := open(l)
		assert.NoError(t, run.Failure())
		stoppers[stopped].Stop(errBoom)
		assert.True(t, scope.Closed(l.Done()))
		assert.Same(t, errBoom, context.Cause(l))
		assert.ErrorIs(t, run.Failure(), errBoom)
		assert.ErrorIs(t, run.Failure(), context.Canceled)
	}
}

func TestContextsThatShareAnEndKeepTheirOwnValues(t *testing.T) {
	st := newStopper()
	first, second := lasting(context.WithValue(t.Context(), key{}, 1), st), lasting(context.WithValue(t.Context(), key{}, 2), st)
	done := first.Done()
	assert.Equal(t, done, second.Done())
	assert.Equal(t, [2]any{1, 2}, [2]any{first.Value(key{}), second.Value(key{})})

	run := open(t.Context())
	assert.NotEqual(t, done, lasting(run, st).Done())
	run.Fail(errBoom)
	assert.NoError(t, second.Err())

	st.Stop(errBoom)
	assert.True(t, scope.Closed(done))
	assert.Same(t, errBoom, context.Cause(first))
}

// A registering context counts the functions that wait for its end.
type registering struct {
	context.Context
	waiting int
}

func (*registering) Value(any) any { return nil }

func (r *registering) AfterFunc(func()) (stop func() bool) {
	r.waiting++
	return func() bool { r.waiting--; return true }
}

func TestWatchesOfOneBaseShareARegistrationWhileTheyLast(t *testing.T) {
	var ws scope.Watcher
	base := &registering{Context: t.Context()}
	a, b := open(base), open(base)
	wa, wb := watch(&ws, a), watch(&ws, b)
	ws.Stop(&wa.Watch, a)
	assert.Equal(t, 1, base.waiting)
	ws.Stop(&wb.Watch, b)
	assert.Zero(t, base.waiting)
}

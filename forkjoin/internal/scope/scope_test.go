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

func open(ctx context.Context, lasting bool) *scope.Scope {
	s := new(scope.Scope)
	s.Open(ctx, &scope.Values{Labels: &scope.Labels{Context: context.Background()}}, lasting)
	return s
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
		s := open(open(base, false), true)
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
	for _, lasting := range []bool{false, true} {
		run := open(t.Context(), false)
		inner := open(context.WithValue(run, key{}, 1), lasting)
		successor := open(inner, lasting)
		assert.True(t, inner.Nested() && successor.Nested())
		run.Close()
		inner.Close()
		assert.NoError(t, successor.Err())
		successor.Close()
		assert.Equal(t, context.Canceled, run.Err())
	}
}

func TestWithoutCancelNeitherHoldsNorFollows(t *testing.T) {
	run := open(t.Context(), false)
	s := open(context.WithoutCancel(run), true)
	assert.False(t, s.Nested())
	run.Close()
	assert.Error(t, run.Err())
	assert.NoError(t, s.Err())
}

func TestSuccessorsKeepNoPredecessorButTheFirst(t *testing.T) {
	for _, lasting := range [][2]bool{{false, false}, {false, true}, {true, true}} {
		var refs []weak.Pointer[scope.Scope]
		s := open(t.Context(), lasting[1])
		for i := range 100 {
			next := open(s, lasting[i%2])
			s.Close()
			s, refs = next, append(refs, weak.Make(next))
		}
		runtime.GC()
		for i, ref := range refs[:len(refs)-4] {
			assert.True(t, ref.Value() == nil, "scope %d of %v", i, lasting)
		}
		assert.NoError(t, s.Err())
	}
}

func TestScopesThatShareAnEndKeepTheirOwnValues(t *testing.T) {
	values := &scope.Values{Labels: &scope.Labels{Context: context.Background()}, Shared: new(scope.Shared)}
	var first, second, inner scope.Scope
	first.Open(context.WithValue(t.Context(), key{}, 1), values, true)
	done := first.Done()
	first.Close()
	second.Open(context.WithValue(t.Context(), key{}, 2), values, true)
	assert.Equal(t, done, second.Done())
	assert.Equal(t, [2]any{1, 2}, [2]any{first.Value(key{}), second.Value(key{})})

	run := open(t.Context(), false)
	inner.Open(run, values, true)
	assert.NotEqual(t, done, inner.Done())
	run.Fail(errBoom)
	assert.NoError(t, second.Err())

	second.Fail(errBoom)
	assert.True(t, scope.Closed(done))
	assert.Same(t, errBoom, context.Cause(&first))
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
	a, b := open(base, true), open(base, false)
	wa, wb := watch(&ws, a), watch(&ws, b)
	assert.Same(t, wa, a.Watched())
	ws.Stop(&wa.Watch, a)
	assert.Nil(t, a.Watched())
	assert.Equal(t, 1, base.waiting)
	ws.Stop(&wb.Watch, b)
	assert.Zero(t, base.waiting)
}

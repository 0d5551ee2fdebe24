package executor_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var stockPolicies = map[string]executor.Policy{
	"Abort": executor.Abort, "CallerRuns": executor.CallerRuns, "Block": executor.Block,
	"Discard": executor.Discard, "DiscardOldest": executor.DiscardOldest,
}

// full returns an executor whose one worker is held by a gate, and whose queue
// has one place, taken by a task that returns 1.
func full(t *testing.T, policy executor.Policy) (*executor.Executor, gate, *future) {
	e := start(t, executor.Config{Name: "mail", Core: 1, Queue: executor.Bounded(1), OnFull: policy})
	g := occupy(t, e, 1)
	return e, g, submit(t, e, value(1))
}

func TestAbortSaysWhatWasFull(t *testing.T) {
	e, _, _ := full(t, nil)
	f, err := executor.Submit(bg, e, never(t), executor.WithName("send"))
	assert.Nil(t, f)
	assert.ErrorIs(t, err, executor.ErrRejected)
	assert.EqualError(t, err, `executor: task rejected: "mail" has no room for "send": workers 1 (core 1, max 1), active 1, queued 1 of 1`)
	assert.ErrorContains(t, e.Execute(bg, nothing), "executor_test.nothing")
	assert.EqualValues(t, 2, e.Stats().Rejected)
}

func TestDiscardFailsTheNewFuture(t *testing.T) {
	e, g, old := full(t, executor.Discard)
	assert.ErrorIs(t, errOf(submit(t, e, never(t))), executor.ErrDiscarded)
	assert.NoError(t, e.Execute(bg, func(context.Context) { t.Error("ran") }))
	g.Open()
	assert.Equal(t, 1, get(t, old))
	s := finish(t, e)
	assert.Equal(t, []int64{2, 0}, []int64{s.Discarded, s.Rejected})
}

func TestDiscardOldestGoesByAge(t *testing.T) {
	for _, c := range []struct {
		queue executor.Queue
		want  []int
	}{
		{executor.Bounded(3), []int{3, 4, 5}},
		{executor.LIFO(3), []int{5, 4, 3}},
		{executor.Priority(3), []int{4, 3, 5}},
		{executor.Handoff(), nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			e := start(t, executor.Config{Core: 1, Queue: c.queue, OnFull: executor.DiscardOldest})
			g := occupy(t, e, 1)
			var ran journal[int]
			var fs []*future
			for id, priority := range []int{9, 0, 8, 1, 2, 1} {
				fs = append(fs, submit(t, e, ran.task(id), executor.WithPriority(priority)))
			}
			for _, f := range fs[:6-len(c.want)] {
				assert.ErrorIs(t, errOf(f), executor.ErrDiscarded)
			}
			g.Open()
			assert.EqualValues(t, 6-len(c.want), finish(t, e).Discarded)
			assert.Equal(t, c.want, ran.All())
		})
	}
}

func TestCallerRunsBeforeSubmitReturns(t *testing.T) {
	e, _, _ := full(t, executor.CallerRuns)
	f := submit(t, e, value(2))
	assert.True(t, testenv.Settled(f))
	assert.Equal(t, 2, get(t, f))
	assert.ErrorIs(t, errOf(submit(t, e, func(context.Context) (int, error) { return 0, errBoom })), errBoom)
	var p *forkjoin.PanicError
	assert.ErrorAs(t, errOf(submit(t, e, func(context.Context) (int, error) { panic("no") })), &p)
	assert.NoError(t, e.Execute(bg, func(context.Context) { panic("no") }))
	exits(t, func() { _ = e.Execute(bg, func(context.Context) { runtime.Goexit() }) })
	s := e.Stats()
	assert.Equal(t, []int64{1, 4, 1, 0}, []int64{s.Completed, s.Failed, s.Active, s.Rejected})
}

// exits calls fn on a goroutine of its own, which fn must end.
func exits(t *testing.T, fn func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		fn()
		t.Error("returned, despite Goexit")
	}()
	<-done
}

func TestOrderedNeverRunsOnItsCaller(t *testing.T) {
	e := start(t, executor.Config{Core: 1, Ordered: true, Queue: executor.Handoff(), OnFull: executor.CallerRuns})
	occupy(t, e, 1)
	_, err := executor.Submit(bg, e, never(t))
	assert.ErrorIs(t, err, executor.ErrRejected)
	assert.ErrorContains(t, err, "Ordered")
}

func TestBlockAdmitsInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, g, _ := full(t, executor.Block)
		var ran journal[int]
		for id := range 10 {
			go submit(t, e, ran.task(id))
			assert.EqualValues(t, 2, atRest(e).Accepted)
		}
		g.Open()
		assert.Zero(t, atRest(e).Rejected)
		assert.Equal(t, testenv.UpTo(10), ran.All())
	})
}

func TestBlockEnds(t *testing.T) {
	type scene struct {
		e      *executor.Executor
		queued *future
		cancel func()
	}
	for name, c := range map[string]struct {
		act  func(scene)
		want error
	}{
		"its context ends": {func(s scene) { s.cancel() }, context.Canceled},
		"Shutdown":         {func(s scene) { s.e.Shutdown() }, executor.ErrShutdown},
		"ShutdownNow":      {func(s scene) { s.e.ShutdownNow() }, executor.ErrShutdown},
		"Cancel":           {func(s scene) { s.queued.Cancel() }, nil},
		"Resize":           {func(s scene) { _ = s.e.Resize(1, 2) }, nil},
	} {
		bubble(t, name, func(t *testing.T) {
			e, _, queued := full(t, executor.Block)
			ctx, cancel := context.WithCancel(bg)
			defer cancel()
			result := make(chan error)
			go func() { result <- e.Execute(ctx, nothing) }()
			synctest.Wait()
			c.act(scene{e, queued, cancel})
			assert.ErrorIs(t, <-result, c.want)
		})
	}
}

func TestPolicyCanBlockForAWhileAndThenRunTheTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, _, _ := full(t, func(ctx context.Context, r *executor.Rejection) error {
			brief, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			assert.ErrorIs(t, executor.Block(brief, r), context.DeadlineExceeded)
			return executor.CallerRuns(ctx, r)
		})
		assert.Equal(t, 2, get(t, submit(t, e, value(2))))
	})
}

func TestPolicySeesTheFactsWithNoLockHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // so that OldestQueued stands still
		var e *executor.Executor
		e, _, _ = full(t, func(ctx context.Context, r *executor.Rejection) error {
			assert.Equal(t, []string{"mail", "send"}, []string{r.Executor(), r.Task()})
			assert.Equal(t, e.Stats(), r.Stats())
			assert.Equal(t, "caller's", ctx.Value(key{}))
			return errBoom
		})
		assert.Same(t, errBoom, e.Execute(context.WithValue(bg, key{}, "caller's"), nothing, executor.WithName("send")))
	})
}

type key struct{}

func TestPolicyThatDoesNothingDiscards(t *testing.T) {
	e, _, _ := full(t, func(context.Context, *executor.Rejection) error { return nil })
	assert.ErrorIs(t, errOf(submit(t, e, never(t))), executor.ErrDiscarded)
}

func TestPolicyThatPanicsOrExits(t *testing.T) {
	e, g, queued := full(t, func(_ context.Context, r *executor.Rejection) error {
		if r.Task() == "exit" {
			runtime.Goexit()
		}
		panic(errBoom)
	})
	var p *forkjoin.PanicError
	require.ErrorAs(t, e.Execute(bg, nothing), &p)
	assert.Same(t, errBoom, p.Value)
	exits(t, func() { _ = e.Execute(bg, nothing, executor.WithName("exit")) })
	assert.ErrorAs(t, errOf(executor.Then(bg, e, resolved(0), increment, executor.WithName("exit"))), &p)
	g.Open()
	assert.Equal(t, 1, get(t, queued))
	assert.EqualValues(t, 3, finish(t, e).Rejected)
}

func resolved(v int) *future {
	p, f := forkjoin.NewPromise[int]()
	p.Resolve(v)
	return f
}

func TestRejectionIsDealtWithOnce(t *testing.T) {
	var kept *executor.Rejection
	e, _, _ := full(t, func(ctx context.Context, r *executor.Rejection) error {
		kept = r
		err := executor.CallerRuns(ctx, r)
		assert.Error(t, executor.CallerRuns(ctx, r))
		return err
	})
	var ran journal[int]
	get(t, submit(t, e, ran.task(0)))
	for name, policy := range stockPolicies {
		for _, r := range []*executor.Rejection{kept, nil, {}} {
			assert.Error(t, policy(bg, r), name)
		}
	}
	assert.Equal(t, []int{0}, ran.All())
}

func TestPolicyThatReturnsWhileBlockStillWaitsDiscards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := make(chan error, 1)
		e, g, _ := full(t, func(ctx context.Context, r *executor.Rejection) error {
			go func() { result <- executor.Block(ctx, r) }()
			synctest.Wait()
			return nil
		})
		f := submit(t, e, never(t))
		assert.False(t, f.Cancel())
		g.Open()
		assert.ErrorIs(t, errOf(f), executor.ErrDiscarded)
		assert.Error(t, <-result)
	})
}

func TestShutdownDuringThePolicyRefusesTheTask(t *testing.T) {
	for name, policy := range stockPolicies {
		var e *executor.Executor
		e, _, _ = full(t, func(ctx context.Context, r *executor.Rejection) error {
			e.Shutdown()
			return policy(ctx, r)
		})
		want := executor.ErrShutdown
		if name == "Abort" {
			want = executor.ErrRejected
		}
		_, err := executor.Submit(bg, e, never(t))
		assert.ErrorIs(t, err, want, name)
	}
}

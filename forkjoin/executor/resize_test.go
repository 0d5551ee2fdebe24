package executor_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/osthread"
)

// withBacklog has a task of e submit n tasks, and holds it and them at a gate.
func withBacklog(t *testing.T, e *executor.Executor, n int, fn task) gate {
	g := newGate(t)
	submit(t, e, func(context.Context) (int, error) {
		for range n {
			submit(t, e, fn)
		}
		g.Wait()
		return 0, nil
	})
	synctest.Wait()
	return g
}

func TestGrowingStartsWorkersForTheBacklog(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		withBacklog(t, e, 3, newGate(t).before(value(0)))
		require.NoError(t, e.Resize(3, 0))
		s := atRest(e)
		assert.Equal(t, []int64{3, 3, 3, 1}, []int64{s.Core, s.Max, s.Active, s.Queued})
		require.NoError(t, e.Resize(10, 10))
		s = atRest(e)
		assert.Equal(t, []int64{4, 4, 0}, []int64{s.Workers, s.Active, s.Queued})
	})
}

func TestShrinkingLetsTheExcessFinish(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		others, second := occupy(t, e, 3), newGate(t)
		parent := withBacklog(t, e, 5, second.before(value(0)))
		require.NoError(t, e.Resize(1, 1))
		assert.EqualValues(t, 4, atRest(e).Active)

		parent.Open()
		s := atRest(e)
		assert.Equal(t, []int64{3, 5}, []int64{s.Workers, s.Queued})
		others.Open()
		s = atRest(e)
		assert.Equal(t, []int64{1, 1, 4}, []int64{s.Workers, s.Active, s.Queued})
		second.Open()
		assert.EqualValues(t, 9, finish(t, e).Completed)
	})
}

func TestLoweringCoreStartsTheKeepAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 4, KeepAlive: time.Minute, Queue: executor.Bounded(1)})
		occupy(t, e, 4).Open()
		synctest.Wait()
		require.NoError(t, e.Resize(1, 3))
		assert.EqualValues(t, 3, atRest(e).Workers)
		time.Sleep(time.Minute)
		assert.EqualValues(t, 1, atRest(e).Workers)
	})
}

func TestRaisingCoreKeepsIdleWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Cached())
		occupy(t, e, 4).Open()
		require.NoError(t, e.Resize(3, 8))
		time.Sleep(time.Hour)
		assert.EqualValues(t, 3, atRest(e).Workers)
	})
}

func TestBadResizeChangesNothing(t *testing.T) {
	e := start(t, executor.Fixed(2))
	before := e.Stats()
	for want, size := range map[string][2]int{
		"both 0": {0, 0}, "negative": {-1, 2}, "below Core": {3, 2}, "unbounded": {2, 3}, "budget": {1 << 30, 0},
	} {
		if want == "budget" && !osthread.CanLock {
			continue
		}
		assert.ErrorContains(t, e.Resize(size[0], size[1]), want)
	}
	assert.Equal(t, before, e.Stats())
	assert.ErrorContains(t, start(t, executor.Single()).Resize(2, 2), "Ordered")
}

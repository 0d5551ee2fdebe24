package executor_test

import (
	"context"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/stretchr/testify/assert"
)

func TestStatsCountEveryOutcome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 1, Max: 2, KeepAlive: time.Minute, Queue: executor.Bounded(4), OnFull: executor.DiscardOldest})
		counts := func() executor.Stats {
			s := atRest(e)
			s.QueueWait = executor.Histogram{}
			return s
		}
		g := occupy(t, e, 1)
		submit(t, e, never(t))
		submit(t, e, never(t)).Cancel()
		for range 3 {
			submit(t, e, func(context.Context) (int, error) { return 0, errBoom })
		}
		submit(t, e, g.before(value(0)))
		submit(t, e, value(0))
		after(t, e, time.Second, value(0))
		assert.Equal(t, executor.Stats{
			Core: 1, Max: 2, Workers: 2, PeakWorkers: 2, Active: 2, Queued: 4, Delayed: 1,
			Accepted: 9, Cancelled: 1, Discarded: 1,
		}, counts())

		g.Open()
		time.Sleep(time.Hour)
		assert.Equal(t, executor.Stats{
			Core: 1, Max: 2, Workers: 1, PeakWorkers: 2,
			Accepted: 9, Completed: 4, Failed: 3, Cancelled: 1, Discarded: 1,
		}, counts())
	})
}

func TestQueueWaitFollowsTheBacklog(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, cfg executor.Config) {
		e := start(t, cfg)
		g := withBacklog(t, e, 1000, value(0))
		time.Sleep(time.Second)
		g.Open()
		waits := finish(t, e).QueueWait
		assert.Zero(t, waits.Quantile(0), "the first task did not wait")
		assert.GreaterOrEqual(t, waits.Quantile(0.5), time.Second)
		assert.Less(t, waits.Quantile(1), 2*time.Second)
	})
}

func TestQuantile(t *testing.T) {
	assert.Zero(t, executor.Histogram{}.Quantile(0.5))
	h := executor.Histogram{3: 9, 10: 1}
	for q, want := range map[float64]time.Duration{
		math.Inf(-1): 7, 0: 7, 0.9: 7, 0.91: 1023, 1: 1023, 2: 1023, 1e300: 1023, math.Inf(1): 1023,
	} {
		assert.Equal(t, want, h.Quantile(q), q)
	}
}
